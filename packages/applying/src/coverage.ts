import type { driveApplying } from "@planwright/eval"
import { parseSelector, selector } from "@planwright/model"
import type { Selector } from "@planwright/model"
import type { Plan } from "@planwright/plan"

type Coverage = Pick<Parameters<typeof driveApplying>[1], "targeting" | "covered" | "thorough" | "lenient">

const selectors = (texts: ReadonlyArray<string>): Array<Selector> =>
  texts.flatMap((text) => parseSelector(text).value ?? [])

/** Nothing that a planned change depends on is deferred, so these lead to no ephemeral resource that is. */
const plannedResources = ({ changes }: Plan): Array<Selector> => {
  const resources = new Map(changes.map(({ address: { resource } }) => [resource.block, resource]))
  return [...resources.values()].map((resource) => selector(resource.module, resource))
}

/** Which conditions and ephemeral resources an apply goes over at its end, though no operation needed them. */
export const coverage = (plan: Plan, signal: AbortSignal): Coverage => {
  const { mode, deferred, changes, invocations } = plan
  const onlyInvokes = mode === "refresh-only" && invocations.length > 0
  const allDeferred = deferred.length > 0 && changes.length === 0
  const targeting = { targets: selectors(plan.targets), excludes: selectors(plan.excludes) }
  return {
    targeting,
    covered: deferred.length > 0 ? { targets: plannedResources(plan) } : targeting,
    thorough: () => mode !== "destroy" && !onlyInvokes && !allDeferred && !signal.aborted,
    lenient: mode !== "normal",
  }
}
