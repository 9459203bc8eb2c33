import { checkDepth } from "./limits.ts"
import { canonicalEntries, type Entries, isPlainName, normalize } from "./strings.ts"
import type { CollectionType, ObjectType, TupleType, Type } from "./type.ts"

// `traits` is these two flags, plus `LEVEL` for each level of nesting.
const DYNAMIC = 1
const OPTIONAL = 2
const LEVEL = 4
const FLAGS = LEVEL - 1

const joinTraits = (a: number, b: number): number => Math.max(a, b) | ((a | b) & FLAGS)

const around = (inner: number): number => {
  checkDepth(Math.floor(inner / LEVEL) + 1)
  return inner + LEVEL
}

export const stringType: Type = { kind: "string", traits: 0 }
export const numberType: Type = { kind: "number", traits: 0 }
export const boolType: Type = { kind: "bool", traits: 0 }
export const dynamicType: Type = { kind: "dynamic", traits: DYNAMIC }

const collectionsOf = (kind: CollectionType["kind"]): ((element: Type) => CollectionType) => {
  const create = (element: Type): CollectionType => ({ kind, traits: around(element.traits), element })
  const ofStrings = create(stringType)
  return (element) => (element === stringType ? ofStrings : create(element))
}

export const listType = collectionsOf("list")
export const setType = collectionsOf("set")
export const mapType = collectionsOf("map")

export const collectionType = (kind: CollectionType["kind"], element: Type): CollectionType =>
  kind === "list" ? listType(element) : kind === "set" ? setType(element) : mapType(element)

export const tupleType = (elements: ReadonlyArray<Type>): TupleType => {
  let traits = 0
  for (const element of elements) traits = joinTraits(traits, element.traits)
  return { kind: "tuple", traits: around(traits), elements }
}

/** For attributes that are normalized and in order already. */
export const sortedObjectType = (attributes: ReadonlyMap<string, Type>, optional?: ReadonlySet<string>): ObjectType => {
  let traits = optional === undefined ? 0 : OPTIONAL
  for (const type of attributes.values()) traits = joinTraits(traits, type.traits)
  return { kind: "object", traits: around(traits), attributes, optional }
}

export const objectType = (entries: Entries<Type>, optional?: Iterable<string>): ObjectType => {
  const names = optional && new Set(Array.from(optional, normalize))
  return sortedObjectType(canonicalEntries(entries), names?.size ? names : undefined)
}

export const isCollectionType = (type: Type): type is CollectionType =>
  type.kind === "list" || type.kind === "set" || type.kind === "map"

export const hasDynamic = (type: Type): boolean => (type.traits & DYNAMIC) !== 0

/** Whether no collection is nested in it. */
export const isFlat = (type: Type): boolean => type.traits < 2 * LEVEL

export const mapAttributes = (type: ObjectType, change: (type: Type, name: string) => Type): ObjectType => {
  const attributes = new Map<string, Type>()
  for (const [name, attribute] of type.attributes) attributes.set(name, change(attribute, name))
  return sortedObjectType(attributes)
}

// Remembered, so that all values converted to one constraint share one type.
const stripped = new WeakMap<Type, Type>()

/** The type that values have once they are converted to a constraint. */
export const withoutOptional = <T extends Type>(type: T): T =>
  (type.traits & OPTIONAL) === 0 ? type : (strip(type) as T)

const strip = (type: Type): Type => {
  let result = stripped.get(type)
  if (result !== undefined) return result
  if (type.kind === "object") result = mapAttributes(type, withoutOptional)
  else if (type.kind === "tuple") result = tupleType(type.elements.map(withoutOptional))
  else result = isCollectionType(type) ? collectionType(type.kind, withoutOptional(type.element)) : type
  stripped.set(type, result)
  return result
}

/** Whether two types have the same kind and layout, and each pair of their parts is `related`. */
const partsAre = (related: (a: Type, b: Type) => boolean, a: Type, b: Type): boolean => {
  switch (a.kind) {
    case "list":
    case "set":
    case "map":
      return b.kind === a.kind && related(a.element, b.element)
    case "tuple":
      if (b.kind !== "tuple" || a.elements.length !== b.elements.length) return false
      for (let i = 0; i < a.elements.length; i++) if (!related(a.elements[i]!, b.elements[i]!)) return false
      return true
    case "object":
      if (b.kind !== "object" || a.attributes.size !== b.attributes.size) return false
      for (const name of a.attributes.keys()) {
        const other = b.attributes.get(name)
        if (other === undefined || !related(a.attributes.get(name)!, other)) return false
      }
      return true
    default:
      return a.kind === b.kind
  }
}

const sameOptional = (a: ReadonlySet<string> | undefined, b: ReadonlySet<string> | undefined): boolean =>
  a === b || (a !== undefined && a.size === b?.size && [...a].every((name) => b.has(name)))

export const typesEqual = (a: Type, b: Type): boolean =>
  a === b ||
  (a.traits === b.traits &&
    partsAre(typesEqual, a, b) &&
    (a.kind !== "object" || b.kind !== "object" || sameOptional(a.optional, b.optional)))

/** Whether `type` is `constraint`, but for the places where that is dynamic. */
export const conformsTo = (type: Type, constraint: Type): boolean =>
  type === constraint || constraint.kind === "dynamic" || partsAre(conformsTo, type, constraint)

/** Whether the types can turn out equal once their dynamic parts are decided. */
export const mayBeEqual = (a: Type, b: Type): boolean =>
  a === b || a.kind === "dynamic" || b.kind === "dynamic" || partsAre(mayBeEqual, a, b)

/** For messages: "list of string". */
export const describeType = (type: Type): string => {
  if (isCollectionType(type)) {
    return `${type.kind} of ${type.element.kind === "dynamic" ? "any single type" : describeType(type.element)}`
  }
  return type.kind === "dynamic" ? "any type" : type.kind
}

const formatName = (name: string): string => (isPlainName(name) ? name : JSON.stringify(name))

/** In the syntax of a type constraint. */
export const formatType = (type: Type): string => {
  if (isCollectionType(type)) return `${type.kind}(${formatType(type.element)})`
  if (type.kind === "tuple") return `tuple([${type.elements.map(formatType).join(", ")}])`
  if (type.kind !== "object") return type.kind === "dynamic" ? "any" : type.kind
  const attributes = Array.from(type.attributes, ([name, attribute]) => {
    const text = formatType(attribute)
    return `${formatName(name)} = ${type.optional?.has(name) ? `optional(${text})` : text}`
  })
  return attributes.length === 0 ? "object({})" : `object({ ${attributes.join(", ")} })`
}
