import type { HclFunction } from "@planwright/hcl"
import { isCollectionType, stringType, stringValue, type Type } from "@planwright/values"
import { anything, AS_IT_IS, define } from "./define.ts"

const spelled = (type: Type, indent: string): string => {
  const inner = `${indent}    `
  const enclosed = (open: string, parts: ReadonlyArray<string>, close: string): string =>
    parts.length === 0
      ? open + close
      : `${open}\n${parts.map((part) => `${inner}${part},\n`).join("")}${indent}${close}`
  if (isCollectionType(type)) {
    const { kind, element } = type
    const structural = element.kind === "tuple" || element.kind === "object"
    return structural ? enclosed(`${kind}(`, [spelled(element, inner)], ")") : `${kind}(${spelled(element, indent)})`
  }
  if (type.kind === "tuple") {
    const elements = type.elements.map((element) => spelled(element, inner))
    return enclosed("tuple([", elements, "])")
  }
  if (type.kind !== "object") return type.kind
  const attributes = Array.from(type.attributes, ([name, attribute]) => `${name}: ${spelled(attribute, inner)}`)
  return enclosed("object({", attributes, "})")
}

/** `type` gives a string, which the console prints as it is when the call is the whole expression. */
export const consoleFunctions: ReadonlyMap<string, HclFunction> = new Map([
  [
    "type",
    define({
      parameters: [anything("value", AS_IT_IS)],
      returns: stringType,
      call: ([value]) => stringValue(spelled(value.type, "")),
    }),
  ],
])
