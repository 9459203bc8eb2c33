import type { Readable } from "node:stream"
import type { ProjectOptions } from "@planwright/engine"

export interface Sink {
  write(text: string): void
  /** Set only on a terminal. */
  readonly columns?: number | undefined
}

export type Input = Readable & { readonly isTTY?: boolean; setRawMode?(raw: boolean): unknown }

/** All that the command line knows of its process. */
export interface Io {
  /** The path that the program was started by. */
  readonly program: string
  readonly cwd: string
  readonly env: Readonly<Record<string, string | undefined>>
  /** Opened only by commands that read it. */
  readonly stdin: () => Input
  readonly stdout: Sink
  readonly stderr: Sink
  /** Aborted by the first SIGINT or SIGTERM. */
  readonly signal: AbortSignal
  /** Providers that need no installing, for running the command inside another program. */
  readonly providers?: ProjectOptions["providers"]
}
