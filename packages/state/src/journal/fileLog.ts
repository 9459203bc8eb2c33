import * as fs from "node:fs"
import { companion, isAt, removeFile, replaceFileOpen, syncFolder, unlessMissing, writeAt } from "../files.ts"
import type { JournalLog } from "../store/backend.ts"

/** Flushing costs a third as much when the file's size stays the same, so it grows ahead, by this many zero bytes. */
const GROWTH = 1 << 16

class FileLog implements JournalLog {
  readonly name: string
  readonly #path: string
  #file: number | undefined
  #end = 0
  #size = 0

  constructor(path: string) {
    this.name = `the file ${path}`
    this.#path = path
  }

  async read(): Promise<string> {
    const bytes = unlessMissing(() => fs.readFileSync(this.#path)) ?? Buffer.alloc(0)
    // What follows a zero was never flushed. The first line always was, so there a zero is damage, and is kept.
    const zero = bytes.indexOf(0)
    return bytes.toString("utf8", 0, zero > 0 ? zero : bytes.length)
  }

  async start(text: string): Promise<void> {
    await this.close()
    this.#file = replaceFileOpen(this.#path, text)
    this.#end = this.#size = Buffer.byteLength(text)
  }

  /** It blocks: all work waits for it anyway, and on a busy machine a hand-over to a thread costs more than the flush. */
  async append(text: string): Promise<void> {
    const bytes = Buffer.from(text)
    writeAt(this.#file!, bytes, this.#end)
    this.#end += bytes.length
    if (this.#end > this.#size) this.#grow()
    fs.fdatasyncSync(this.#file!)
  }

  async remove(): Promise<void> {
    // Where nothing locks, another run may have put its own journal here meanwhile.
    const isReplaced = this.#file !== undefined && !isAt(this.#file, this.#path)
    await this.close()
    if (isReplaced) return
    removeFile(companion(this.#path, "new"))
    if (!fs.existsSync(this.#path)) return
    removeFile(this.#path)
    syncFolder(this.#path)
  }

  async close(): Promise<void> {
    if (this.#file !== undefined) fs.closeSync(this.#file)
    this.#file = undefined
  }

  #grow(): void {
    this.#size = this.#end + GROWTH
    try {
      writeAt(this.#file!, Buffer.alloc(GROWTH), this.#end)
    } catch {
      // The disk may still have room for the records themselves.
    }
  }
}

export const fileLog = (path: string): JournalLog => new FileLog(path)
