import { unlikeElements } from "./assemble.ts"
import { Mismatch } from "./mismatch.ts"
import { numberValue, stringValue } from "./primitives.ts"
import type { CollectionType, ObjectType, TupleType, Type } from "./type.ts"
import { typeToJson } from "./type-json.ts"
import { collectionType, describeType, dynamicType, isCollectionType } from "./types.ts"
import { mapAttributes, tupleType, typesEqual } from "./types.ts"

// Unification and convertibility depend on each other: a common type is one that all the types convert to, and a tuple
// converts to `list(any)` if its elements have a common type.

type Structure = TupleType | ObjectType

const isStructure = (type: Type): type is Structure => type.kind === "tuple" || type.kind === "object"

const familyOf = ({ kind }: Type): string => {
  if (kind === "list" || kind === "set" || kind === "tuple") return "sequence"
  if (kind === "map" || kind === "object") return "mapping"
  return kind === "dynamic" ? kind : "primitive"
}

export const partTypes = (type: Structure): ReadonlyArray<Type> =>
  type.kind === "tuple" ? type.elements : [...type.attributes.values()]

const withArticle = (type: Type): string => `${type.kind === "object" ? "an" : "a"} ${describeType(type)}`

export const required = (type: Type, found?: string): Mismatch =>
  new Mismatch(`${withArticle(type)} is required${found === undefined ? "" : `, not ${found}`}`)

const wrongKind = (from: Type, to: Type): Mismatch => required(to, withArticle(from))

export const wrongLength = (type: TupleType, found: number): Mismatch => {
  const { length } = type.elements
  return new Mismatch(`a tuple of ${length} ${length === 1 ? "element" : "elements"} is required, not of ${found}`)
}

export const missingAttributes = (to: ObjectType, present: ReadonlyMap<string, unknown>): Mismatch | undefined => {
  const names: Array<string> = []
  for (const name of to.attributes.keys()) {
    if (!present.has(name) && !to.optional?.has(name)) names.push(JSON.stringify(name))
  }
  const last = names.pop()
  if (last === undefined) return undefined
  if (names.length === 0) return new Mismatch(`attribute ${last} is required`)
  return new Mismatch(`attributes ${names.join(", ")} and ${last} are required`)
}

/** What each part of a tuple or an object must become, for the whole to become the collection `to`. */
export const elementTarget = (from: Structure, to: CollectionType): Type | undefined => {
  if (to.element.kind !== "dynamic") return to.element
  const parts = partTypes(from)
  if (parts.length === 0) return dynamicType
  const common = unify(parts)
  // A list or a set is left without an element type only if no element has one.
  const isOpen = from.kind === "tuple" && common?.kind === "dynamic"
  return isOpen && parts.some((part) => part.kind !== "dynamic") ? undefined : common
}

const collectionObstacle = (from: Type, to: CollectionType): Mismatch | undefined => {
  if (isCollectionType(from)) return obstacle(from.element, to.element) && wrongKind(from, to)
  if (!isStructure(from)) return wrongKind(from, to)
  const element = elementTarget(from, to)
  if (element === undefined) return unlikeElements(to)
  for (const [key, part] of from.kind === "tuple" ? from.elements.entries() : from.attributes) {
    const problem = obstacle(part, element)
    if (problem) return problem.under(typeof key === "string" ? stringValue(key) : numberValue(key))
  }
  return undefined
}

const tupleObstacle = (from: Type, to: TupleType): Mismatch | undefined => {
  if (from.kind !== "tuple") return wrongKind(from, to)
  if (from.elements.length !== to.elements.length) return wrongLength(to, from.elements.length)
  for (const [i, part] of from.elements.entries()) {
    const problem = obstacle(part, to.elements[i]!)
    if (problem) return problem.under(numberValue(i))
  }
  return undefined
}

const objectObstacle = (from: Type, to: ObjectType): Mismatch | undefined => {
  const missing = from.kind === "object" ? missingAttributes(to, from.attributes) : undefined
  if (missing) return missing
  for (const [name, wanted] of to.attributes) {
    // A map may well lack the key of an optional attribute, so there only the value can tell.
    const fromMap = from.kind === "map" && !to.optional?.has(name) ? from.element : undefined
    const part = from.kind === "object" ? from.attributes.get(name) : fromMap
    const problem = part && obstacle(part, wanted)
    if (problem) return problem.under(name)
  }
  return undefined
}

/** Why no value of one type converts to the other; undefined if some do. */
export const obstacle = (from: Type, to: Type): Mismatch | undefined => {
  if (from === to || from.kind === "dynamic" || to.kind === "dynamic") return undefined
  if (familyOf(from) !== familyOf(to)) return wrongKind(from, to)
  if (to.kind === "tuple") return tupleObstacle(from, to)
  if (to.kind === "object") return objectObstacle(from, to)
  if (isCollectionType(to)) return collectionObstacle(from, to)
  return from.kind === to.kind || from.kind === "string" || to.kind === "string" ? undefined : wrongKind(from, to)
}

