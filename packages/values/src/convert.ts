import { areAlike, assembleMapping, assembleSequence, unlikeElements } from "./assemble.ts"
import { isMapping, isSequence } from "./inspect.ts"
import { mark, unmark } from "./marks.ts"
import { Mismatch } from "./mismatch.ts"
import { Num } from "./number.ts"
import { partAt } from "./paths.ts"
import { boolValue, nullValue, numberValue, stringValue } from "./primitives.ts"
import type { CollectionType, ObjectType, Type } from "./type.ts"
import { collectionType, dynamicType, hasDynamic, isCollectionType, mapAttributes } from "./types.ts"
import { tupleType, typesEqual, withoutOptional } from "./types.ts"
import { elementTarget, missingAttributes, obstacle, partTypes, required, unify } from "./unify.ts"
import { hasKnownLength, unknownValue } from "./unknown.ts"
import type { MappingValue, Refinements, SequenceValue, UnknownValue, Value } from "./value.ts"

/** Fills the dynamic parts of `to` from the type of a null or an unknown, which has no content to go by. */
const resolve = (from: Type | undefined, to: Type): Type => {
  if (from === undefined || from.kind === "dynamic" || !hasDynamic(to)) return to
  if (to.kind === "tuple") {
    return from.kind === "tuple" ? tupleType(to.elements.map((part, i) => resolve(from.elements[i], part))) : to
  }
  if (to.kind === "object") {
    if (from.kind === "map") return mapAttributes(to, (part) => resolve(from.element, part))
    return from.kind === "object" ? mapAttributes(to, (part, name) => resolve(from.attributes.get(name), part)) : to
  }
  if (!isCollectionType(to)) return from
  if (isCollectionType(from)) return collectionType(to.kind, resolve(from.element, to.element))
  if (from.kind !== "tuple" && from.kind !== "object") return to
  return collectionType(to.kind, resolve(unify(partTypes(from)), to.element))
}

/** What stays certain about an unknown when it is converted. */
const carriedOver = ({ type, value: known }: UnknownValue, to: Type): Refinements | undefined => {
  if (!isCollectionType(to)) return known?.notNull && { notNull: true }
  const fixed = type.kind === "tuple" ? type.elements.length : type.kind === "object" ? type.attributes.size : undefined
  const least = fixed ?? known?.minLength ?? 0
  // Elements may coincide in a set.
  const minLength = to.kind === "set" ? Math.min(least, 1) : least
  return { notNull: known?.notNull, minLength, maxLength: fixed ?? known?.maxLength }
}

const toPrimitive = (v: Value, to: Type): Value | Mismatch => {
  if (v.kind === "number") return stringValue(Num.format(v.value))
  if (v.kind === "bool") return stringValue(String(v.value))
  if (v.kind !== "string") return required(to)
  if (to.kind === "number") {
    const n = Num.parse(v.value)
    return n === undefined ? required(to) : numberValue(n)
  }
  if (v.value === "true" || v.value === "1") return boolValue(true)
  if (v.value === "false" || v.value === "0") return boolValue(false)
  return new Mismatch('a bool is required, written as "true" or "false" in lower case')
}

/** Converts the values to their common type, if they have one. */
export const harmonize = (items: ReadonlyArray<Value>): ReadonlyArray<Value> | undefined => {
  const common = unify(items.map((item) => item.type))
  if (common === undefined) return undefined
  const result: Array<Value> = []
  for (const item of items) {
    const converted = convert(item, common)
    if (converted instanceof Mismatch) return undefined
    result.push(converted)
  }
  return areAlike(result) ? result : undefined
}

export const harmonizeEntries = (entries: ReadonlyMap<string, Value>): ReadonlyMap<string, Value> | undefined => {
  const items = harmonize([...entries.values()])
  return items && new Map(Array.from(entries.keys(), (key, i) => [key, items[i]!]))
}

/** In both engines a null loses its marks on its way into an object, a set, or a list made from a collection. */
const bareIfNull = (v: Value): Value => (v.kind === "null" ? unmark(v) : v)

const convertItems = (v: SequenceValue, targetAt: (index: number) => Type): Array<Value> | Mismatch => {
  const items: Array<Value> = []
  for (const item of v.value) {
    const converted = coerce(item, targetAt(items.length))
    // The key of a set's element is its content, which a problem must not show.
    if (converted instanceof Mismatch) return v.kind === "set" ? converted : converted.under(numberValue(items.length))
    items.push(converted)
  }
  return items
}

/** An empty collection keeps its element type if any type will do. */
const emptyTarget = (v: Value, to: CollectionType): CollectionType =>
  to.element.kind === "dynamic" && isCollectionType(v.type) ? collectionType(to.kind, v.type.element) : to

