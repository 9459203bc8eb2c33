import type { StrictFunction } from "@planwright/hcl"
import {
  boolType,
  boolValue,
  EPHEMERAL,
  isSensitive,
  mark,
  nullValue,
  SENSITIVE,
  transform,
  unknownValue,
  unmark,
  type Value,
} from "@planwright/values"
import { anything, AS_IT_IS, define, type Family } from "./define.ts"

const remarking = (change: (value: Value) => Value): StrictFunction =>
  define({
    parameters: [anything("value", AS_IT_IS)],
    returns: ([value]) => value.type,
    neverNull: false,
    call: ([value]) => change(value),
  })

const nullIfEphemeral = (value: Value): Value => {
  if (!(value.marks & EPHEMERAL)) return value
  return mark(value.kind === "unknown" ? unknownValue(value.type) : nullValue(value.type), value.marks & ~EPHEMERAL)
}

export const secretFunctions: Family = {
  sensitive: remarking((value) => mark(value, SENSITIVE)),
  nonsensitive: remarking((value) => mark(unmark(value), value.marks & ~SENSITIVE)),
  ephemeralasnull: remarking((value) => (value.holds & EPHEMERAL ? transform(value, nullIfEphemeral) : value)),
  issensitive: define({
    parameters: [anything("value", AS_IT_IS)],
    returns: boolType,
    neverNull: false,
    // An unknown value may yet turn out sensitive.
    call: ([value]) =>
      isSensitive(value) || value.kind !== "unknown" ? boolValue(isSensitive(value)) : unknownValue(boolType),
  }),
}
