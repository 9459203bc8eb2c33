import { isMapping, Num } from "@planwright/values"
import type { Value } from "@planwright/values"

const primitiveText = (value: Value | undefined): string => {
  if (value?.kind === "string") return value.value
  if (value?.kind === "number") return String(Num.toDouble(value.value))
  return value?.kind === "bool" ? String(value.value) : ""
}

/** Equal for objects that agree on these attributes, and for equal primitives. It keeps set matching linear. */
export const fingerprint = (value: Value, names: ReadonlyArray<string>): string =>
  isMapping(value) ? names.map((name) => primitiveText(value.value.get(name))).join("\0") : primitiveText(value)

export const groupByFingerprint = (
  values: ReadonlyArray<Value>,
  names: ReadonlyArray<string>,
): Map<string, Array<Value>> => {
  const groups = new Map<string, Array<Value>>()
  for (const value of values) {
    const key = fingerprint(value, names)
    const group = groups.get(key)
    if (group) group.push(value)
    else groups.set(key, [value])
  }
  return groups
}
