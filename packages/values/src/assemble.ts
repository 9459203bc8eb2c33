import { listValue, mappingOfType, mapValue, sequenceOfType, setValue } from "./collections.ts"
import { sortedObjectValue, tupleValue } from "./collections.ts"
import { Mismatch } from "./mismatch.ts"
import type { CollectionType, ObjectType, TupleType, Type } from "./type.ts"
import { hasDynamic, typesEqual, withoutOptional } from "./types.ts"
import type { Value } from "./value.ts"

/** Whether the values have one type, leaving aside those that have none. */
export const areAlike = (items: Iterable<Value>): boolean => {
  let first: Type | undefined
  for (const { type } of items) {
    if (type.kind === "dynamic") continue
    first ??= type
    if (!typesEqual(first, type)) return false
  }
  return true
}

export const unlikeElements = (type: CollectionType): Mismatch =>
  new Mismatch(`all elements of a ${type.kind} must have the same type`)

/** Builds a sequence from parts that each conform to their place in `constraint`, sharing its type if possible. */
export const assembleSequence = (
  constraint: CollectionType | TupleType,
  items: ReadonlyArray<Value>,
): Value | Mismatch => {
  if (!hasDynamic(constraint)) return sequenceOfType(withoutOptional(constraint), items)
  if (constraint.kind === "tuple") return tupleValue(items)
  if (!areAlike(items)) return unlikeElements(constraint)
  return (constraint.kind === "set" ? setValue : listValue)(constraint.element, items)
}

/** As `assembleSequence`, for entries that are normalized and in order. */
export const assembleMapping = (
  constraint: CollectionType | ObjectType,
  entries: ReadonlyMap<string, Value>,
): Value | Mismatch => {
  if (!hasDynamic(constraint)) return mappingOfType(withoutOptional(constraint), entries)
  if (constraint.kind === "object") return sortedObjectValue(entries)
  return areAlike(entries.values()) ? mapValue(constraint.element, entries) : unlikeElements(constraint)
}
