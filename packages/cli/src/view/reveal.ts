// For -show-sensitive.
import type { Plan, ResourceChange } from "@planwright/plan"
import { unmarkDeep } from "@planwright/values"
import type { Value } from "@planwright/values"

export const revealOutputs = (outputs: ReadonlyMap<string, Value>): ReadonlyMap<string, Value> =>
  new Map(Array.from(outputs, ([name, value]) => [name, unmarkDeep(value)]))

const reveal = <T extends Pick<ResourceChange, "before" | "after">>(change: T): T => ({
  ...change,
  before: unmarkDeep(change.before),
  after: unmarkDeep(change.after),
})

export const revealPlan = (plan: Plan): Plan => ({
  ...plan,
  changes: plan.changes.map(reveal),
  drift: plan.drift.map(reveal),
  outputs: plan.outputs.map(reveal),
})
