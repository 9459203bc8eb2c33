const WINDOW = 1 << 15
const SHORTEST = 4
const LONGEST = 258
/** A match of the shortest length does not pay from further back. */
const NEAR = 4096
/** A match this long is taken without looking for a better one at the next byte. */
const GOOD_ENOUGH = 16
/** A match this long ends the search. */
const EXCELLENT = 128
const CANDIDATES = 128
const TOKENS_PER_BLOCK = 1 << 14

/** A literal is its byte. A match is `distance << 9 | length`. */
export type Token = number
export const distanceOf = (token: Token): number => token >>> 9
export const lengthOf = (token: Token): number => token & 511

export interface Block {
  readonly tokens: ReadonlyArray<Token>
  /** The input that the tokens stand for, unless its start has left the buffer. */
  readonly bytes: Uint8Array | undefined
}

/** Finds repeats by lazy matching. The thresholds and the buffer of two windows decide the bytes, so they are Go's. */
export function* blocksOf(input: Buffer): Generator<Block> {
  const newest = new Int32Array(1 << 17).fill(-1)
  const older = new Int32Array(WINDOW)
  let bufferStart = 0

  const remember = (at: number): number => {
    if (at + SHORTEST > input.length) return -1
    const hash = Math.imul(input.readUInt32BE(at), 0x1e35a7bd) >>> 15
    const previous = newest[hash]!
    older[at % WINDOW] = previous
    newest[hash] = at
    return previous
  }

  const bestMatch = (at: number, first: number): Token => {
    const room = Math.min(LONGEST, input.length - at)
    const earliest = Math.max(bufferStart, at - WINDOW)
    let best = 0
    for (let from = first, tries = 0; from >= earliest && tries < CANDIDATES; from = older[from % WINDOW]!, tries++) {
      const toBeat = Math.max(lengthOf(best), SHORTEST - 1)
      let length = 0
      if (input[from + toBeat] === input[at + toBeat]) {
        while (length < room && input[from + length] === input[at + length]) length++
      }
      if (length > toBeat && (length > SHORTEST || at - from <= NEAR)) {
        best = ((at - from) << 9) | length
        if (length >= Math.min(EXCELLENT, room)) break
      }
      if (from === earliest) break
    }
    return best
  }

  let tokens: Array<Token> = []
  let blockStart = 0
  const finish = (end: number): Block => {
    const block = { tokens, bytes: blockStart >= bufferStart ? input.subarray(blockStart, end) : undefined }
    tokens = []
    blockStart = end
    return block
  }

  /** What the previous byte starts, held back in case this one starts something longer. */
  let held: Token | undefined
  for (let at = 0; at < input.length;) {
    const bufferEnd = bufferStart + 2 * WINDOW
    if (bufferEnd < input.length && bufferEnd - at < SHORTEST + LONGEST) bufferStart += WINDOW
    const candidate = remember(at)
    const heldLength = held !== undefined && distanceOf(held) > 0 ? lengthOf(held) : 0
    const match = heldLength < GOOD_ENOUGH && input.length - at > heldLength ? bestMatch(at, candidate) : 0
    if (held !== undefined && heldLength > 0 && lengthOf(match) <= heldLength) {
      tokens.push(held)
      held = undefined
      for (const end = at + heldLength - 1; ++at < end;) remember(at)
      if (tokens.length === TOKENS_PER_BLOCK) yield finish(at)
    } else {
      if (held !== undefined) tokens.push(input[at - 1]!)
      if (tokens.length === TOKENS_PER_BLOCK) yield finish(at)
      held = match || input[at]!
      at++
    }
  }
  if (held !== undefined) tokens.push(held)
  if (tokens.length > 0) yield finish(input.length)
}
