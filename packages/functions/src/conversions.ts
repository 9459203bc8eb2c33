import type { StrictFunction } from "@planwright/hcl"
import { boolType, dynamicType, mapType, numberType, setType, stringType, type Type } from "@planwright/values"
import { anyList, anything, AS_IT_IS, converted, define, type Family } from "./define.ts"

const to = (type: Type): StrictFunction =>
  define({
    parameters: [anything("v", { ...AS_IT_IS, allowUnknown: false })],
    returns: type,
    neverNull: false,
    call: ([value]) => converted(value, type, 0),
  })

export const conversionFunctions: Family = {
  tobool: to(boolType),
  tonumber: to(numberType),
  tostring: to(stringType),
  tolist: to(anyList),
  toset: to(setType(dynamicType)),
  tomap: to(mapType(dynamicType)),
}
