import { mustConvert } from "./convert.ts"
import { Mismatch } from "./mismatch.ts"
import type { Type } from "./type.ts"
import { conformsTo, isCollectionType } from "./types.ts"
import type { Value } from "./value.ts"

/** What encoders start from: the value itself if it conforms to the type, and its conversion otherwise. */
export const conforming = (v: Value, type: Type): Value => (conformsTo(v.type, type) ? v : mustConvert(v, type))

/** The constraint on the part at `key` of a value that conforms to `type`. */
export const constraintAt = (type: Type, key: string | number): Type => {
  if (type.kind === "object") return type.attributes.get(key as string)!
  if (type.kind === "tuple") return type.elements[key as number]!
  return isCollectionType(type) ? type.element : type
}

/** Where any type is allowed, the encoding must say which one the value has. */
export const needsTypeTag = (v: Value, type: Type): boolean => type.kind === "dynamic" && v.type.kind !== "dynamic"

export const unexpectedAttribute = (name: string): Mismatch => new Mismatch("the type has no such attribute", [name])
