import type { Hooks } from "@planwright/engine/internal"
import type { InstanceAddress, ResourceMode } from "@planwright/model"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"

/** The plugin protocol does not tell a provider which instance a call is for, so the fiber carries it. */
const Subject = Context.Reference<InstanceAddress | undefined>("planwright/testing/Subject", {
  defaultValue: () => undefined,
})

const about = <A>(address: InstanceAddress, work: Effect.Effect<A>): Effect.Effect<A> =>
  Effect.provideService(work, Subject, address)

/** Work on one instance can make calls for others, such as an ephemeral resource that it needs. */
export const subjectOf = (mode: ResourceMode, type: string): Effect.Effect<InstanceAddress | undefined> =>
  Effect.withFiber((fiber) => {
    const address = fiber.getRef(Subject)
    return Effect.succeed(address?.resource.mode === mode && address.resource.type === type ? address : undefined)
  })

export const withSubjects = (hooks: Hooks): Hooks => ({
  ...hooks,
  wrapPlanGlue: (own, oracle) => {
    const glue = hooks.wrapPlanGlue?.(own, oracle) ?? own
    return {
      ...glue,
      planDesiredResourceInstance: (desired) => about(desired.address, glue.planDesiredResourceInstance(desired)),
    }
  },
  wrapApplyGlue: (own, oracle) => {
    const glue = hooks.wrapApplyGlue?.(own, oracle) ?? own
    return {
      applyChange: (change, step) => about(change.address, glue.applyChange(change, step)),
      invokeAction: (invocation) => about(invocation.address, glue.invokeAction(invocation)),
    }
  },
})
