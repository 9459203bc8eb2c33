import type { Call, Expression, Traversal } from "./expression.ts"

const NONE: ReadonlyArray<never> = []

/** In source order. A chain of operators is as deep as it is long, so walk with a stack and not by recursion. */
export const children = (expr: Expression): ReadonlyArray<Expression> => {
  switch (expr.kind) {
    case "literal":
    case "traversal":
    case "splatItem":
    case "invalid":
      return NONE
    case "access":
      return [expr.source]
    case "index":
      return [expr.source, expr.key]
    case "splat":
      return [expr.source, expr.each]
    case "tuple":
      return expr.elements
    case "object":
      return expr.items.flatMap((item) => [item.key, item.value])
    case "call":
      return expr.args
    case "unary":
      return [expr.operand]
    case "binary":
      return [expr.left, expr.right]
    case "conditional":
      return [expr.condition, expr.whenTrue, expr.whenFalse]
    case "for":
      return [expr.collection, expr.key, expr.value, expr.condition].filter((child) => child !== undefined)
    case "template":
      return expr.parts
    case "templateFor":
      return [expr.loop]
    case "parentheses":
      return [expr.inner]
  }
}

interface Uses {
  readonly references: ReadonlyArray<Traversal>
  readonly calls: ReadonlyArray<Call>
  readonly skipsParts: boolean
}

/** The second argument of `convert` is a type: its keywords are not names, nor its constructors calls. */
const takesType = (expr: Expression): boolean =>
  expr.kind === "call" && (expr.name === "convert" || expr.name === "core::convert")

const maySkip = (expr: Expression): boolean =>
  expr.kind === "splat" ||
  (expr.kind === "binary" && (expr.operator === "&&" || expr.operator === "||")) ||
  (expr.kind === "conditional" && (expr.whenTrue.kind !== "literal" || expr.whenFalse.kind !== "literal"))

const findUses = (root: Expression): Uses => {
  const references: Array<Traversal> = []
  const calls: Array<Call> = []
  let skipsParts = false
  const pending = [root]
  // The names that loops bind around each pending expression.
  const bound: Array<ReadonlyArray<string | undefined>> = [NONE]
  for (let expr = pending.pop(); expr !== undefined; expr = pending.pop()) {
    const outer = bound.pop()!
    if (expr.kind === "traversal" && !outer.includes(expr.root)) references.push(expr)
    else if (expr.kind === "call") calls.push(expr)
    else skipsParts ||= maySkip(expr)
    const inner = expr.kind === "for" ? [...outer, expr.keyName, expr.valueName] : outer
    const below = takesType(expr) ? children(expr).slice(0, 1) : children(expr)
    for (let i = below.length - 1; i >= 0; i--) {
      if (below[i]!.kind === "literal") continue
      pending.push(below[i]!)
      // A loop's first child is its collection, which cannot see the loop's names.
      bound.push(i === 0 ? outer : inner)
    }
  }
  return { references, calls, skipsParts }
}

const known = new WeakMap<Expression, Uses>()

const usesOf = (expr: Expression): Uses => {
  let uses = known.get(expr)
  if (uses === undefined) known.set(expr, (uses = findUses(expr)))
  return uses
}

/** The names that an expression needs from its scope, in source order, repeats included. */
export const references = (expr: Expression): ReadonlyArray<Traversal> =>
  expr.kind === "literal" ? NONE : expr.kind === "traversal" ? [expr] : usesOf(expr).references

/**
 * Whether values can hide a mistake in it that their types would show: a conditional or a logical operator forgives
 * the side that does not count, and a splat never reaches the steps after an empty source.
 */
export const skipsParts = (expr: Expression): boolean =>
  expr.kind !== "literal" && expr.kind !== "traversal" && usesOf(expr).skipsParts

export const calls = (expr: Expression): ReadonlyArray<Call> =>
  expr.kind === "literal" || expr.kind === "traversal" ? NONE : usesOf(expr).calls
