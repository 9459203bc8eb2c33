import { CallFailure } from "@planwright/hcl"
import {
  hasKnownLength,
  integerValue,
  isSequence,
  mark,
  Num,
  numberType,
  unknownValue,
  type Value,
} from "@planwright/values"
import { anything, define, entriesOf, type Family } from "./define.ts"
import { graphemes } from "./graphemes.ts"

export interface LengthBounds {
  readonly least: number
  readonly most: number
}

/** How many elements a collection, tuple or object can turn out to have. Unknown elements of a set may coincide. */
export const lengthBounds = (value: Value): LengthBounds => {
  if (isSequence(value)) {
    const most = value.value.length
    return { least: hasKnownLength(value) ? most : 1, most }
  }
  if (value.kind !== "unknown") return exactly(entriesOf(value).size)
  if (value.type.kind === "tuple") return exactly(value.type.elements.length)
  if (value.type.kind === "object") return exactly(value.type.attributes.size)
  return { least: value.value?.minLength ?? 0, most: value.value?.maxLength ?? Infinity }
}

const exactly = (length: number): LengthBounds => ({ least: length, most: length })

/** Whether it is certain which elements a sequence has, though they may be unknown themselves. */
export const isCountable = (value: Value): boolean => isSequence(value) && hasKnownLength(value)

export const hasSequenceType = ({ type }: Value): boolean =>
  type.kind === "list" || type.kind === "tuple" || type.kind === "set"

export const hasMappingType = ({ type }: Value): boolean => type.kind === "map" || type.kind === "object"

const atLeast = (least: number): { value: Num; inclusive: boolean } => ({ value: least, inclusive: true })

const lengthOf = (value: Value): Value => {
  if (value.kind === "string") return integerValue(graphemes(value.value).length)
  if (value.type.kind === "dynamic") return unknownValue(numberType)
  if (value.kind === "unknown" && value.type.kind === "string") {
    return unknownValue(numberType, { min: atLeast(graphemes(value.value?.prefix ?? "").length) })
  }
  if (!hasSequenceType(value) && !hasMappingType(value)) {
    throw new CallFailure("A string, a collection, a tuple or an object is required.", 0)
  }
  const { least, most } = lengthBounds(value)
  if (least === most) return integerValue(most)
  const max = { value: most < Infinity ? most : Num.fromBigInt(2n ** 63n - 1n), inclusive: true }
  return unknownValue(numberType, { min: atLeast(least), max })
}

export const lengthFunctions: Family = {
  length: define({
    parameters: [anything("value", { allowUnknown: true, allowDynamic: true, allowMarked: true })],
    returns: numberType,
    call: ([value]) => mark(lengthOf(value), value.marks),
  }),
}
