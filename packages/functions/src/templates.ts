import {
  CallFailure,
  didYouMean,
  evaluateNested,
  formatRange,
  type HclFunction,
  isIdentifier,
  parseTemplate,
  quoteString,
  references,
  simpleScope,
} from "@planwright/hcl"
import { convert, dynamicType, Mismatch, stringType, type Value } from "@planwright/values"
import type { FunctionContext } from "./context.ts"
import { anything, define, entriesOf, type Family, string, textOf, valueOrFail } from "./define.ts"
import { readText } from "./files.ts"
import { remembering } from "./lazy.ts"
import { hasMappingType } from "./lengths.ts"
import { notMapping } from "./mappings.ts"

const DEEPEST = 1024

export const templateFunctions = (
  context: FunctionContext,
  functionNamed: (name: string) => HclFunction | undefined,
): Family => {
  const parsed = remembering((name) => remembering((text) => parseTemplate({ name, text })))
  let depth = 0
  let tooDeep = false

  /** Once the limit is hit, every template under way fails alike: `try` would otherwise retry at each level. */
  const nested = <T>(action: () => T): T => {
    if (depth === 0) tooDeep = false
    tooDeep ||= depth === DEEPEST
    depth++
    try {
      const result = tooDeep ? undefined : action()
      if (!tooDeep) return result!
    } catch (thrown) {
      if (!(thrown instanceof RangeError && thrown.message.includes("call stack"))) throw thrown
      tooDeep = true
    } finally {
      depth--
    }
    throw new CallFailure(
      `Templates render each other too deeply. The limit is ${DEEPEST} levels, or fewer if complex.`,
    )
  }

  const render = (name: string, text: string, given: Value): Value => {
    const template = valueOrFail(parsed(name)(text.replace(/^\ufeff/, "")))
    if (!hasMappingType(given)) throw notMapping(1)
    const variables = entriesOf(given)
    for (const variable of variables.keys()) {
      if (!isIdentifier(variable)) throw new CallFailure(`${quoteString(variable)} is not a valid variable name.`, 1)
    }
    for (const { root, range } of references(template)) {
      if (variables.has(root)) continue
      const hint = didYouMean(root, variables.keys())
      throw new CallFailure(`The template uses "${root}" at ${formatRange(range)}, but it is not given.${hint}`, 1)
    }
    return valueOrFail(nested(() => evaluateNested(template, simpleScope(variables, functionNamed))))
  }

  return {
    templatefile: define({
      parameters: [string("path"), anything("vars")],
      returns: dynamicType,
      neverNull: false,
      call: ([path, given]) => render(textOf(path), readText(context, textOf(path)), given),
    }),

    templatestring: define({
      parameters: [string("template"), anything("vars")],
      returns: stringType,
      call: ([template, given]) => {
        const result = render("template", textOf(template), given)
        // Terraform insists on a string. OpenTofu lets a lone interpolation give any value.
        const text = result.kind === "null" ? result : convert(result, stringType)
        return text instanceof Mismatch ? result : text
      },
    }),
  }
}
