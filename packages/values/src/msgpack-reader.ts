import { checkStringLength } from "./limits.ts"

export class TruncatedMsgpack extends Error {}

/**
 * Reads the items of MessagePack. A method that finds another kind of item answers undefined and consumes nothing.
 * Throws `TruncatedMsgpack` if the bytes end inside an item.
 */
export class MsgpackReader {
  readonly #buffer: Buffer
  #at = 0

  constructor(bytes: Uint8Array) {
    this.#buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
  }

  get remaining(): number {
    return this.#buffer.length - this.#at
  }

  #peek(): number {
    const tag = this.#buffer[this.#at]
    if (tag === undefined) throw new TruncatedMsgpack()
    return tag
  }

  /** Consumes `size` bytes, and answers where they start. */
  #advance(size: number): number {
    if (size > this.remaining) throw new TruncatedMsgpack()
    this.#at += size
    return this.#at - size
  }

  /** Consumes a tag that says everything by itself. */
  #bare<T>(meaning: T): T {
    this.#at++
    return meaning
  }

  /** Consumes a tag and the `size` bytes after it, and answers where those start. */
  #payload(size: number): number {
    return this.#advance(1 + size) + 1
  }

  #unsigned(size: number): number {
    return this.#buffer.readUIntBE(this.#payload(size), size)
  }

  nil(): boolean {
    return this.#peek() === 0xc0 && this.#bare(true)
  }

  bool(): boolean | undefined {
    const tag = this.#peek()
    return tag === 0xc2 || tag === 0xc3 ? this.#bare(tag === 0xc3) : undefined
  }

  integer(): number | bigint | undefined {
    const tag = this.#peek()
    if (tag < 0x80) return this.#bare(tag)
    if (tag >= 0xe0) return this.#bare(tag - 0x100)
    if (tag === 0xcf) return this.#buffer.readBigUInt64BE(this.#payload(8))
    if (tag === 0xd3) return this.#buffer.readBigInt64BE(this.#payload(8))
    if (tag < 0xcc || tag > 0xd2) return undefined
    const size = 1 << (tag & 3)
    return tag < 0xd0 ? this.#unsigned(size) : this.#buffer.readIntBE(this.#payload(size), size)
  }

  float(): number | undefined {
    const tag = this.#peek()
    if (tag === 0xca) return this.#buffer.readFloatBE(this.#payload(4))
    return tag === 0xcb ? this.#buffer.readDoubleBE(this.#payload(8)) : undefined
  }

  /** Text or binary, as UTF-8. */
  string(): string | undefined {
    const tag = this.#peek()
    let size: number
    if (tag >= 0xa0 && tag < 0xc0) size = this.#bare(tag & 0x1f)
    else if (tag >= 0xd9 && tag <= 0xdb) size = this.#unsigned(1 << (tag - 0xd9))
    else if (tag >= 0xc4 && tag <= 0xc6) size = this.#unsigned(1 << (tag - 0xc4))
    else return undefined
    const start = this.#advance(size)
    checkStringLength(size)
    return this.#buffer.toString("utf8", start, start + size)
  }

  /** Consumes the next item if it is this short ASCII string, without allocating one. */
  skipString(expected: string): boolean {
    const buffer = this.#buffer
    const { length } = expected
    let at = this.#at
    const header = length < 32 ? buffer[at++] === (0xa0 | length) : buffer[at++] === 0xd9 && buffer[at++] === length
    if (!header) return false
    for (let i = 0; i < length; i++) {
      const code = expected.charCodeAt(i)
      if (code >= 0x80 || buffer[at++] !== code) return false
    }
    this.#at = at
    return true
  }

  #count(fixed: number, tag16: number): number | undefined {
    const tag = this.#peek()
    if ((tag & 0xf0) === fixed) return this.#bare(tag & 0x0f)
    return tag === tag16 || tag === tag16 + 1 ? this.#unsigned(tag === tag16 ? 2 : 4) : undefined
  }

  array(): number | undefined {
    return this.#count(0x90, 0xdc)
  }

  map(): number | undefined {
    return this.#count(0x80, 0xde)
  }

  extension(): { readonly code: number; readonly body: Uint8Array } | undefined {
    const tag = this.#peek()
    let size: number
    if (tag >= 0xd4 && tag <= 0xd8) size = this.#bare(1 << (tag - 0xd4))
    else if (tag >= 0xc7 && tag <= 0xc9) size = this.#unsigned(1 << (tag - 0xc7))
    else return undefined
    const start = this.#advance(1 + size)
    return { code: this.#buffer[start]!, body: this.#buffer.subarray(start + 1, this.#at) }
  }

  /** Consumes one item of any kind, with all that is inside it. Answers false at a byte that starts none. */
  skip(): boolean {
    for (let pending = 1; pending > 0; pending--) {
      if (this.nil()) continue
      if ((this.bool() ?? this.integer() ?? this.float() ?? this.string() ?? this.extension()) !== undefined) continue
      const pairs = this.map()
      const inside = pairs === undefined ? this.array() : pairs * 2
      if (inside === undefined) return false
      pending += inside
    }
    return true
  }
}
