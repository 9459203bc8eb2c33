import { listValue, mapValue, objectValue, setValue, tupleValue } from "./collections.ts"
import { harmonize, harmonizeEntries } from "./convert.ts"
import { isMapping, isSequence } from "./inspect.ts"
import { mark } from "./marks.ts"
import { dynamicType } from "./types.ts"
import { unknownValue } from "./unknown.ts"
import type { MappingValue, SequenceValue, Value } from "./value.ts"

/** The defaults of the `optional()` attributes in a type constraint. */
export interface TypeDefaults {
  readonly values: ReadonlyMap<string, Value>
  /** By attribute name or tuple index; under "" for all the elements of a collection. */
  readonly children: ReadonlyMap<string, TypeDefaults>
}

const applyToPart = (part: Value, key: string, { children }: TypeDefaults): Value => {
  const defaults = children.get("") ?? children.get(key)
  return defaults === undefined ? part : applyDefaults(part, defaults)
}

// Elements may come to differ in type. A tuple or an object then holds them until the conversion that follows.

const applyToSequence = (v: SequenceValue, defaults: TypeDefaults): Value => {
  if (v.value.length === 0) return v
  const items = v.value.map((item, i) => applyToPart(item, String(i), defaults))
  const alike = v.kind === "tuple" ? undefined : harmonize(items)
  return alike ? (v.kind === "set" ? setValue : listValue)(dynamicType, alike) : tupleValue(items)
}

const applyToMapping = (v: MappingValue, defaults: TypeDefaults): Value => {
  const entries = new Map<string, Value>()
  for (const [key, item] of v.value) entries.set(key, applyToPart(item, key, defaults))
  for (const [name, fallback] of defaults.values) {
    const given = entries.get(name)
    if (given === undefined || given.kind === "null") entries.set(name, applyToPart(fallback, name, defaults))
    else if (given.kind === "unknown" && fallback.kind !== "null") {
      entries.set(name, mark(unknownValue(given.type, { ...given.value, notNull: true }), given.marks))
    }
  }
  if (entries.size === 0) return v
  const alike = v.kind === "map" ? harmonizeEntries(entries) : undefined
  return alike ? mapValue(dynamicType, alike) : objectValue(entries)
}

/** Fills in absent and null attributes. The result has yet to be converted to the constraint. */
export const applyDefaults = (v: Value, defaults: TypeDefaults): Value => {
  if (defaults.values.size === 0 && defaults.children.size === 0) return v
  if (isSequence(v)) return mark(applyToSequence(v, defaults), v.marks)
  return isMapping(v) ? mark(applyToMapping(v, defaults), v.marks) : v
}
