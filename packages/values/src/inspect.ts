import { Num } from "./number.ts"
import { normalize } from "./strings.ts"
import { type MappingValue, SENSITIVE, type SequenceValue, UNKNOWN, type Value } from "./value.ts"

export const isWhollyKnown = (v: Value): boolean => (v.holds & UNKNOWN) === 0

export const isSequence = (v: Value): v is SequenceValue => v.kind === "list" || v.kind === "tuple" || v.kind === "set"

export const isMapping = (v: Value): v is MappingValue => v.kind === "object" || v.kind === "map"

/** Whether the value itself is marked, whatever its parts are. */
export const isSensitive = (v: Value): boolean => (v.marks & SENSITIVE) !== 0

/** An object's attribute or a map's element, without the marks of `v`. */
export const attribute = (v: Value, name: string): Value | undefined =>
  isMapping(v) ? (v.value.get(name) ?? v.value.get(normalize(name))) : undefined

/** The values directly inside `v`. */
export const partsOf = (v: Value): Iterable<Value> => (isSequence(v) ? v.value : isMapping(v) ? v.value.values() : [])

/** Division by zero gives one, and JSON cannot write it. */
export const holdsInfinity = (v: Value): boolean => {
  if (v.kind === "number") return Num.isInfinite(v.value)
  if (isSequence(v) || isMapping(v)) for (const part of v.value.values()) if (holdsInfinity(part)) return true
  return false
}

export const holdsOf = (parts: Iterable<Value>): number => {
  let holds = 0
  for (const part of parts) holds |= part.holds
  return holds
}
