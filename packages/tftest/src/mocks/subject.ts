import type { InstanceAddress } from "@planwright/model"
import type { ApplyOptions } from "@planwright/applying"
import type { PlanOptions } from "@planwright/planning"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"

/** The instance that a provider is being called for. The protocol does not tell, and overrides go by address. */
export const Subject: Context.Reference<InstanceAddress | undefined> = Context.Reference<InstanceAddress | undefined>(
  "planwright/tftest/Subject",
  { defaultValue: () => undefined },
)

export const namingPlanGlue: NonNullable<PlanOptions["wrapGlue"]> = (glue) => ({
  ...glue,
  planDesiredResourceInstance: (desired) =>
    Effect.provideService(glue.planDesiredResourceInstance(desired), Subject, desired.address),
})

export const namingApplyGlue: NonNullable<ApplyOptions["wrapGlue"]> = (glue) => ({
  ...glue,
  applyChange: (change, step) => Effect.provideService(glue.applyChange(change, step), Subject, change.address),
})
