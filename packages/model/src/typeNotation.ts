import { Mismatch, parseJson, typeFromJson, typeToJson } from "@planwright/values"
import type { Type } from "@planwright/values"

/** A type as state files and `providers schema -json` write it: `"string"`, `["list", "number"]`. */
export type TypeNotation =
  | "string"
  | "number"
  | "bool"
  | "dynamic"
  | readonly ["list" | "set" | "map", TypeNotation]
  | readonly ["tuple", ReadonlyArray<TypeNotation>]
  | readonly ["object", { readonly [name: string]: TypeNotation }]

export const typeToNotation = (type: Type): TypeNotation => JSON.parse(typeToJson(type)) as TypeNotation

/** Throws a `TypeError`: a wrong type is a mistake in a program, not in a configuration. */
export const typeFromText = (text: string): Type => {
  const json = parseJson(text)
  const type = json instanceof Mismatch ? json : typeFromJson(json)
  if (type instanceof Mismatch) throw new TypeError(`${text} is not a type: ${type.message}`)
  return type
}

export const typeFromNotation = (notation: TypeNotation): Type => typeFromText(JSON.stringify(notation ?? null))
