import { fromPlain as readPlain, toPlain as wholePlain } from "@planwright/model"
import type { Plain } from "@planwright/model"
import { dynamicValue, formatPath, getPath, mark, Mismatch, numberValue } from "@planwright/values"
import type { Path, PathStep, Type, Value } from "@planwright/values"
import type { AttributePath } from "./api.ts"

export const pathOf = (steps: ReadonlyArray<number | PathStep>): Path =>
  steps.map((step) => (typeof step === "number" ? numberValue(step) : step))

/**
 * A value, or the part of it at `path`, in plain JavaScript. A part of an unknown is unknown, a part of a secret is
 * sensitive, and one that does not exist is null.
 */
export const toPlain = (value: Value, path: AttributePath = []): Plain => {
  let part = value
  for (const step of path) {
    if (part.kind === "unknown") return wholePlain(mark(dynamicValue, part.marks))
    const inner = part.kind === "set" && typeof step === "number" ? part.value[step] : getPath(part, pathOf([step]))
    if (!inner) return null
    part = mark(inner, part.marks)
  }
  return wholePlain(part)
}

/** Without a type, arrays become tuples and objects stay objects. Throws a `TypeError` if the value does not fit. */
export const fromPlain = (plain: unknown, type?: Type): Value => {
  const value = readPlain(plain, type)
  if (!(value instanceof Mismatch)) return value
  throw new TypeError(
    `Unsuitable value${value.path.length > 0 ? ` at ${formatPath(value.path)}` : ""}: ${value.message}`,
  )
}
