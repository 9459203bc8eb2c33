import { library } from "../lazy.ts"
import { canonicalCodes, codeLengths, costOf } from "./huffman.ts"
import { type Block, blocksOf, distanceOf, lengthOf } from "./matches.ts"

export const zlib: () => typeof import("node:zlib") = library("node:zlib")

class BitWriter {
  readonly bytes: Buffer
  length = 0
  private pending = 0
  private pendingBits = 0

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafe(capacity)
  }

  write(value: number, bits: number): void {
    this.pending |= value << this.pendingBits
    for (this.pendingBits += bits; this.pendingBits >= 8; this.pendingBits -= 8) {
      this.bytes[this.length++] = this.pending & 255
      this.pending >>>= 8
    }
  }

  writeStored(bytes: Uint8Array, last: boolean): void {
    this.write(Number(last), 3)
    this.write(0, -this.pendingBits & 7)
    this.write(bytes.length, 16)
    this.write(~bytes.length & 0xffff, 16)
    this.bytes.set(bytes, this.length)
    this.length += bytes.length
  }
}

/** A symbol, and the bits that follow its code. */
type Coded = readonly [symbol: number, extra: number, extraBits: number]

const END_OF_BLOCK = 256
const LENGTH_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15]

/** Each doubling of the value takes `2 ** precision` symbols. */
const logarithmic = (value: number, precision: number, firstSymbol: number): Coded => {
  const extraBits = Math.max(0, 31 - Math.clz32(value) - precision)
  return [firstSymbol + (extraBits << precision) + (value >> extraBits), value & ((1 << extraBits) - 1), extraBits]
}

const lengthSymbol = (length: number): Coded => (length === 258 ? [285, 0, 0] : logarithmic(length - 3, 2, 257))

const runLengthCoded = (lengths: ReadonlyArray<number>): Array<Coded> => {
  const coded: Array<Coded> = []
  for (let at = 0; at < lengths.length;) {
    const length = lengths[at]!
    const longest = length === 0 ? 138 : lengths[at - 1] === length ? 6 : 1
    let run = 1
    while (run < longest && lengths[at + run] === length) run++
    if (run < 3) coded.push([length, 0, 0])
    else coded.push(length > 0 ? [16, run - 3, 2] : run < 11 ? [17, run - 3, 3] : [18, run - 11, 7])
    at += run < 3 ? 1 : run
  }
  return coded
}

const frequenciesOf = (coded: ReadonlyArray<Coded>, atLeast: number): Array<number> => {
  const size = coded.reduce((most, [symbol]) => Math.max(most, symbol + 1), atLeast)
  const frequencies = Array.from({ length: size }, () => 0)
  for (const [symbol] of coded) frequencies[symbol]!++
  return frequencies
}

const extraCost = (coded: ReadonlyArray<Coded>): number => coded.reduce((sum, [, , bits]) => sum + bits, 0)

const coder = (out: BitWriter, lengths: ReadonlyArray<number>): ((coded: Coded) => void) => {
  const codes = canonicalCodes(lengths)
  return ([symbol, extra, extraBits]) => {
    out.write(codes[symbol]!, lengths[symbol]!)
    out.write(extra, extraBits)
  }
}

/** Writes the block in the shortest of the three forms: fixed codes, codes of its own, or stored. */
const writeBlock = (out: BitWriter, { tokens, bytes }: Block): void => {
  const literals = tokens.map((token): Coded => (distanceOf(token) ? lengthSymbol(lengthOf(token)) : [token, 0, 0]))
  literals.push([END_OF_BLOCK, 0, 0])
  const distances = tokens.filter(distanceOf).map((token) => logarithmic(distanceOf(token) - 1, 1, 0))
  const literalCounts = frequenciesOf(literals, 0)
  const distanceCounts = distances.length > 0 ? frequenciesOf(distances, 0) : [1]

  const fixedLiterals = Array.from({ length: 288 }, (_, n) => (n < 144 || n >= 280 ? 8 : n < 256 ? 9 : 7))
  const fixedDistances = Array.from({ length: 30 }, () => 5)
  const fixedCost = costOf(literalCounts, fixedLiterals) + costOf(distanceCounts, fixedDistances)

  const ownLiterals = codeLengths(literalCounts, 15)
  const ownDistances = codeLengths(distanceCounts, 15)
  const table = runLengthCoded([...ownLiterals, ...ownDistances])
  const tableCounts = frequenciesOf(table, LENGTH_ORDER.length)
  const tableLengths = codeLengths(tableCounts, 7)
  const listed = Math.max(4, LENGTH_ORDER.findLastIndex((symbol) => tableCounts[symbol]! > 0) + 1)
  const tableCost = 14 + 3 * listed + costOf(tableCounts, tableLengths) + extraCost(table)
  const ownCost = tableCost + costOf(literalCounts, ownLiterals) + costOf(distanceCounts, ownDistances)

  const codedCost = 3 + Math.min(fixedCost, ownCost) + extraCost(literals) + extraCost(distances)
  if (bytes && bytes.length <= 0xffff && (bytes.length + 5) * 8 < codedCost) return out.writeStored(bytes, false)

  const own = ownCost < fixedCost
  out.write(own ? 4 : 2, 3)
  if (own) {
    out.write(ownLiterals.length - 257, 5)
    out.write(ownDistances.length - 1, 5)
    out.write(listed - 4, 4)
    for (const symbol of LENGTH_ORDER.slice(0, listed)) out.write(tableLengths[symbol]!, 3)
    table.forEach(coder(out, tableLengths))
  }
  const writeLiteral = coder(out, own ? ownLiterals : fixedLiterals)
  const writeDistance = coder(out, own ? ownDistances : fixedDistances)
  let matches = 0
  for (const literal of literals) {
    writeLiteral(literal)
    if (literal[0] > END_OF_BLOCK) writeDistance(distances[matches++]!)
  }
}

/**
 * The very bytes that the engines produce. Those of zlib unpack to the same text, but would show as a change to every
 * resource that holds them, and replace servers whose user data they are.
 */
export const gzip = (input: Buffer): Buffer => {
  const out = new BitWriter(Math.ceil(input.length * 1.25) + 64)
  for (const byte of [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]) out.write(byte, 8)
  for (const block of blocksOf(input)) writeBlock(out, block)
  for (const last of [false, true]) out.writeStored(new Uint8Array(), last)
  const end = out.bytes.writeUInt32LE(input.length, out.bytes.writeUInt32LE(zlib().crc32(input), out.length))
  return out.bytes.subarray(0, end)
}
