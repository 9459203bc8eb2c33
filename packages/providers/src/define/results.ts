import { emptyValue, fromPlain, isSingle, keyStep, memberOf, members, toPlain, Unknown } from "@planwright/model"
import type { BlockSchema, Member, Nested, Plain, RawObject } from "@planwright/model"
import {
  attribute,
  formatPath,
  impliedValue,
  listValue,
  mapValue,
  Mismatch,
  nullValue,
  objectValue,
  parseJson,
  setValue,
  unknownValue,
  unmarkDeep,
  valueFromJson,
  valueToJson,
} from "@planwright/values"
import type { Json, PathStep, Type, Value } from "@planwright/values"

/** Told of each part of a result that does not fit. The rest is kept, because it may name a real object. */
export type Complain = (mismatch: Mismatch) => void

export const describeMismatch = ({ path, message }: Mismatch): string =>
  path.length > 0 ? `at ${formatPath(path)}, ${message}` : message

const under =
  (step: PathStep, complain: Complain): Complain =>
  (mismatch) =>
    complain(mismatch.under(step))

export const readValue = (plain: unknown, type: Type, complain: Complain): Value => {
  const value = fromPlain(plain, type)
  if (!(value instanceof Mismatch)) return unmarkDeep(value)
  complain(value)
  return nullValue(type)
}

const isRecord = (plain: unknown): plain is Readonly<Record<string, unknown>> =>
  typeof plain === "object" && plain !== null && !Array.isArray(plain)

const readNested = (nested: Nested, type: Type, plain: unknown, complain: Complain): Value => {
  const { block, nesting } = nested
  const object = (item: unknown, report: Complain): Value => {
    if (item === null) return nullValue(block.type)
    return item instanceof Unknown ? unknownValue(block.type) : readObject(block, emptyValue(block), item, report)
  }
  if (isSingle(nested)) return object(plain, complain)
  if (nesting === "map" && isRecord(plain)) {
    const entries = Object.entries(plain)
    return mapValue(
      block.type,
      entries.map(([key, item]) => [key, object(item, under(keyStep(key), complain))]),
    )
  }
  if (nesting !== "map" && Array.isArray(plain)) {
    const items = plain.map((item, i) => object(item, under(keyStep(i), complain)))
    return (nesting === "set" ? setValue : listValue)(block.type, items)
  }
  complain(new Mismatch(`${nesting === "map" ? "an object" : "an array"} is required`))
  return nullValue(type)
}

export const readAttribute = ({ name, type, nested }: Member, plain: unknown, complain: Complain): Value =>
  nested && plain !== null && !(plain instanceof Unknown)
    ? readNested(nested, type, plain, under(name, complain))
    : readValue(plain, type, under(name, complain))

/** `base`, with the attributes that a handler's result gives. */
export const readObject = (block: BlockSchema, base: Value, plain: unknown, complain: Complain): Value => {
  if (plain === undefined) return base
  if (!isRecord(plain)) {
    complain(new Mismatch("an object is required"))
    return base
  }
  for (const name of Object.keys(plain)) {
    if (!block.type.attributes.has(name)) complain(new Mismatch("the schema has no such attribute", [name]))
  }
  return objectValue(
    members(block).map((member) => {
      const given = Object.hasOwn(plain, member.name) ? plain[member.name] : undefined
      const value = given === undefined ? memberOf(base, member) : readAttribute(member, given, complain)
      return [
        member.name,
        value.kind === "null" && !member.attribute ? attribute(emptyValue(block), member.name)! : value,
      ]
    }),
  )
}

/** What a handler is given. */
export const plainObject = (block: BlockSchema, value: Value): Plain => toPlain(value, block.type)

const storedJson = (attributes: RawObject["attributes"]): Json => {
  const json = typeof attributes === "string" ? parseJson(attributes) : new Map(attributes)
  if (json instanceof Map) return json
  throw new Error("The stored object is not a JSON object")
}

export const plainStored = (attributes: RawObject["attributes"]): Plain => toPlain(impliedValue(storedJson(attributes)))

/** Attributes that the schema has lost since are dropped, and blocks that it has gained are empty. */
const fitJson = (block: BlockSchema, json: Json): Json => {
  if (!(json instanceof Map)) return json
  const fit = ({ attribute: isAttribute, nested }: Member, held: Json): Json => {
    if (!nested) return held
    if (isSingle(nested)) return fitJson(nested.block, held)
    if (held === null && !isAttribute) return nested.nesting === "map" ? new Map() : []
    if (Array.isArray(held)) return held.map((item) => fitJson(nested.block, item))
    return held instanceof Map ? new Map(Array.from(held, ([key, item]) => [key, fitJson(nested.block, item)])) : held
  }
  return new Map(members(block).map((member) => [member.name, fit(member, json.get(member.name) ?? null)]))
}

export const readStored = (block: BlockSchema, attributes: RawObject["attributes"]): Value => {
  const value = valueFromJson(fitJson(block, storedJson(attributes)), block.type)
  if (value instanceof Mismatch)
    throw new Error("The stored object does not fit the schema", { cause: describeMismatch(value) })
  return value
}

/** Reads what an `upgrade` handler returned, which is in the form that state files have. */
export const readUpgraded = (block: BlockSchema, plain: unknown): Value => {
  const value = fromPlain(plain)
  if (value instanceof Mismatch)
    throw new Error("The upgraded object cannot be stored", { cause: describeMismatch(value) })
  return readStored(block, valueToJson(value, value.type))
}
