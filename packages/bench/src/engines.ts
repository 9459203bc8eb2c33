import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { fileURLToPath } from "node:url"
import type { Env } from "./measure.ts"

export interface Engine {
  readonly name: string
  /** The program and any arguments that come before the subcommand. */
  readonly command: ReadonlyArray<string>
}

/** The script of this package's own command, which is built beside the bundle. */
export const ownScript = (): string => fileURLToPath(new URL("planwright.js", import.meta.url))

export const installedEngines = (env: Env): Array<Engine> =>
  ["tofu", "terraform"].flatMap((name) => {
    const program = (env["PATH"] ?? "")
      .split(delimiter)
      .map((folder) => join(folder, name))
      .find(existsSync)
    return program === undefined ? [] : [{ name, command: [program] }]
  })
