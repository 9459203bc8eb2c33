/** The best code lengths of at most `longest` bits, by package-merge. On a tie a package goes before a symbol. */
export const codeLengths = (frequencies: ReadonlyArray<number>, longest: number): Array<number> => {
  const lengths = frequencies.map(() => 0)
  const used = [...frequencies.keys()]
    .filter((symbol) => frequencies[symbol]! > 0)
    .sort((a, b) => frequencies[a]! - frequencies[b]!)
  if (used.length <= 2) return frequencies.map((frequency) => Math.min(frequency, 1))

  const symbols = used.map((symbol) => ({ weight: frequencies[symbol]!, isSymbol: true }))
  const levels = [symbols]
  while (levels.length < Math.min(longest, used.length - 1)) {
    const below = levels[0]!
    const packages = Array.from({ length: below.length >> 1 }, (_, pair) => ({
      weight: below[2 * pair]!.weight + below[2 * pair + 1]!.weight,
      isSymbol: false,
    }))
    levels.unshift([...packages, ...symbols].sort((a, b) => a.weight - b.weight))
  }
  let taken = 2 * used.length - 2
  for (const level of levels) {
    const count = level.slice(0, taken).filter((item) => item.isSymbol).length
    for (const symbol of used.slice(0, count)) lengths[symbol]!++
    taken = 2 * (taken - count)
  }
  return lengths
}

/** The canonical codes of RFC 1951, with their bits in the order of writing. */
export const canonicalCodes = (lengths: ReadonlyArray<number>): Array<number> => {
  const codes = lengths.map(() => 0)
  for (let length = 1, next = 0; length <= 15; length++, next *= 2) {
    for (const [symbol, own] of lengths.entries()) {
      if (own !== length) continue
      for (let bit = 0; bit < length; bit++) codes[symbol] = (codes[symbol]! << 1) | ((next >> bit) & 1)
      next++
    }
  }
  return codes
}

export const costOf = (frequencies: ReadonlyArray<number>, lengths: ReadonlyArray<number>): number =>
  frequencies.reduce((bits, frequency, symbol) => bits + frequency * lengths[symbol]!, 0)
