import { LimitExceeded } from "./limits.ts"
import type { Path, PathStep } from "./path.ts"

/** Why some data does not fit, and where inside it. Returned, never thrown. The message quotes none of the data. */
export class Mismatch {
  readonly message: string
  readonly path: Path

  constructor(message: string, path: Path = []) {
    this.message = message
    this.path = path
  }

  /** The same problem, seen from the value that holds its subject at `step`. */
  under(step: PathStep): Mismatch {
    return new Mismatch(this.message, [step, ...this.path])
  }
}

/** For decoders, to which data past a limit is one more kind of bad input. Rethrows any other error. */
export const limitAsMismatch = (error: unknown): Mismatch => {
  if (!(error instanceof LimitExceeded)) throw error
  return new Mismatch(error.message.charAt(0).toLowerCase() + error.message.slice(1, -1))
}
