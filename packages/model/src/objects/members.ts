import {
  isMapping,
  isSequence,
  listValue,
  mapValue,
  mark,
  nullValue,
  numberValue,
  objectValue,
  setValue,
  sortedObjectValue,
  stringValue,
  tupleValue,
  unknownValue,
} from "@planwright/values"
import type { Path, PathStep, Type, Value } from "@planwright/values"
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "../schema.ts"

export type Nested = Pick<NestedBlockSchema, "nesting" | "block">

/** An attribute or a nested block. Most rules treat the objects of both alike. */
export interface Member {
  readonly name: string
  readonly type: Type
  /** Absent for a block. */
  readonly attribute: AttributeSchema | undefined
  readonly nested: Nested | undefined
}

/** Works a fact out once for each schema. */
export const perSchema = <T>(compute: (block: BlockSchema) => T): ((block: BlockSchema) => T) => {
  const known = new WeakMap<BlockSchema, T>()
  return (block) => {
    let fact = known.get(block)
    if (fact === undefined) known.set(block, (fact = compute(block)))
    return fact
  }
}

/** In the order of the attributes of the block's values. */
export const members: (block: BlockSchema) => ReadonlyArray<Member> = perSchema((block) =>
  Array.from(block.type.attributes, ([name, type]) => {
    const attribute = block.attributes.get(name)
    return { name, type, attribute, nested: attribute ? attribute.nested : block.blocks.get(name) }
  }),
)

type Selection = (block: BlockSchema) => ReadonlyArray<Member>

/** The members that are such an attribute, or hold one at any depth. */
export const membersHolding = (test: (attribute: AttributeSchema) => boolean | undefined): Selection => {
  const select: Selection = perSchema((block) =>
    members(block).filter(
      ({ attribute, nested }) => (attribute && test(attribute)) || (nested && select(nested.block).length > 0),
    ),
  )
  return select
}

export const isSingle = ({ nesting }: Nested): boolean => nesting === "single" || nesting === "group"

/** A member of a null object is null, and one of an unknown object is unknown. */
export const memberOf = (object: Value, { name, type }: Member): Value => {
  if (object.kind === "unknown") return unknownValue(type)
  return (isMapping(object) ? object.value.get(name) : undefined) ?? nullValue(type)
}

const markedLike = (value: Value, original: Value): Value => (original.marks ? mark(value, original.marks) : value)

/** The same kind of mapping, with other entries. */
export const withEntries = (mapping: Value, entries: ReadonlyMap<string, Value>): Value => {
  if (mapping.type.kind !== "map") return markedLike(objectValue(entries), mapping)
  const element = entries.values().next().value?.type ?? mapping.type.element
  return markedLike(mapValue(element, entries), mapping)
}

/** The same kind of sequence, with other elements. */
export const withItems = (sequence: Value, items: ReadonlyArray<Value>): Value => {
  if (sequence.kind !== "list" && sequence.kind !== "set") return markedLike(tupleValue(items), sequence)
  const build = sequence.kind === "list" ? listValue : setValue
  return markedLike(build(items[0]?.type ?? sequence.type.element, items), sequence)
}

/** Changes some members of an object. It stays the same value when none of them changes. */
export const mapMembers = (
  object: Value,
  chosen: ReadonlyArray<Member>,
  change: (value: Value, member: Member) => Value,
): Value => {
  if (!isMapping(object)) return object
  let entries: Map<string, Value> | undefined
  for (const member of chosen) {
    const before = object.value.get(member.name)
    if (before === undefined) continue
    const after = change(before, member)
    if (after !== before) (entries ??= new Map(object.value)).set(member.name, after)
  }
  if (!entries) return object
  return object.kind === "object" ? markedLike(sortedObjectValue(entries), object) : withEntries(object, entries)
}

/** Changes each object of a nested block or attribute. It stays the same value when none of them changes. */
export const mapObjects = (
  nested: Nested,
  value: Value,
  change: (object: Value, key: string | number | undefined) => Value,
): Value => {
  if (isSingle(nested)) return change(value, undefined)
  if (isSequence(value)) {
    const items = value.value.map(change)
    return items.every((item, i) => item === value.value[i]) ? value : withItems(value, items)
  }
  if (!isMapping(value)) return value
  let entries: Map<string, Value> | undefined
  for (const [key, before] of value.value) {
    const after = change(before, key)
    if (after !== before) (entries ??= new Map(value.value)).set(key, after)
  }
  return entries ? withEntries(value, entries) : value
}

/** Gives a function that changes every such attribute of an object, at any depth, but not within one that it changed. */
export const mapAttributes = (
  test: (attribute: AttributeSchema) => boolean | undefined,
  change: (value: Value, attribute: AttributeSchema) => Value,
): ((block: BlockSchema, object: Value) => Value) => {
  const select = membersHolding(test)
  const visit = (block: BlockSchema, object: Value): Value =>
    mapMembers(object, select(block), (held, { attribute, nested }) => {
      const changed = attribute && test(attribute) ? change(held, attribute) : held
      return nested && changed === held ? mapObjects(nested, held, (inner) => visit(nested.block, inner)) : changed
    })
  return visit
}

export const keyStep = (key: string | number): PathStep =>
  typeof key === "number" ? numberValue(key) : stringValue(key)

/** Each object of a nested block or attribute, with its path. */
export const objectsOf = (nested: Nested, value: Value, path: Path): ReadonlyArray<readonly [Value, Path]> => {
  if (isSingle(nested)) return [[value, path]]
  if (isSequence(value))
    return value.value.map((item, i) => [item, [...path, value.kind === "set" ? item : keyStep(i)]])
  return isMapping(value) ? Array.from(value.value, ([key, item]) => [item, [...path, keyStep(key)]]) : []
}

/** The element of a collection under a position or a key. */
export const elementOf = (collection: Value, key: string | number): Value | undefined => {
  if (typeof key === "number") return isSequence(collection) ? collection.value[key] : undefined
  return isMapping(collection) ? collection.value.get(key) : undefined
}
