/** Writes the items of MessagePack, each in its shortest form. */
export class MsgpackWriter {
  #buffer = Buffer.allocUnsafe(512)
  #at = 0

  finish(): Uint8Array {
    return this.#buffer.subarray(0, this.#at)
  }

  /** Makes room for `size` more bytes, and answers where they start. */
  #claim(size: number): number {
    const start = this.#at
    this.#at += size
    if (this.#at > this.#buffer.length) {
      const grown = Buffer.allocUnsafe(this.#at * 2)
      this.#buffer.copy(grown, 0, 0, start)
      this.#buffer = grown
    }
    return start
  }

  #byte(byte: number): void {
    const at = this.#claim(1)
    this.#buffer[at] = byte
  }

  /** A tag, and after it the low `size` bytes of `n`. */
  #tagged(tag: number, n: number, size: number): void {
    const at = this.#claim(1 + size)
    this.#buffer[at] = tag
    for (let i = 0; i < size; i++) this.#buffer[at + size - i] = n >> (8 * i)
  }

  /** For the families that have consecutive tags for 16 and 32 bits. */
  #wide(tag16: number, n: number): void {
    if (n < 0x10000) this.#tagged(tag16, n, 2)
    else this.#tagged(tag16 + 1, n, 4)
  }

  /** For the families that have consecutive tags for 8, 16 and 32 bits. */
  #sized(tag8: number, n: number): void {
    if (n < 0x100) this.#tagged(tag8, n, 1)
    else this.#wide(tag8 + 1, n)
  }

  #utf8(text: string, size: number): void {
    const at = this.#claim(size)
    this.#buffer.write(text, at)
  }

  nil(): void {
    this.#byte(0xc0)
  }

  bool(truth: boolean): void {
    this.#byte(truth ? 0xc3 : 0xc2)
  }

  integer(n: number): void {
    if (n >= -32 && n < 0x80) this.#byte(n)
    else if (n >= 2 ** 32 || n < -(2 ** 31)) this.integer64(BigInt(n))
    else if (n > 0) this.#sized(0xcc, n)
    else if (n >= -0x80) this.#tagged(0xd0, n, 1)
    else if (n >= -0x8000) this.#tagged(0xd1, n, 2)
    else this.#tagged(0xd2, n, 4)
  }

  integer64(n: bigint): void {
    this.#byte(n < 0n ? 0xd3 : 0xcf)
    const at = this.#claim(8)
    this.#buffer.writeBigInt64BE(n, at)
  }

  double(n: number): void {
    this.#byte(0xcb)
    const at = this.#claim(8)
    this.#buffer.writeDoubleBE(n, at)
  }

  string(text: string): void {
    if (text.length < 32 && this.#shortAscii(text)) return
    const size = Buffer.byteLength(text)
    if (size < 32) this.#byte(0xa0 | size)
    else this.#sized(0xd9, size)
    this.#utf8(text, size)
  }

  /** Most strings are short names, for which a loop is quicker than a call into the runtime. */
  #shortAscii(text: string): boolean {
    const start = this.#claim(1 + text.length)
    const buffer = this.#buffer
    buffer[start] = 0xa0 | text.length
    let seen = 0
    for (let i = 0; i < text.length; i++) seen |= buffer[start + 1 + i] = text.charCodeAt(i)
    if (seen >= 0x80) this.#at = start
    return seen < 0x80
  }

  binary(text: string): void {
    const size = Buffer.byteLength(text)
    this.#sized(0xc4, size)
    this.#utf8(text, size)
  }

  array(length: number): void {
    if (length < 16) this.#byte(0x90 | length)
    else this.#wide(0xdc, length)
  }

  map(size: number): void {
    if (size < 16) this.#byte(0x80 | size)
    else this.#wide(0xde, size)
  }

  extension(code: number, body: Uint8Array): void {
    const fixed = [1, 2, 4, 8, 16].indexOf(body.length)
    if (fixed >= 0) this.#byte(0xd4 + fixed)
    else this.#sized(0xc7, body.length)
    this.#byte(code)
    const at = this.#claim(body.length)
    this.#buffer.set(body, at)
  }
}
