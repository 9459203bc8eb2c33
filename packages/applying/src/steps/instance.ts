import { error } from "@planwright/diagnostics"
import type { AppliedInstance } from "@planwright/eval"
import { isWhollyKnown, type Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import type { Stage } from "../stage.ts"
import type { Evaluated, StepContext, Subject } from "./context.ts"

/** The step's instance in the configuration, once its preconditions hold. */
export const checkedInstance = (step: StepContext): Stage<AppliedInstance> =>
  Effect.flatMapEager(step.require(step.execution.oracle.instance(step.change.address)), (instance) =>
    Effect.flatMapEager(instance.checkPreconditions(), (found) => Effect.mapEager(step.check(found), () => instance)),
  )

const finalConfig = (step: StepContext, instance: AppliedInstance): Stage<Value> =>
  Effect.flatMapEager(step.require(instance.config()), (config) => {
    if (isWhollyKnown(config)) return Effect.succeed(config)
    const detail = "It uses a value that this plan does not produce, such as one that targeting left out."
    return step.fail(error("Configuration is still not known", detail))
  })

/** The instance and its final configuration. A wrapper may ask too, so under one the first answer is kept. */
export const evaluated = (step: StepContext): Stage<Evaluated> => {
  if (step.evaluated) return step.evaluated
  const evaluating = Effect.suspend(() =>
    Effect.flatMapEager(checkedInstance(step), (instance) =>
      Effect.mapEager(finalConfig(step, instance), (config) => ({ instance, config })),
    ),
  )
  if (!step.execution.isWrapped) return evaluating
  return Effect.flatMap(Effect.cached(Effect.uninterruptible(evaluating)), (once) => (step.evaluated ??= once))
}

/** The last stage of every step. It lets references see the object, and checks its postconditions. */
export const finish = (step: StepContext, { instance, value }: Subject): Stage<void> => {
  step.announceEnd("apply_complete")
  if (!instance) return Effect.void
  step.execution.results.set(step.change.address, value)
  return Effect.flatMapEager(instance.checkPostconditions(value), (found) => step.check(found))
}
