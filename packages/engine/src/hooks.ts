import type { applyPlan } from "@planwright/applying"
import type { AdjustConfig } from "@planwright/eval"
import type { PlanOptions } from "@planwright/planning"

/** All the ways in which extensions reach into a run. */
export interface Hooks {
  /** A saved plan records them, and is refused unless they are the same. */
  readonly names: ReadonlyArray<string>
  readonly adjust?: AdjustConfig | undefined
  readonly wrapPlanGlue?: PlanOptions["wrapGlue"]
  readonly wrapApplyGlue?: Parameters<typeof applyPlan>[2]["wrapGlue"]
}

export const noHooks: Hooks = { names: [] }
