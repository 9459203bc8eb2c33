// Header compression (RFC 7541), as far as a gRPC client needs it.

export type Header = readonly [name: string, value: string]

/** The Huffman code is canonical, so the symbols of each length define it. gRPC's headers hold only these. */
const SYMBOLS_BY_LENGTH: Readonly<Record<number, string>> = {
  5: "012aceiost",
  6: " %-./3456789=A_bdfghlmnpru",
  7: ":BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz",
  8: "&*,;XZ",
  10: '!"()?',
  11: "'+|",
  12: "#>",
  13: "\0$@[]~",
  14: "^}",
  15: "<`{",
  19: "\\",
}
const LONGEST_CODE = 19

/** Stops at the first symbol that is not printable ASCII. */
const unpack = (bytes: Buffer): string => {
  let text = ""
  // `rank` is the place of the bits so far among the codes of their length.
  let [rank, length] = [0, 0]
  for (const byte of bytes) {
    for (let bit = 7; bit >= 0; bit--) {
      rank = 2 * rank + ((byte >> bit) & 1)
      const symbols = SYMBOLS_BY_LENGTH[++length] ?? ""
      if (rank < symbols.length) {
        text += symbols[rank]
        rank = length = 0
      } else if (length === LONGEST_CODE) return `${text}\ufffd`
      else rank -= symbols.length
    }
  }
  return text
}

const STATIC_ENTRIES = 61
const FIRST_STATUS = 8
const STATUSES = ["200", "204", "206", "304", "400", "404", "500"]

/** The table holds 4,096 bytes, and an entry takes at least 32. A sender never names one that it has evicted. */
const MOST_ENTRIES = 128

/** Reads the header blocks of one connection, in order. Of the predefined headers it names only `:status`. */
export class HeaderReader {
  readonly #recent: Array<Header> = []
  #block: Buffer = Buffer.of()
  #at = 0

  /** Throws if the block is malformed. */
  read(block: Buffer): Array<Header> {
    this.#block = block
    this.#at = 0
    const headers: Array<Header> = []
    while (this.#at < block.length) {
      const first = block[this.#at]!
      if (first & 0x80) headers.push(this.#entry(this.#integer(7)))
      else if (first >> 5 === 1) this.#integer(5)
      else headers.push(this.#literal((first & 0x40) !== 0))
    }
    return headers
  }

  #literal(isRemembered: boolean): Header {
    const index = this.#integer(isRemembered ? 6 : 4)
    const header: Header = [index === 0 ? this.#string() : this.#entry(index)[0], this.#string()]
    if (isRemembered && this.#recent.unshift(header) > MOST_ENTRIES) this.#recent.pop()
    return header
  }

  #entry(index: number): Header {
    if (index <= STATIC_ENTRIES) {
      const status = STATUSES[index - FIRST_STATUS]
      return status ? [":status", status] : ["", ""]
    }
    const header = this.#recent[index - STATIC_ENTRIES - 1]
    if (!header) throw new Error("a header names an entry that was never sent")
    return header
  }

  #integer(bits: number): number {
    const limit = (1 << bits) - 1
    let value = this.#block.readUInt8(this.#at++) & limit
    for (let scale = 1, more = value === limit; more; scale *= 128) {
      const byte = this.#block.readUInt8(this.#at++)
      value += (byte & 127) * scale
      more = byte > 127
    }
    return value
  }

  #string(): string {
    const isPacked = this.#block.readUInt8(this.#at) > 127
    const length = this.#integer(7)
    if (!(this.#at + length <= this.#block.length)) throw new Error("a header is cut short")
    const bytes = this.#block.subarray(this.#at, (this.#at += length))
    return isPacked ? unpack(bytes) : bytes.toString("latin1")
  }
}

/** A block that needs no table, and so can be sent again as it is. Each text is ASCII, and under 127 bytes. */
export const headerBlock = (headers: ReadonlyArray<Header>): Buffer => {
  const sized = (text: string): string => String.fromCharCode(text.length) + text
  const emptyTable = "\x20"
  return Buffer.from(emptyTable + headers.map(([name, value]) => `\0${sized(name)}${sized(value)}`).join(""), "latin1")
}
