import { existsSync } from "node:fs"
import { createRequire } from "node:module"
import { delimiter, dirname, join } from "node:path"
import type { Env } from "./measure.ts"

export interface Engine {
  readonly name: string
  /** The program and any arguments that come before the subcommand. */
  readonly command: ReadonlyArray<string>
}

/** The script of this package's own command. */
export const ownScript = (): string =>
  join(dirname(createRequire(import.meta.url).resolve("planwright/package.json")), "dist", "planwright.js")

export const installedEngines = (env: Env): Array<Engine> =>
  ["tofu", "terraform"].flatMap((name) => {
    const program = (env["PATH"] ?? "")
      .split(delimiter)
      .map((folder) => join(folder, name))
      .find(existsSync)
    return program === undefined ? [] : [{ name, command: [program] }]
  })
