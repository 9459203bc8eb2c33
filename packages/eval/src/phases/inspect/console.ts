import { checked, error, hasErrors } from "@planwright/diagnostics"
import type { Checked } from "@planwright/diagnostics"
import { consoleFunctions } from "@planwright/functions"
import type { Expression } from "@planwright/hcl"
import { type ModuleAddress, rootModule } from "@planwright/model"
import { dynamicValue } from "@planwright/values"
import type { Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { PreparedConfig } from "../../environment.ts"
import { linkQuery } from "../../program/query.ts"
import { frameAt } from "../../walk/walk.ts"
import type { Walk } from "../../walk/walk.ts"
import { inspect } from "./phase.ts"
import type { Inspected } from "./phase.ts"

/** Evaluates expressions in one module instance. Resources have their stored values; those not yet created are unknown. */
export interface Console {
  readonly evaluate: (expression: Expression) => Effect.Effect<Checked<Value>>
}

const evaluateIn = Effect.fnUntraced(function* (
  config: PreparedConfig,
  walk: Walk,
  scope: ModuleAddress,
  expression: Expression,
): Effect.fn.Return<Checked<Value>> {
  const reported = walk.diagnostics.length
  const frame = yield* frameAt(walk, scope)
  if (typeof frame === "string") {
    const detail = `The configuration has no ${scope.text}, or its keys are not known yet. A call with "count" or "for_each" needs a key.`
    return checked(dynamicValue, [...walk.diagnostics.slice(reported), error("No such module instance", detail)])
  }
  const linked = linkQuery([expression], { module: frame.module }, config.environment)
  if (hasErrors(linked.diagnostics)) return checked(dynamicValue, linked.diagnostics)
  const query = frame.query(linked.value)
  yield* walk.scheduler.wait([query])
  const { value, diagnostics } = yield* walk.evaluator.expression(expression, query)
  return checked(value, [...linked.diagnostics, ...walk.diagnostics.slice(reported), ...diagnostics])
})

/** Its expressions, one at a time, share a walk. An error in the configuration ends it, so that each use is told of that. */
export const openConsole = (
  config: PreparedConfig,
  objectOf: Inspected["objectOf"],
  scope: ModuleAddress = rootModule,
): Effect.Effect<Console, never, Scope.Scope> =>
  Effect.map(Effect.scope, (lifetime) => {
    let open: { readonly walk: Walk; readonly closing: Scope.Closeable } | undefined
    const opening = Effect.gen(function* () {
      const closing = yield* Scope.fork(lifetime)
      const walk = yield* Scope.provide(
        inspect(config, { impure: true, functions: consoleFunctions, objectOf }),
        closing,
      )
      return (open = { walk, closing })
    })
    const evaluate: Console["evaluate"] = Effect.fnUntraced(function* (expression) {
      if (hasErrors(config.diagnostics)) return checked(dynamicValue, config.diagnostics)
      const { walk, closing } = open ?? (yield* opening)
      const result = yield* evaluateIn(config, walk, scope, expression)
      if (!hasErrors(walk.diagnostics)) return result
      open = undefined
      return yield* Effect.as(Scope.close(closing, Exit.void), result)
    })
    return { evaluate }
  })
