import { createReadStream, createWriteStream, mkdirSync, realpathSync, statSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { pipeline } from "node:stream/promises"
import { isWithin } from "../disk.ts"
import { InstallFailure } from "../failure.ts"
import { describeSize, limits } from "../limits.ts"

type Content = AsyncIterable<unknown>

const escapes = (name: string): InstallFailure => new InstallFailure(`its entry "${name}" leads outside its folder`)

/** A new folder that an archive's entries go into. Links are made last, so that no write can pass through one. */
export class Destination {
  readonly #folder: string
  readonly #links = new Map<string, { readonly name: string; readonly target: string }>()
  #bytes = 0
  #entries = 0

  constructor(folder: string) {
    mkdirSync(folder, { recursive: true })
    this.#folder = realpathSync.native(folder)
  }

  #pathOf(name: string): string {
    const parts = name.split(/[/\\]/)
    if (/^([/\\]|[a-z]:[/\\])/i.test(name) || parts.includes("..") || name.includes("\0")) throw escapes(name)
    return join(this.#folder, parts.join("/"))
  }

  #admit(name: string): string {
    if (++this.#entries > limits.archiveEntries)
      throw new InstallFailure(`it has more than ${limits.archiveEntries} entries`)
    const path = this.#pathOf(name)
    mkdirSync(dirname(path), { recursive: true })
    return path
  }

  folder(name: string): void {
    mkdirSync(this.#admit(name), { recursive: true })
  }

  /** Both readers fail on an entry that runs past its stated `size`. Of `mode`, only "executable" is kept. */
  async file(name: string, mode: number, size: number, open: () => Promise<Content> | Content): Promise<void> {
    const path = this.#admit(name)
    this.#bytes += size
    if (!(this.#bytes <= limits.unpackedBytes))
      throw new InstallFailure(`it unpacks to more than ${describeSize(limits.unpackedBytes)}`)
    await pipeline(await open(), createWriteStream(path, { mode: mode & 0o111 ? 0o755 : 0o644 }))
  }

  /** A hard link becomes a copy of an earlier entry. */
  copy(name: string, original: string): Promise<void> {
    const path = this.#pathOf(original)
    const { mode, size } = statSync(path)
    return path === this.#pathOf(name) ? Promise.resolve() : this.file(name, mode, size, () => createReadStream(path))
  }

  link(name: string, target: string): void {
    const path = this.#admit(name)
    if (/^([/\\]|[a-z]:)/i.test(target) || !isWithin(this.#folder, join(dirname(path), target))) throw escapes(name)
    this.#links.set(path, { name, target })
  }

  finish(): void {
    // Every link's parent is a real folder already, so a link in the place of one fails here.
    for (const [path, { target }] of this.#links) symlinkSync(target, path)
    // A chain of links can climb where no single one seems to.
    for (const [path, { name }] of this.#links) {
      const leadsSomewhere = statSync(path, { throwIfNoEntry: false }) !== undefined
      if (leadsSomewhere && !isWithin(this.#folder, realpathSync.native(path))) throw escapes(name)
    }
  }
}
