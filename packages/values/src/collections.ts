import { checkCollectionLength } from "./limits.ts"
import { unmarkDeep } from "./marks.ts"
import { create, MARKS } from "./primitives.ts"
import { arrange } from "./set-order.ts"
import { canonicalEntries, type Entries } from "./strings.ts"
import type { CollectionType, ObjectType, TupleType, Type } from "./type.ts"
import {
  hasDynamic,
  isCollectionType,
  listType,
  mapType,
  setType,
  sortedObjectType,
  tupleType,
  withoutOptional,
} from "./types.ts"
import { type MappingValue, type SequenceValue, type Value } from "./value.ts"

/** A null or an unknown of no type takes the type of the collection that it joins. */
const adopt = (item: Value, element: Type): Value =>
  item.type.kind === "dynamic" ? create(item.kind, element, item.value, item.marks, item.holds) : item

/** A list, set or tuple of exactly this type, which the items must fit. */
export const sequenceOfType = (type: CollectionType | TupleType, given: ReadonlyArray<Value>): SequenceValue => {
  checkCollectionLength(given.length)
  let holds = 0
  let untyped = false
  for (const item of given) {
    holds |= item.holds
    untyped ||= item.type.kind === "dynamic"
  }
  if (type.kind === "tuple") return create("tuple", type, given, 0, holds)
  const items = untyped ? given.map((item) => adopt(item, type.element)) : given
  if (type.kind === "list") return create("list", type, items, 0, holds)
  const marks = holds & MARKS
  return create("set", type, arrange(marks === 0 ? items : items.map(unmarkDeep)), marks, holds)
}

/** A map or object of exactly this type, from entries that fit it and are normalized and in order. */
export const mappingOfType = (type: CollectionType | ObjectType, entries: ReadonlyMap<string, Value>): MappingValue => {
  let holds = 0
  let untyped = false
  for (const item of entries.values()) {
    holds |= item.holds
    untyped ||= item.type.kind === "dynamic"
  }
  if (type.kind === "object") return create("object", type, entries, 0, holds)
  if (!untyped) return create("map", type, entries, 0, holds)
  const adopted = new Map<string, Value>()
  for (const [key, item] of entries) adopted.set(key, adopt(item, type.element))
  return create("map", type, adopted, 0, holds)
}

/** The declared element type, or the items' own where that leaves something open. */
const elementTypeOf = (declared: Type, items: Iterable<Value>): Type => {
  if (hasDynamic(declared)) for (const item of items) if (item.type.kind !== "dynamic") return item.type
  return withoutOptional(declared)
}

export const listValue = (element: Type, items: ReadonlyArray<Value>): SequenceValue =>
  sequenceOfType(listType(elementTypeOf(element, items)), items)

/** Drops duplicates, sorts, and moves the marks of the items to the set. */
export const setValue = (element: Type, items: ReadonlyArray<Value>): SequenceValue =>
  sequenceOfType(setType(elementTypeOf(element, items)), items)

export const mapValue = (element: Type, entries: Entries<Value>): MappingValue => {
  const sorted = canonicalEntries(entries)
  return mappingOfType(mapType(elementTypeOf(element, sorted.values())), sorted)
}

// Values of one shape come in runs, from loops and from instances. Reusing a recent type halves their memory, and lets
// most comparisons of types end at `===`. Nothing can observe these caches.
const SLOTS = 256
const recentTuples: Array<TupleType | undefined> = Array.from({ length: SLOTS })
const recentObjects: Array<ObjectType | undefined> = Array.from({ length: SLOTS })

const isSameType = (a: Type | undefined, b: Type): boolean =>
  a === b || (a !== undefined && isCollectionType(a) && a.kind === b.kind && a.element === b.element)

const typeOfItems = (items: ReadonlyArray<Value>): TupleType => {
  const slot = (items.length + 31 * (items[0]?.type.traits ?? 0)) % SLOTS
  const recent = recentTuples[slot]
  if (recent?.elements.length === items.length && items.every((item, i) => isSameType(recent.elements[i], item.type))) {
    return recent
  }
  const type = tupleType(items.map((item) => item.type))
  if (items.length < SLOTS) recentTuples[slot] = type
  return type
}

const describes = (type: ObjectType, entries: ReadonlyMap<string, Value>): boolean => {
  let fits = type.attributes.size === entries.size
  // Until code is optimised, `forEach` is several times quicker than taking each entry apart.
  if (fits) entries.forEach((item, name) => (fits &&= isSameType(type.attributes.get(name), item.type)))
  return fits
}

/** The configured, planned and final forms of one object differ in the types of a few attributes, so all of those count. */
const slotOf = (entries: ReadonlyMap<string, Value>): number => {
  let hash = 0
  if (entries.size >= SLOTS) return hash
  entries.forEach(({ type }, name) => {
    hash = (hash * 31 + name.length * 7 + (name.charCodeAt(0) || 0) + type.kind.length + type.traits) % SLOTS
  })
  return hash
}

const typeOfEntries = (entries: ReadonlyMap<string, Value>): ObjectType => {
  const slot = slotOf(entries)
  const recent = recentObjects[slot]
  if (recent !== undefined && describes(recent, entries)) return recent
  const attributes = new Map<string, Type>()
  for (const [name, item] of entries) attributes.set(name, item.type)
  const type = sortedObjectType(attributes)
  if (entries.size < SLOTS) recentObjects[slot] = type
  return type
}

export const tupleValue = (items: ReadonlyArray<Value>): SequenceValue => sequenceOfType(typeOfItems(items), items)

/** For entries that are normalized and in order already. */
export const sortedObjectValue = (entries: ReadonlyMap<string, Value>): MappingValue =>
  mappingOfType(typeOfEntries(entries), entries)

export const objectValue = (entries: Entries<Value>): MappingValue => sortedObjectValue(canonicalEntries(entries))
