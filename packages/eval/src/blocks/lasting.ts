import { isWhollyKnown } from "@planwright/values"
import type { Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import type { LocalNode, OutputNode, VariableNode } from "../program/node.ts"
import type { Rule, RuleContext, Rules } from "../walk/context.ts"
import { COMMON_RULES } from "../walk/rules.ts"

/**
 * The values of variables, locals and outputs, by address. One walk records them and a later one replays them, so that
 * both see the same results of `uuid()` and `timestamp()`.
 */
export interface LastingValues {
  readonly use: "record" | "replay"
  readonly values: Map<string, Value>
}

export const withLastingValues = <Context extends RuleContext>(
  rules: Partial<Rules<Context>>,
  { use, values }: LastingValues,
): Partial<Rules<Context>> => {
  const lasting =
    <N extends VariableNode | LocalNode | OutputNode>(
      rule: (...given: Parameters<Rule<N, Context>>) => Effect.Effect<Value>,
    ): typeof rule =>
    (context, cell) => {
      const earlier = use === "replay" ? values.get(cell.address) : undefined
      if (earlier) return Effect.succeed(earlier)
      return Effect.mapEager(rule(context, cell), (value) => {
        if (use === "record" && isWhollyKnown(value)) values.set(cell.address, value)
        return value
      })
    }
  return {
    ...rules,
    variable: lasting<VariableNode>(rules.variable ?? COMMON_RULES.variable),
    local: lasting<LocalNode>(rules.local ?? COMMON_RULES.local),
    output: lasting<OutputNode>(rules.output ?? COMMON_RULES.output),
  }
}