const toListOrSet = (v: SequenceValue, to: CollectionType): Value | Mismatch => {
  if (v.value.length === 0) return assembleSequence(emptyTarget(v, to), [])
  if (to.kind === "list" && !hasKnownLength(v)) return unknownValue(resolve(v.type, withoutOptional(to)))
  const element = v.kind === "tuple" ? (elementTarget(v.type, to) ?? dynamicType) : to.element
  const items = convertItems(v, () => element)
  if (items instanceof Mismatch) return items
  const alike = v.kind === "tuple" && to.kind === "list" && hasDynamic(element) ? harmonize(items) : items
  if (!alike) return unlikeElements(to)
  const keepsMarks = v.holds === 0 || (v.kind === "tuple" && to.kind === "list")
  return assembleSequence(to, keepsMarks ? alike : alike.map(bareIfNull))
}

const toMap = (v: MappingValue, to: CollectionType): Value | Mismatch => {
  if (v.value.size === 0) return assembleMapping(emptyTarget(v, to), v.value)
  const element = v.kind === "object" ? (elementTarget(v.type, to) ?? dynamicType) : to.element
  let changed: Map<string, Value> | undefined
  for (const [key, item] of v.value) {
    const converted = coerce(item, element)
    if (converted instanceof Mismatch) return converted.under(stringValue(key))
    if (converted !== item) (changed ??= new Map(v.value)).set(key, converted)
  }
  const entries = changed ?? v.value
  const mayDiffer = hasDynamic(element) && (isCollectionType(element) || element.kind === "object")
  const alike = mayDiffer ? harmonizeEntries(entries) : entries
  return alike ? assembleMapping(to, alike) : unlikeElements(to)
}

const toObject = (v: MappingValue, to: ObjectType): Value | Mismatch => {
  const missing = v.kind === "map" ? missingAttributes(to, v.value) : undefined
  if (missing) return missing
  const entries = new Map<string, Value>()
  for (const [name, type] of to.attributes) {
    const item = v.value.get(name)
    const converted = item === undefined ? nullValue(type) : (v.kind === "map" ? convert : coerce)(item, type)
    if (converted instanceof Mismatch) return converted.under(name)
    entries.set(name, bareIfNull(converted))
  }
  return assembleMapping(to, entries)
}

const coerceContent = (v: Value, to: Type): Value | Mismatch => {
  if (v.kind === "null") return nullValue(resolve(v.type, withoutOptional(to)))
  if (v.kind === "unknown") return unknownValue(resolve(v.type, withoutOptional(to)), carriedOver(v, to))
  if (isMapping(v) && to.kind === "object") return toObject(v, to)
  if (isMapping(v) && to.kind === "map") return toMap(v, to)
  if (isSequence(v) && isCollectionType(to)) return toListOrSet(v, to)
  if (!isSequence(v) || to.kind !== "tuple") return toPrimitive(v, to)
  const items = convertItems(v, (i) => to.elements[i]!)
  return items instanceof Mismatch ? items : assembleSequence(to, items)
}

const fits = (v: Value, to: Type): boolean => to.kind === "dynamic" || typesEqual(v.type, withoutOptional(to))

/** Converts a value whose type has no obstacle to `to`. */
const coerce = (v: Value, to: Type): Value | Mismatch => {
  if (fits(v, to)) return v
  const result = coerceContent(v, to)
  return result instanceof Mismatch ? result : mark(result, v.marks)
}

/** Ends the path at the first marked value, whose keys are as secret as its elements. */
const discreet = (problem: Mismatch, v: Value): Mismatch => {
  let current: Value | undefined = v
  for (const [depth, step] of problem.path.entries()) {
    if (current === undefined) break
    if (current.marks !== 0) return new Mismatch(problem.message, problem.path.slice(0, depth))
    current = partAt(current, step)
  }
  return problem
}

/** Converts a value to a type constraint, keeping its marks. A value that has the type already is returned itself. */
export const convert = (v: Value, to: Type): Value | Mismatch => {
  if (fits(v, to)) return v
  const result = obstacle(v.type, to) ?? coerceContent(v, to)
  return result instanceof Mismatch ? discreet(result, v) : mark(result, v.marks)
}

/** For encoders, whose callers have checked the value: one that does not convert is a bug. */
export const mustConvert = (v: Value, to: Type): Value => {
  const result = convert(v, to)
  if (result instanceof Mismatch)
    throw new TypeError(`A value does not fit the type to encode it as: ${result.message}`)
  return result
}
