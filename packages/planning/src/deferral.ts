import type { DeferredChange, DeferredInvocation } from "@planwright/plan"
import type { Planner } from "./planner.ts"

/**
 * The walk defers what is evaluated from something deferred in the same module instance. Dependencies count per block,
 * so this defers the rest. An import that is deferred leaves nothing in state.
 */
export const spreadDeferral = ({ entries, ledger }: Planner): void => {
  const blocks = new Set(entries.flatMap(({ deferred, change }) => (deferred ? [change.address.resource.block] : [])))
  if (blocks.size === 0) return
  const verdicts = new Map<ReadonlyArray<string>, boolean>()
  for (const entry of entries) {
    const { dependencies, change } = entry
    if (!verdicts.has(dependencies))
      verdicts.set(
        dependencies,
        dependencies.some((block) => blocks.has(block)),
      )
    if (verdicts.get(dependencies) && entry.upstream) entry.deferred ??= "deferred_prereq"
    if (entry.deferred && change.importing) ledger.unset(change.address)
  }
}

export const deferredChanges = ({ entries }: Planner): Array<DeferredChange> =>
  entries.flatMap(({ deferred, change }) => (deferred ? [{ reason: deferred, change }] : []))

export const deferredInvocations = (
  planner: Planner,
  deferred: ReadonlyArray<DeferredChange>,
): Array<DeferredInvocation> =>
  deferred.flatMap(({ change }) =>
    planner.oracle
      .listedActions(change.address)
      .map((listed): DeferredInvocation => ({ ...listed, reason: "deferred_prereq" })),
  )
