import { ProvisionerFailure } from "../failure.ts"
import type { Run } from "../run.ts"
import type { RemoteCommand, Session } from "./session.ts"

export type FileMode = "0600" | "0644" | "0700"

/** What is sent, in order. A folder lasts until its `end`. */
export type ScpEntry =
  | {
      readonly kind: "file"
      readonly name: string
      readonly mode: FileMode
      readonly size: number
      readonly chunks: Iterable<Buffer> | AsyncIterable<Buffer>
    }
  | { readonly kind: "folder"; readonly name: string }
  | { readonly kind: "end" }

export const bytesEntry = (name: string, bytes: Buffer, mode: FileMode): ScpEntry => ({
  kind: "file",
  name,
  mode,
  size: bytes.length,
  chunks: [bytes],
})

const LONGEST_COMPLAINT = 4096

const header = (entry: ScpEntry): string => {
  if (entry.kind === "end") return "E\n"
  if (entry.name.includes("\n")) throw new ProvisionerFailure("A name with a line break cannot be uploaded.")
  return entry.kind === "file" ? `C${entry.mode} ${entry.size} ${entry.name}\n` : `D0755 0 ${entry.name}\n`
}

/** The receiving `scp`. It answers each step with a zero byte, or with another byte and a line of complaint. */
class Sink {
  readonly #command: RemoteCommand
  #answers = ""
  #errors = ""
  #over = false
  #wake = (): void => {}

  constructor(command: RemoteCommand) {
    this.#command = command
    const { channel, ended } = command
    channel.setEncoding("utf8").on("data", (text: string) => {
      this.#answers = (this.#answers + text).slice(0, LONGEST_COMPLAINT)
      this.#wake()
    })
    channel.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#errors = (this.#errors + text).slice(-LONGEST_COMPLAINT)
    })
    void ended.then(() => {
      this.#over = true
      this.#wake()
    })
  }

  get complaint(): string {
    return `${this.#answers}${this.#errors}`.replace(/[^\P{Cc}\n]/gu, "").trim()
  }

  async #until(ready: () => boolean): Promise<void> {
    while (!this.#over && !ready()) await new Promise<void>((wake) => (this.#wake = wake))
  }

  async #write(data: string | Buffer): Promise<void> {
    let written = false
    this.#command.channel.write(data, () => {
      written = true
      this.#wake()
    })
    await this.#until(() => written)
  }

  async #accepted(): Promise<boolean> {
    await this.#until(() => this.#answers !== "")
    if (!this.#answers.startsWith("\0")) return false
    this.#answers = this.#answers.slice(1)
    return true
  }

  /** Says whether all were accepted. */
  async send(entries: Iterable<ScpEntry> | AsyncIterable<ScpEntry>): Promise<boolean> {
    if (!(await this.#accepted())) return false
    for await (const entry of entries) {
      await this.#write(header(entry))
      if (!(await this.#accepted())) return false
      if (entry.kind !== "file") continue
      for await (const chunk of entry.chunks) {
        if (this.#over) return false
        if (chunk.length > 0) await this.#write(chunk)
      }
      await this.#write("\0")
      if (!(await this.#accepted())) return false
    }
    return true
  }
}

/** Runs a shell command that ends in `scp -t`, and feeds it. */
export const upload = async (
  run: Run,
  session: Session,
  receiver: string,
  entries: Iterable<ScpEntry> | AsyncIterable<ScpEntry>,
): Promise<void> => {
  const command = await session.start(receiver)
  const sink = new Sink(command)
  const accepted = await sink.send(entries)
  command.channel.end()
  const failure = await command.ended
  if (accepted && failure === undefined) return
  const said = run.secret || sink.complaint === "" ? "" : ` The host said:\n\n${sink.complaint}`
  throw new ProvisionerFailure(`The upload failed: scp ${failure ?? "gave an unexpected answer"} on the host.${said}`)
}
