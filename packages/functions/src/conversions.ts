import { asKeyword, CallFailure, type LazyFunction, parseTypeConstraint, type StrictFunction } from "@planwright/hcl"
import {
  applyDefaults,
  boolType,
  deepMarks,
  dynamicType,
  mapType,
  mark,
  numberType,
  setType,
  stringType,
  type Type,
  unknownValue,
  unmarkDeep,
  type Value,
} from "@planwright/values"
import { anyList, anything, AS_IT_IS, converted, define, type Family, valueOrFail } from "./define.ts"

/** An unknown comes out with just the type that was asked for, even where more is known. */
const convertedTo = (type: Type, value: Value): Value => {
  const result = converted(value, type, 0)
  return value.kind === "unknown" ? mark(unknownValue(type), value.marks) : result
}

const to = (type: Type): StrictFunction =>
  define({
    parameters: [anything("v", AS_IT_IS)],
    returns: type,
    neverNull: false,
    call: ([value]) => convertedTo(type, value),
  })

/** Its second argument is a type constraint, which is read and not evaluated. */
const convert: LazyFunction = {
  callLazily: ([given], { args, expandFinal }) => {
    const [, constraint, surplus] = args
    if (!constraint || surplus || expandFinal) throw new CallFailure("A value and a type are required.")
    const { type, defaults } = valueOrFail(parseTypeConstraint(constraint))
    if ("element" in type && asKeyword(constraint)) throw new CallFailure("The type of the elements is required.", 1)
    const value = valueOrFail(given!())
    const bare = unmarkDeep(value)
    return mark(convertedTo(type, defaults ? applyDefaults(bare, defaults) : bare), deepMarks(value))
  },
}

export const conversionFunctions: Family = {
  convert,
  tobool: to(boolType),
  tonumber: to(numberType),
  tostring: to(stringType),
  tolist: to(anyList),
  toset: to(setType(dynamicType)),
  tomap: to(mapType(dynamicType)),
}
