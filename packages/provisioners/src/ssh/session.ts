import type { Client, ClientChannel, ExecOptions } from "ssh2"
import { describeExit, ProvisionerFailure } from "../failure.ts"

export interface RemoteCommand {
  readonly channel: ClientChannel
  /** How it failed, if it did. Settles only once its output has been read, or the connection is lost. */
  readonly ended: Promise<string | undefined>
}

/** A path as one word of a POSIX shell, which no program takes for an option or looks up in PATH. */
export const quotePath = (path: string): string => {
  if (path.includes("\0")) throw new ProvisionerFailure("A remote path must not hold a NUL character.")
  return `'${path.startsWith("/") ? "" : "./"}${path.replaceAll("'", String.raw`'\''`)}'`
}

/** A connection that is logged in. */
export class Session {
  /** The host has hung up, or no longer answers. */
  isLost = false
  readonly #client: Client
  readonly #line: AbortController
  readonly #forwardsAgent: boolean

  /** Aborting `line` cuts the connection. */
  constructor(client: Client, line: AbortController, forwardsAgent: boolean) {
    this.#client = client
    this.#line = line
    this.#forwardsAgent = forwardsAgent
    const lose = (): void => void (this.isLost = true)
    client.on("end", lose).on("close", lose).on("error", lose)
  }

  #exec(command: string, options: ExecOptions): Promise<RemoteCommand | undefined> {
    return new Promise((resolve) => {
      try {
        this.#client.exec(command, options, (problem, channel) => {
          if (problem) return resolve(undefined)
          const ended = new Promise<string | undefined>((done) => {
            channel.once("close", (code?: number | null, signal?: string) => {
              done(code === 0 ? undefined : describeExit(code, signal))
            })
          })
          // A write that comes too late fails, and `ended` tells why.
          channel.on("error", () => {})
          resolve({ channel, ended })
        })
      } catch {
        resolve(undefined)
      }
    })
  }

  /** On a terminal the command also gets our agent, if both sides allow that, and a hang-up when we leave. */
  async start(command: string, { terminal = false } = {}): Promise<RemoteCommand> {
    const options: ExecOptions = terminal ? { pty: { term: "xterm" } } : {}
    const withAgent = { ...options, agentForward: true }
    const started =
      (terminal && this.#forwardsAgent ? await this.#exec(command, withAgent) : undefined) ??
      (await this.#exec(command, options))
    if (started) return started
    const what = terminal ? "a command on a terminal" : "a command"
    throw new ProvisionerFailure(`The host refused to run ${what}, or the connection was lost.`)
  }

  close(): void {
    this.#client.end()
    this.#line.abort()
  }
}
