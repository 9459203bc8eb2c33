import { groupBy } from "../groupBy.ts"

/** An item of either list, or one of each that are alike. */
export type Aligned<T> = readonly [before: T | undefined, after: T | undefined]

/** Equal for items that are alike; undefined for one that is like no other. */
type KeyOf<T> = (item: T) => string | undefined

interface Match {
  readonly before: number
  readonly after: number
  readonly previous: Match | undefined
}

/** How many candidate pairs are tried for each item before repeated items are paired off in order instead. */
const PAIRS_PER_ITEM = 64

const positionsByKey = (keys: ReadonlyArray<string | undefined>): Map<string | undefined, Array<number>> => {
  const positions = groupBy(keys.keys(), (index) => keys[index])
  positions.delete(undefined)
  return positions
}

/** A longest common subsequence, or for long lists with much repetition a long one. Takes n log n time. */
const commonRun = (before: Array<string | undefined>, after: Array<string | undefined>): Array<Match> => {
  const positions = positionsByKey(after)
  const pairs = before.reduce((sum, key) => sum + (positions.get(key)?.length ?? 0), 0)
  const exhaustive = pairs <= PAIRS_PER_ITEM * (before.length + after.length)
  for (const list of positions.values()) list.reverse()
  // For each length, the run of that length that ends earliest in `after`.
  const runs: Array<Match> = []
  for (const [index, key] of before.entries()) {
    const places = positions.get(key) ?? []
    for (const place of exhaustive ? places : places.splice(-1)) {
      let low = 0
      for (let high = runs.length; low < high;) {
        const middle = (low + high) >>> 1
        if (runs[middle]!.after < place) low = middle + 1
        else high = middle
      }
      if (runs[low]?.after !== place) runs[low] = { before: index, after: place, previous: runs[low - 1] }
    }
  }
  const matches: Array<Match> = []
  for (let match = runs.at(-1); match; match = match.previous) matches.push(match)
  return matches.reverse()
}

export const alignByIndex = <T>(before: ReadonlyArray<T>, after: ReadonlyArray<T>): Array<Aligned<T>> =>
  Array.from({ length: Math.max(before.length, after.length) }, (_, i) => [before[i], after[i]])

/** Between two matches, removals come before additions, but for those that `isEdit` takes as one changed item. */
export const alignInOrder = <T>(
  before: ReadonlyArray<T>,
  after: ReadonlyArray<T>,
  keyOf: KeyOf<T>,
  isEdit: (before: T, after: T) => boolean = () => false,
): Array<Aligned<T>> => {
  if (before.length === 0 || after.length === 0) return alignByIndex(before, after)
  const left = before.map(keyOf)
  const right = after.map(keyOf)
  const shorter = Math.min(left.length, right.length)
  const alike = (a: string | undefined, b: string | undefined): boolean => a !== undefined && a === b
  let head = 0
  while (head < shorter && alike(left[head], right[head])) head++
  let tail = 0
  while (head + tail < shorter && alike(left.at(-1 - tail), right.at(-1 - tail))) tail++

  const aligned: Array<Aligned<T>> = []
  let i = 0
  let j = 0
  const advanceTo = (beforeEnd: number, afterEnd: number, matches: number): void => {
    while (i < beforeEnd) {
      const item = before[i++]!
      aligned.push([item, j < afterEnd && isEdit(item, after[j]!) ? after[j++] : undefined])
    }
    while (j < afterEnd) aligned.push([undefined, after[j++]])
    for (let n = 0; n < matches; n++) aligned.push([before[i++], after[j++]])
  }
  advanceTo(0, 0, head)
  for (const match of commonRun(left.slice(head, left.length - tail), right.slice(head, right.length - tail))) {
    advanceTo(head + match.before, head + match.after, 1)
  }
  advanceTo(left.length - tail, right.length - tail, tail)
  return aligned
}

/** For distinct items in no order: the old ones with their matches, then the new ones. */
export const alignAsSets = <T>(
  before: ReadonlyArray<T>,
  after: ReadonlyArray<T>,
  keyOf: KeyOf<T>,
): Array<Aligned<T>> => {
  if (before.length === 0 || after.length === 0) return alignByIndex(before, after)
  const positions = positionsByKey(after.map(keyOf))
  const unmatched = new Set(after.keys())
  const aligned = before.map((item): Aligned<T> => {
    const place = positions.get(keyOf(item))?.pop()
    return [item, place !== undefined && unmatched.delete(place) ? after[place] : undefined]
  })
  for (const place of unmatched) aligned.push([undefined, after[place]])
  return aligned
}
