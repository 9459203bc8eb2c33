import { isMapping, isSensitive, isSequence, Num, RawJson, stringifyJson } from "@planwright/values"
import type { Path, Value } from "@planwright/values"

/** The members for which `write` gives something other than `omitted`. */
const members = (entries: ReadonlyMap<string, Value>, write: (value: Value) => string, omitted: string): string => {
  let text = ""
  for (const [key, value] of entries) {
    const json = write(value)
    if (json !== omitted) text += `${text === "" ? "" : ","}${stringifyJson(key)}:${json}`
  }
  return `{${text}}`
}

/** JSON has no infinity, but readers take a number past the range of a double for one. */
const numberJson = (n: Num): string => (Num.isInfinite(n) ? `${Num.sign(n)}e999` : Num.format(n))

/** Leaves out unknown attributes, and has null for an unknown element, so that the others keep their places. */
export const knownJson = (value: Value): string => {
  if (value.kind === "string" || value.kind === "bool") return stringifyJson(value.value)
  if (value.kind === "number") return numberJson(value.value)
  if (isSequence(value)) return `[${value.value.map(knownJson).join(",")}]`
  if (!isMapping(value)) return "null"
  return members(value.value, (member) => (member.kind === "unknown" ? "" : knownJson(member)), "")
}

/** The value's shape, with true where it is unknown. Objects leave out their false members. */
export const unknownMask = (value: Value): string => {
  if (isSequence(value)) return `[${value.value.map(unknownMask).join(",")}]`
  return isMapping(value) ? members(value.value, unknownMask, "false") : String(value.kind === "unknown")
}

const EMPTY_SHAPES = new Map([
  ["list", "[]"],
  ["set", "[]"],
  ["tuple", "[]"],
  ["map", "{}"],
  ["object", "{}"],
])

/** The value's shape, with true where it is sensitive. */
export const sensitiveMask = (value: Value): string => {
  if (isSensitive(value)) return "true"
  if (isSequence(value)) return `[${value.value.map(sensitiveMask).join(",")}]`
  if (isMapping(value)) return members(value.value, sensitiveMask, "false")
  return (value.kind === "unknown" && EMPTY_SHAPES.get(value.type.kind)) || "false"
}

/** A field that is left out when the value is absent or unknown. */
export const knownField = (value: Value | undefined): RawJson | undefined =>
  value === undefined || value.kind === "unknown" ? undefined : new RawJson(knownJson(value))

export const pathJson = (path: Path): Array<string | RawJson> =>
  path.map((step) => (typeof step === "string" ? step : new RawJson(knownJson(step))))
