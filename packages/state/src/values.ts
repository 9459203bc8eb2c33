import { markBySchema } from "@planwright/model"
import type { ProviderAddress, RemoteObject, ResourceSchema } from "@planwright/model"
import {
  JsonNumber,
  markedPaths,
  markPaths,
  Mismatch,
  parseJson,
  SENSITIVE,
  unknownAsNull,
  unmarkDeep,
  valueFromJson,
  valueToJson,
} from "@planwright/values"
import type { Json, Type, Value } from "@planwright/values"
import type { StoredObject } from "./object.ts"

/** Drops the attributes that the type does not have, and makes null those that the JSON lacks. */
const fit = (json: Json, type: Type): Json => {
  if (Array.isArray(json)) {
    return type.kind === "list" || type.kind === "set" ? json.map((item) => fit(item, type.element)) : json
  }
  if (!(json instanceof Map)) return json
  if (type.kind === "map") return new Map(Array.from(json, ([key, item]) => [key, fit(item, type.element)]))
  if (type.kind !== "object") return json
  return new Map(Array.from(type.attributes, ([name, own]) => [name, fit(json.get(name) ?? null, own)]))
}

type Flat = ReadonlyArray<readonly [path: string, text: string]>

/** Groups entries by the first part of their paths, or by the whole of them. Counts (`#`, `%`) are left out. */
const flatMembers = (flat: Flat, whole: boolean): Map<string, Flat> => {
  const members = new Map<string, Array<Flat[number]>>()
  for (const [path, text] of flat) {
    if (path === "#" || path === "%") continue
    const dot = whole ? -1 : path.indexOf(".")
    const name = dot === -1 ? path : path.slice(0, dot)
    if (!members.has(name)) members.set(name, [])
    members.get(name)!.push([path.slice(name.length + 1), text])
  }
  return members
}

/** Before version 0.12 every leaf was a string under a dotted path, such as `ports.0`. */
const unflatten = (flat: Flat | undefined, type: Type): Json => {
  if (!flat || type.kind === "dynamic" || type.kind === "tuple") return null
  if (type.kind === "object") {
    const members = flatMembers(flat, false)
    return new Map(Array.from(type.attributes, ([name, own]) => [name, unflatten(members.get(name), own)]))
  }
  if ("element" in type) {
    const leaves = ["string", "number", "bool"].includes(type.element.kind)
    const members = [...flatMembers(flat, leaves)].map(([key, own]) => [key, unflatten(own, type.element)] as const)
    if (type.kind === "map") return new Map(members)
    return members.sort(([a], [b]) => Number(a) - Number(b)).map(([, item]) => item)
  }
  const text = flat[0]![1]
  if (type.kind === "string") return text
  if (text === "") return null
  return type.kind === "bool" ? text === "true" || text === "1" : new JsonNumber(text)
}

const decode = (raw: StoredObject["attributes"], type: Type): Value | Mismatch => {
  if (typeof raw !== "string") return valueFromJson(unflatten([...raw], type), type)
  const json = parseJson(raw)
  return json instanceof Mismatch ? json : valueFromJson(fit(json, type), type)
}

/** Reads an object without its provider's help. What state or the schema calls sensitive is marked. */
export const storedValue = (object: StoredObject, schema: ResourceSchema): Value | Mismatch => {
  const value = decode(object.attributes, schema.block.type)
  if (value instanceof Mismatch) return value
  return markBySchema(schema.block, markPaths(value, object.sensitivePaths, SENSITIVE))
}

/** Undefined where there is none, or it does not fit the schema. */
export const storedIdentity = (object: StoredObject, schema: ResourceSchema): Value | undefined => {
  const value = object.identity && schema.identity && decode(object.identity.json, schema.identity.block.type)
  return value instanceof Mismatch ? undefined : value
}

/** What state keeps of an object beside the provider's answer. */
export interface ObjectSettings {
  readonly provider: ProviderAddress
  readonly tainted?: boolean | undefined
  readonly dependencies?: ReadonlyArray<string> | undefined
  readonly createBeforeDestroy?: boolean | undefined
  readonly skipDestroy?: boolean | undefined
  readonly extra?: StoredObject["extra"]
}

const encode = (value: Value, type: Type): string => valueToJson(unknownAsNull(unmarkDeep(value)), type)

/** The value's sensitive marks become paths, and what is unknown becomes null. */
export const storeObject = (remote: RemoteObject, schema: ResourceSchema, rest: ObjectSettings): StoredObject => ({
  provider: rest.provider,
  version: schema.version,
  attributes: encode(remote.value, schema.block.type),
  tainted: rest.tainted ?? false,
  sensitivePaths: markedPaths(remote.value, SENSITIVE),
  private: remote.private?.length ? remote.private : undefined,
  identity:
    schema.identity && remote.identity && remote.identity.kind !== "null"
      ? { version: schema.identity.version, json: encode(remote.identity, schema.identity.block.type) }
      : undefined,
  dependencies: rest.dependencies ?? [],
  createBeforeDestroy: rest.createBeforeDestroy ?? false,
  skipDestroy: rest.skipDestroy ?? false,
  extra: rest.extra,
})
