/** A mistake in how a command was called, or a file of the user's that cannot be used. */
export class Refusal extends Error {
  readonly summary: string

  constructor(summary: string, detail: string) {
    super(detail)
    this.summary = summary
  }
}

/** Runs something that touches the disk, and reports a failure as the user's to mend. */
export const refusing = <T>(summary: string, action: () => T): T => {
  try {
    return action()
  } catch (cause) {
    throw new Refusal(summary, `${cause instanceof Error ? cause.message : String(cause)}.`)
  }
}