/** Whether values of one type can convert to the other. Some still may not, such as "x" to a number. */
export const convertible = (from: Type, to: Type): boolean => obstacle(from, to) === undefined

const ifAllConvert = (types: ReadonlyArray<Type>, to: Type | undefined): Type | undefined =>
  to && types.every((type) => convertible(type, to)) ? to : undefined

const collectionOf = (kind: CollectionType["kind"], elements: ReadonlyArray<Type>): Type | undefined => {
  const element = unify(elements)
  return element && collectionType(kind, element)
}

/** Tuples as one list, or objects as one map. */
const flatten = (types: ReadonlyArray<Structure>): Type | undefined =>
  ifAllConvert(types, collectionOf(types[0]?.kind === "tuple" ? "list" : "map", types.flatMap(partTypes)))

const sameLayout = (a: Type, b: Type): boolean => {
  if (a.kind === "tuple") return b.kind === "tuple" && a.elements.length === b.elements.length
  if (a.kind !== "object" || b.kind !== "object" || a.attributes.size !== b.attributes.size) return false
  for (const name of a.attributes.keys()) if (!b.attributes.has(name)) return false
  return true
}

/** For tuples only, or objects only. */
const unifyStructures = (types: ReadonlyArray<Structure>): Type | undefined => {
  const first = types[0]!
  if (!types.every((type) => sameLayout(first, type))) return flatten(types)
  const rows = types.map(partTypes)
  const parts: Array<Type> = []
  for (let i = 0; i < rows[0]!.length; i++) {
    const part = unify(rows.map((row) => row[i]!))
    if (part === undefined) return undefined
    parts.push(part)
  }
  let next = 0
  const common = first.kind === "tuple" ? tupleType(parts) : mapAttributes(first, () => parts[next++]!)
  return ifAllConvert(types, common) ?? flatten(types)
}

const GENERALITY = { string: 3, list: 3, map: 3, tuple: 2, object: 2, number: 1, bool: 1, set: 1, dynamic: 0 }

/** Positive if `a` is the better common type, negative if `b` is, and zero if neither. */
const preference = (a: Type, b: Type): number => {
  if (a.kind !== b.kind) {
    const related = familyOf(a) === familyOf(b) || a.kind === "dynamic" || b.kind === "dynamic"
    return related ? GENERALITY[a.kind] - GENERALITY[b.kind] : 0
  }
  if (isCollectionType(a) && isCollectionType(b)) return preference(a.element, b.element)
  if (!isStructure(a) || !isStructure(b) || !sameLayout(a, b)) return 0
  const others = partTypes(b)
  const votes = partTypes(a).map((part, i) => preference(part, others[i]!))
  return Number(votes.some((vote) => vote > 0)) - Number(votes.some((vote) => vote < 0))
}

/** The best of the types themselves to which all the others convert. */
const choose = (types: ReadonlyArray<Type>): Type | undefined => {
  const distinct = [...new Map(types.map((type) => [typeToJson(type), type])).values()]
  // Collections come first because they rule out every tuple at once.
  const hardestFirst = [...distinct.filter(isCollectionType), ...distinct.filter((type) => !isCollectionType(type))]
  const viable = distinct.filter((type) => ifAllConvert(hardestFirst, type))
  return viable.find((type) => !viable.some((other) => preference(other, type) > 0)) ?? viable[0]
}

/** The one type that values of all these types can be converted to, as for the two results of a conditional. */
export const unify = (given: ReadonlyArray<Type>): Type | undefined => {
  const first = given[0]
  if (first === undefined || given.every((type) => typesEqual(type, first))) return first
  const types = [...new Set(given)]
  const kinds = new Set(types.map((type) => type.kind))
  const hasUntyped = kinds.delete("dynamic")
  const structures = types.filter(isStructure)
  const collections = types.filter(isCollectionType)
  if (kinds.size === 1 && structures.length + collections.length > 0) {
    if (hasUntyped) return dynamicType
    if (structures.length > 0) return unifyStructures(structures)
    const elements = collections.map((type) => type.element)
    return ifAllConvert(types, collectionOf(collections[0]!.kind, elements))
  }
  const pairs = (kinds.has("list") && kinds.has("tuple")) || (kinds.has("map") && kinds.has("object"))
  const flat = kinds.size === 2 && pairs && !hasUntyped ? flatten(structures) : undefined
  const common = flat && unify([...collections, flat])
  if (common) return common
  return kinds.has("tuple") && kinds.has("object") ? undefined : choose(types)
}
