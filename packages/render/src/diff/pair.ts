import { compareStrings, identical, isMapping, isSequence, isWhollyKnown, SENSITIVE } from "@planwright/values"
import type { Path, Value } from "@planwright/values"
import { knownJson, sensitiveMask } from "../json/values.ts"
import { alignAsSets, alignByIndex, alignInOrder } from "./align.ts"

export type Edit = "no-op" | "create" | "update" | "delete"

/** One place in an object, before and after. A side is undefined where the place does not exist. */
export interface Pair {
  readonly before: Value | undefined
  readonly after: Value | undefined
  readonly edit: Edit
  /** The paths from here that force a replacement. */
  readonly forces: ReadonlyArray<Path>
}

const NO_PATHS: ReadonlyArray<Path> = []
const HERE: ReadonlyArray<Path> = [[]]

const unchanged = (before: Value, after: Value): boolean =>
  identical(before, after) &&
  (((before.holds | after.holds) & SENSITIVE) === 0 || sensitiveMask(before) === sensitiveMask(after))

const editOf = (before: Value | undefined, after: Value | undefined): Edit => {
  if (before === after) return "no-op"
  if (!before) return "create"
  if (!after) return "delete"
  return unchanged(before, after) ? "no-op" : "update"
}

export const pair = (before: Value | undefined, after: Value | undefined, forces = NO_PATHS): Pair => ({
  before,
  after,
  edit: editOf(before, after),
  forces,
})

/** Where null means "not set". */
export const unlessNull = (value: Value | undefined): Value | undefined => (value?.kind === "null" ? undefined : value)

export const forcedHere = ({ forces }: Pair): boolean => forces.some((path) => path.length === 0)

/** The rest of those paths that start with the key. */
export const pathsUnder = (paths: ReadonlyArray<Path>, key: string | number): ReadonlyArray<Path> =>
  paths.length === 0
    ? paths
    : paths.filter(([step]) => (typeof step === "object" ? step.value : step) === key).map((path) => path.slice(1))

/** Blames a changed part for what is blamed on the whole. */
export const blamed = (part: Pair): Pair => (part.edit === "no-op" ? part : { ...part, forces: HERE })

const NO_ENTRIES: ReadonlyMap<string, Value> = new Map()

export const entriesOf = (value: Value | undefined): ReadonlyMap<string, Value> =>
  value && isMapping(value) ? value.value : NO_ENTRIES

const itemsOf = (value: Value | undefined): ReadonlyArray<Value> => (value && isSequence(value) ? value.value : [])

/** The pairs under each key of either side, in order. With `skipNull`, a null counts as absent. */
export const entryPairs = (whole: Pair, skipNull: boolean): Array<readonly [string, Pair]> => {
  const before = entriesOf(whole.before)
  const after = entriesOf(whole.after)
  const keys = [...before.keys(), ...[...after.keys()].filter((key) => !before.has(key))]
  if (before.size > 0 && keys.length > before.size) keys.sort(compareStrings)
  const pairs: Array<readonly [string, Pair]> = []
  for (const key of keys) {
    const old = skipNull ? unlessNull(before.get(key)) : before.get(key)
    const next = skipNull ? unlessNull(after.get(key)) : after.get(key)
    if (old || next) pairs.push([key, pair(old, next, pathsUnder(whole.forces, key))])
  }
  return pairs
}

const contentKey = (value: Value): string | undefined => (isWhollyKnown(value) ? knownJson(value) : undefined)

export const indexPairs = (whole: Pair): Array<Pair> =>
  alignByIndex(itemsOf(whole.before), itemsOf(whole.after)).map(([before, after], index) =>
    pair(before, after, pathsUnder(whole.forces, index)),
  )

/** Lists of one length are compared place by place. Otherwise elements keep their match when others come or go. */
export const listPairs = (whole: Pair): Array<Pair> => {
  const before = itemsOf(whole.before)
  const after = itemsOf(whole.after)
  if (before.length === after.length) return indexPairs(whole)
  const bothObjects = (a: Value, b: Value): boolean => a.kind === "object" && b.kind === "object"
  let oldIndex = -1
  let newIndex = -1
  return alignInOrder(before, after, contentKey, bothObjects).map(([old, next]) => {
    if (old) oldIndex++
    if (next) newIndex++
    return pair(old, next, pathsUnder(whole.forces, next ? newIndex : oldIndex))
  })
}

/** A path cannot name one element of a set reliably, so every changed element takes the blame. */
export const setPairs = (whole: Pair): Array<Pair> => {
  const before = itemsOf(whole.before)
  const after = itemsOf(whole.after)
  const aligned = whole.before === whole.after ? alignByIndex(before, after) : alignAsSets(before, after, contentKey)
  const pairs = aligned.map(([old, next]) => pair(old, next))
  return whole.forces.length > 0 ? pairs.map(blamed) : pairs
}
