import { remembered } from "@planwright/model"

/** Anything that `JSON.parse` gives back as it was. */
export type Token = string | number | boolean | null | object

/** The file is whole, but does not hold what this version expects. */
export class Malformed extends Error {}

/** Tokens are stored in frames of about this many characters, so that no one string grows with the plan. */
const FRAME_LENGTH = 1 << 17
const MAX_FRAME_BYTES = 1 << 29

const zlib = (): typeof import("node:zlib") => process.getBuiltinModule("node:zlib")

/** What codecs remember during one pass over a file, each under its own identity. */
class Pass {
  readonly #memory = new Map<object, unknown>()

  memory<T>(owner: object, initial: () => T): T {
    return remembered(this.#memory, owner, initial) as T
  }
}

/** Each frame is its length in four bytes, then a deflated JSON array. */
export class Writer extends Pass {
  readonly #frames: Array<Uint8Array> = []
  #tokens: Array<Token> = []
  #length = 0

  put(token: Token): void {
    this.#tokens.push(token)
    this.#length += typeof token === "string" ? token.length + 3 : 3
    if (this.#length >= FRAME_LENGTH) this.#flush()
  }

  finish(): Uint8Array {
    this.#flush()
    return Buffer.concat(this.#frames)
  }

  #flush(): void {
    const frame = zlib().deflateRawSync(JSON.stringify(this.#tokens), { level: 1 })
    const length = Buffer.alloc(4)
    length.writeUInt32BE(frame.length)
    this.#frames.push(length, frame)
    this.#tokens = []
    this.#length = 0
  }
}

export class Reader extends Pass {
  readonly format: number
  #rest: Buffer
  #tokens: ReadonlyArray<Token> = []
  #next = 0

  constructor(bytes: Buffer, format: number) {
    super()
    this.format = format
    this.#rest = bytes
  }

  take(): Token {
    while (this.#next === this.#tokens.length) this.#load()
    return this.#tokens[this.#next++]!
  }

  string(): string {
    const token = this.take()
    if (typeof token !== "string") throw new Malformed("text was expected")
    return token
  }

  number(): number {
    const token = this.take()
    if (typeof token !== "number") throw new Malformed("a number was expected")
    return token
  }

  #load(): void {
    if (this.#rest.length < 4) throw new Malformed("it ends too early")
    const end = 4 + this.#rest.readUInt32BE()
    const text = zlib().inflateRawSync(this.#rest.subarray(4, end), { maxOutputLength: MAX_FRAME_BYTES })
    const tokens: unknown = JSON.parse(text.toString())
    if (!Array.isArray(tokens)) throw new Malformed("a frame is not a list")
    this.#rest = this.#rest.subarray(end)
    this.#tokens = tokens
    this.#next = 0
  }
}
