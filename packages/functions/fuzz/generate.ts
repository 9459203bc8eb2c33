import { quoteString } from "@planwright/hcl"
import { BRANCHES, GAPS, LEAVES, TYPES } from "./grammar.ts"
import { Random } from "./random.ts"
import { textMakers } from "./texts.ts"

/** An endless supply of expressions, mostly well typed. `focus` keeps to the outermost forms that it matches. */
export const generator = (seed: number, focus: RegExp): (() => string) => {
  const random = new Random(seed)
  const texts = textMakers(random)

  const filled = (form: string, depth: number): string =>
    form.replace(/<(\w+)(\*?)>/g, (_, sort: string, many: string) =>
      many ? random.some(3, () => expression(sort, depth)).join(", ") : expression(sort, depth),
    )

  const expression = (sort: string, depth: number): string => {
    if (sort === "type") return random.pick(TYPES)
    const [text, leaves, branches] = [texts[sort], LEAVES[sort], BRANCHES[sort]]
    const gaps = GAPS[text ? "string" : sort === "small" ? "number" : sort]
    if (random.percent(5)) return `sensitive(${expression(sort, depth)})`
    if (random.percent(1)) return random.pick(["null", "local.any", expression("any", -1)])
    if (gaps && random.percent(text ? 2 : 8)) return random.pick(gaps)
    if (text) return quoteString(text())
    if (depth < -2 && sort === "any") return expression("string", depth)
    if (branches && (!leaves || (depth > 0 && random.percent(45)))) return filled(random.pick(branches), depth - 1)
    return filled(random.pick(leaves!), depth - Number(/\[|\{/.test(leaves!.join())))
  }

  const outermost = Object.values(BRANCHES)
    .flat()
    .filter((form) => form.includes("<") && focus.test(form))
  if (outermost.length === 0) throw new Error(`No form of expression matches ${focus}.`)
  return () => filled(random.pick(outermost), random.pick([0, 0, 1, 1, 2]))
}
