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
  for (const pair of pairs.sort((a, b) => compareStrings(a[0], b[0]))) sorted.set(pair[0], pair[1])
  return sorted
}

/** Whether the name can be written without quotes. */
export const isPlainName = (name: string): boolean =>
  /^[A-Za-z_][\w-]*$/.test(name) || /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(name)
