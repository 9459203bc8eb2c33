import { fstatSync, writeSync } from "node:fs"
import type { Sink } from "../io.ts"

const BUFFER_LENGTH = 1 << 16
/** In milliseconds: short enough to look live. */
const LONGEST_DELAY = 25

const terminal = (descriptor: 1 | 2): NodeJS.WriteStream | undefined => {
  try {
    // Merely opening the stream of a pipe would make the pipe non-blocking, for whoever shares it too.
    if (!fstatSync(descriptor).isCharacterDevice()) return undefined
  } catch {
    return undefined
  }
  const stream = descriptor === 1 ? process.stdout : process.stderr
  return stream.isTTY ? stream.on("error", () => {}) : undefined
}

/** Writes synchronously, so that nothing is left at exit. After a failure it discards, so that an apply goes on. */
class Descriptor {
  failure: NodeJS.ErrnoException | undefined
  readonly terminal: NodeJS.WriteStream | undefined
  readonly #number: number

  constructor(number: 1 | 2) {
    this.#number = number
    this.terminal = terminal(number)
  }

  write(text: string): void {
    if (this.terminal) return void this.terminal.write(text)
    const bytes = Buffer.from(text)
    for (let at = 0; at < bytes.length && !this.failure;) {
      try {
        at += writeSync(this.#number, bytes, at)
      } catch (cause) {
        const failure = cause as NodeJS.ErrnoException
        if (failure.code === "EAGAIN") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)
        else this.failure = failure
      }
    }
  }
}

export interface StandardStreams {
  readonly stdout: Sink
  readonly stderr: Sink
  /** Writes what is left. False if output was lost for any other reason than that its reader had gone. */
  readonly finish: () => boolean
}

export const standardStreams = (): StandardStreams => {
  const [out, err] = [new Descriptor(1), new Descriptor(2)]
  let pending = ""
  let timer: NodeJS.Timeout | undefined
  const flush = (): void => {
    clearTimeout(timer)
    timer = undefined
    if (pending !== "") out.write(pending)
    pending = ""
  }
  const write = (text: string): void => {
    pending += text
    if (out.terminal || pending.length >= BUFFER_LENGTH) flush()
    else timer ??= setTimeout(flush, LONGEST_DELAY)
  }
  const writeError = (text: string): void => {
    flush()
    err.write(text)
  }
  return {
    stdout: { write, columns: out.terminal?.columns },
    stderr: { write: writeError, columns: err.terminal?.columns },
    finish: () => {
      flush()
      if (!out.failure || ["EPIPE", "ECONNRESET"].includes(out.failure.code ?? "")) return true
      err.write(`Error: cannot write to standard output: ${out.failure.message}\n`)
      return false
    },
  }
}
