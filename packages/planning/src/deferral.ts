import type { DeferralReason } from "@planwright/model"
import type { DeferredChange, DeferredInvocation } from "@planwright/plan"
import type { Entry } from "./entry.ts"
import type { Known } from "./ledger.ts"
import type { Planner, Target } from "./planner.ts"

/** Notes that a provider has put off a read. A refresh plans no change that could report this, so it lists the object. */
export const deferRefresh = (planner: Planner, target: Target, known: Known, reason: DeferralReason): void => {
  const { address, deposed, object, settings } = known
  planner.undecided.set(address.text, reason)
  if (planner.mode !== "refresh-only") return
  planner.add({
    change: {
      address,
      deposed,
      provider: settings.provider,
      action: "no-op",
      before: object.value,
      after: object.value,
    },
    upstream: undefined,
    provider: target.upstream,
    storedDependencies: [],
    dependencies: [],
    deletesLast: false,
    invocations: [],
    deferred: reason,
  })
}

/** An object whose delete is deferred still rests on its dependencies, so their deletes wait with it. */
const keepWhatIsHeld = (entries: ReadonlyArray<Entry>): void => {
  const leaving = entries.filter(({ change }) => change.action === "delete")
  const held = new Set(leaving.flatMap(({ deferred, storedDependencies }) => (deferred ? storedDependencies : [])))
  for (const entry of leaving) if (held.has(entry.change.address.resource.block)) entry.deferred ??= "deferred_prereq"
}

/**
 * The walk defers what is evaluated from something deferred in the same module instance. Dependencies count per block,
 * so this defers the rest. An import that is deferred leaves nothing in state.
 */
export const spreadDeferral = ({ entries, ledger, mode }: Planner): void => {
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
    const isOrphan = !entry.upstream && mode !== "destroy"
    if (verdicts.get(dependencies) && !isOrphan) entry.deferred ??= "deferred_prereq"
    if (entry.deferred && change.importing) ledger.unset(change.address)
  }
  keepWhatIsHeld(entries)
}

export const deferredChanges = ({ entries }: Planner): Array<DeferredChange> =>
  entries.flatMap(({ deferred, change }) => (deferred ? [{ reason: deferred, change }] : []))

export const deferredInvocations = (
  planner: Planner,
  deferred: ReadonlyArray<DeferredChange>,
): Array<DeferredInvocation> =>
  (planner.mode === "refresh-only" ? [] : deferred).flatMap(({ change }) =>
    planner.oracle
      .listedActions(change.address)
      .map((listed): DeferredInvocation => ({ ...listed, reason: "deferred_prereq" })),
  )
