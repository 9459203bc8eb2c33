import type { Json } from "./json.ts"
import { quoteJson } from "./json-stringify.ts"
import { checkStringLength } from "./limits.ts"
import { limitAsMismatch, Mismatch } from "./mismatch.ts"
import { compareStrings } from "./strings.ts"
import type { ObjectType, TupleType, Type } from "./type.ts"
import { boolType, collectionType, dynamicType, isCollectionType, numberType } from "./types.ts"
import { objectType, stringType, tupleType } from "./types.ts"

const written = new WeakMap<Type, string>()

const writeStructure = (type: TupleType | ObjectType): string => {
  let parts = ""
  for (const [key, part] of type.kind === "tuple" ? type.elements.entries() : type.attributes) {
    parts += (parts === "" ? "" : ",") + (typeof key === "string" ? `${quoteJson(key)}:` : "") + typeToJson(part)
    checkStringLength(parts.length)
  }
  if (type.kind === "tuple") return `["tuple",[${parts}]]`
  const optional = type.optional ? `,[${[...type.optional].sort(compareStrings).map(quoteJson).join(",")}]` : ""
  return `["object",{${parts}}${optional}]`
}

/** As in state files and the plugin protocol: `["list","string"]`. */
export const typeToJson = (type: Type): string => {
  if (isCollectionType(type)) return `["${type.kind}",${typeToJson(type.element)}]`
  if (type.kind !== "tuple" && type.kind !== "object") return `"${type.kind}"`
  let text = written.get(type)
  if (text === undefined) written.set(type, (text = writeStructure(type)))
  return text
}

const readObject = (attributes: Map<string, Json>, optional: Json): Type | undefined => {
  const types = new Map<string, Type>()
  for (const [name, json] of attributes) {
    const type = read(json)
    if (type === undefined) return undefined
    types.set(name, type)
  }
  if (optional === null) return objectType(types)
  const isAttribute = (name: Json): name is string => typeof name === "string" && types.has(name)
  return Array.isArray(optional) && optional.every(isAttribute) ? objectType(types, optional) : undefined
}

const read = (json: Json | undefined): Type | undefined => {
  if (json === "string") return stringType
  if (json === "number") return numberType
  if (json === "bool") return boolType
  if (json === "dynamic") return dynamicType
  if (!Array.isArray(json)) return undefined
  const [kind, inner, optional = null] = json
  if (kind === "object") return inner instanceof Map && json.length <= 3 ? readObject(inner, optional) : undefined
  if (json.length !== 2) return undefined
  if (kind === "list" || kind === "set" || kind === "map") {
    const element = read(inner)
    return element && collectionType(kind, element)
  }
  if (kind !== "tuple" || !Array.isArray(inner)) return undefined
  const elements = inner.map(read)
  return elements.every((element) => element !== undefined) ? tupleType(elements) : undefined
}

export const typeFromJson = (json: Json): Type | Mismatch => {
  try {
    return read(json) ?? new Mismatch('a type is required, such as "string" or ["list","number"]')
  } catch (error) {
    return limitAsMismatch(error)
  }
}
