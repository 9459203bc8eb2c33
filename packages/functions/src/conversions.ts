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
} from "@planwright/values"
import { anyList, anything, AS_IT_IS, converted, define, type Family, valueOrFail } from "./define.ts"

const to = (type: Type): StrictFunction =>
  define({
    parameters: [anything("v", AS_IT_IS)],
    returns: type,
    neverNull: false,
    call: ([value]) => {
      const result = converted(value, type, 0)
      // An unknown comes out with just the type that was asked for, even where more is known.
      return value.kind === "unknown" ? mark(unknownValue(type), value.marks) : result
    },
  })

/** Its second argument is a type constraint, which is read and not evaluated. */
const convert: LazyFunction = {
  callLazily: ([given], { args, expandFinal }) => {
    const [, constraint, surplus] = args
    if (!constraint || surplus || expandFinal) throw new CallFailure("A value and a type are required.")
    const { type, defaults } = valueOrFail(parseTypeConstraint(constraint))
    if ("element" in type && asKeyword(constraint)) throw new CallFailure("The type of the elements is required.", 1)
    const value = valueOrFail(given!())
    if (value.kind === "unknown") return mark(unknownValue(type), value.marks)
    const bare = unmarkDeep(value)
    return mark(converted(defaults ? applyDefaults(bare, defaults) : bare, type, 0), deepMarks(value))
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
