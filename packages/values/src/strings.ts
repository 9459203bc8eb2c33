import { checkCollectionLength } from "./limits.ts"

// Nothing below U+0300 composes or decomposes.
const mayNeedNormalizing = /[\u0300-\uffff]/

/** Unicode normal form C, with U+FFFD for half a surrogate pair. */
export const normalize = (text: string): string =>
  mayNeedNormalizing.test(text) ? text.toWellFormed().normalize("NFC") : text

/** Surrogates stand for the highest code points, yet are not the highest code units. */
const rank = (unit: number): number => (unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit)

/** Code point order, which is also the order of the UTF-8 bytes. */
export const compareStrings = (a: string, b: string): number => {
  if (a === b) return 0
  const shared = Math.min(a.length, b.length)
  for (let i = 0; i < shared; i++) {
    const left = a.charCodeAt(i)
    const right = b.charCodeAt(i)
    if (left !== right) return rank(left) < rank(right) ? -1 : 1
  }
  return Math.sign(a.length - b.length)
}

const isCanonical = (entries: ReadonlyMap<string, unknown>): boolean => {
  let previous: string | undefined
  for (const key of entries.keys()) {
    if (normalize(key) !== key || (previous !== undefined && compareStrings(previous, key) > 0)) return false
    previous = key
  }
  return true
}

const FEW = 8

/** Stable. For the few keys of most objects, starting the runtime's sort takes longer than sorting them here. */
const sortByKey = <T>(pairs: Array<readonly [string, T]>): Array<readonly [string, T]> => {
  if (pairs.length > FEW) return pairs.sort((a, b) => compareStrings(a[0], b[0]))
  for (let next = 1; next < pairs.length; next++) {
    const pair = pairs[next]!
    let at = next
    for (; at > 0 && compareStrings(pairs[at - 1]![0], pair[0]) > 0; at--) pairs[at] = pairs[at - 1]!
    pairs[at] = pair
  }
  return pairs
}

export type Entries<T> = Iterable<readonly [string, T]>

/** Normalizes and sorts the keys; of equal keys the last wins. A Map that is in order already is taken over. */
export const canonicalEntries = <T>(entries: Entries<T>): ReadonlyMap<string, T> => {
  if (entries instanceof Map && isCanonical(entries)) {
    checkCollectionLength(entries.size)
    return entries
  }
  const pairs: Array<readonly [string, T]> = []
  for (const pair of entries) {
    const key = normalize(pair[0])
    checkCollectionLength(pairs.push(key === pair[0] ? pair : [key, pair[1]]))
  }
  const sorted = new Map<string, T>()
  for (const pair of sortByKey(pairs)) sorted.set(pair[0], pair[1])
  return sorted
}

/** Whether the name can be written without quotes. */
export const isPlainName = (name: string): boolean =>
  /^[A-Za-z_][\w-]*$/.test(name) || /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(name)
