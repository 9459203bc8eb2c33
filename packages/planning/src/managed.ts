import type { DesiredResourceInstance, PlannedInstance } from "@planwright/eval"
import { checked, hasErrors } from "@planwright/hcl"
import type { Checked, Diagnostic } from "@planwright/hcl"
import type { Deferrable, PlannedObject, RemoteObject } from "@planwright/model"
import { planObject, sameSensitivity } from "@planwright/plan"
import type { ChangeAction, ChangeReason, ResourceChange } from "@planwright/plan"
import { identical, isWhollyKnown, nullValue, unknownValue } from "@planwright/values"
import * as Effect from "effect/Effect"
import type { Entry } from "./entry.ts"
import { importObject } from "./importing.ts"
import { fireTriggers } from "./invocations.ts"
import type { Known } from "./ledger.ts"
import { refuseDestroy } from "./orphans.ts"
import type { Planner, Target } from "./planner.ts"
import { loadObject } from "./refresh.ts"
import { firedTrigger } from "./replaceTriggers.ts"

interface Prior extends Deferrable {
  /** Absent when there never was an object. */
  readonly known: Known | undefined
  readonly importing?: ResourceChange["importing"]
}

const NEW: Effect.Effect<Checked<Prior>> = Effect.succeed(checked({ known: undefined }))

const findPrior = (
  planner: Planner,
  target: Target,
  desired: DesiredResourceInstance,
): Effect.Effect<Checked<Prior | undefined>> => {
  const stored = planner.state.object(desired.address)
  if (stored) return loadObject(planner, target, desired, stored, planner.refresh)
  return desired.importing && planner.mode === "normal" && !desired.deferred
    ? importObject(planner, target, desired.importing)
    : NEW
}

/** `settled` says that the object matches its configuration. */
const updateSettings = (
  planner: Planner,
  known: Known,
  { lifecycle }: DesiredResourceInstance,
  settled: boolean,
): void => {
  known.coming = settled || !planner.refresh ? undefined : lifecycle.dependencies
  known.settings = {
    ...known.settings,
    dependencies: settled ? lifecycle.dependencies : known.settings.dependencies,
    createBeforeDestroy: lifecycle.createBeforeDestroyFrom !== undefined,
    skipDestroy: lifecycle.destroy === false,
  }
}

const replacement = ({ lifecycle }: DesiredResourceInstance): ChangeAction =>
  lifecycle.destroy === false
    ? "create-then-forget"
    : lifecycle.createBeforeDestroyFrom === undefined
      ? "delete-then-create"
      : "create-then-delete"

const isUnchanged = (prior: RemoteObject, planned: PlannedObject): boolean =>
  isWhollyKnown(planned.value) && identical(prior.value, planned.value) && sameSensitivity(prior.value, planned.value)

const decide: (
  planner: Planner,
  target: Target,
  desired: DesiredResourceInstance,
  prior: Prior,
) => Effect.Effect<Checked<({ readonly change: ResourceChange } & Deferrable) | undefined>> = Effect.fnUntraced(
  function* (planner, target, desired, { known, importing }) {
    const { address, config, lifecycle } = desired
    const nothing = { value: nullValue(target.block.type) }
    const existing = known && known.object.value.kind !== "null" ? known.object : undefined
    const tainted = existing !== undefined && known?.settings.tainted === true
    const trigger = desired.deferred ? checked(undefined) : firedTrigger(planner, desired.replaceTriggers)
    if (hasErrors(trigger.diagnostics)) return checked(undefined, trigger.diagnostics)

    const first = yield* planObject(target, existing && !tainted ? existing : nothing, config, lifecycle.ignoreChanges)
    if (!first.value) return checked(undefined, first.diagnostics)
    const reasons: ReadonlyArray<ChangeReason | false> = [
      trigger.value !== undefined && "replace_by_triggers",
      tainted && "replace_because_tainted",
      existing !== undefined && planner.forced.has(address.text) && "replace_by_request",
      first.value.requiresReplace.length > 0 && "replace_because_cannot_update",
    ]
    const reason = reasons.find(Boolean) || undefined
    // The new object starts from nothing, and so takes the configured value of what is otherwise ignored.
    const last =
      existing && reason && !tainted
        ? yield* planObject(target, { ...nothing, private: first.value.private }, config, [])
        : first
    const planned = last.value
    if (!planned) return checked(undefined, last.diagnostics)

    const action = !existing
      ? "create"
      : reason
        ? replacement(desired)
        : isUnchanged(existing, planned)
          ? "no-op"
          : "update"
    const inherited = lifecycle.createBeforeDestroyFrom !== address.resource.block && action === "create-then-delete"
    const change: ResourceChange = {
      address,
      previousAddress: planner.previousAddress(address),
      provider: target.providerAddress,
      action,
      reason,
      before: (existing ?? nothing).value,
      after: action === "no-op" ? existing!.value : planned.value,
      beforeIdentity: existing?.identity,
      afterIdentity: planned.identity,
      private: planned.private,
      replacePaths: first.value.requiresReplace.length > 0 ? first.value.requiresReplace : undefined,
      triggeredBy: existing && trigger.value,
      inheritsOrderFrom: inherited ? lifecycle.createBeforeDestroyFrom : undefined,
      importing,
    }
    return checked({ change, deferred: first.value.deferred ?? planned.deferred }, first.diagnostics)
  },
)

/** In the modes that make nothing, an instance is what its refresh finds, and unknown if it does not exist. */
const onlyRefreshed = (
  planner: Planner,
  desired: DesiredResourceInstance,
  { known, deferred }: Prior,
  diagnostics: ReadonlyArray<Diagnostic>,
): PlannedInstance => {
  if (known) updateSettings(planner, known, desired, false)
  if (deferred) planner.undecided.set(desired.address.text, deferred)
  if (known && known.object.value.kind !== "null") return { value: known.object.value, diagnostics, deferred }
  if (planner.mode === "destroy") planner.pending.add(desired.address.resource)
  return { value: unknownValue(desired.schema.block.type), diagnostics }
}

export const planManaged: (
  planner: Planner,
  target: Target,
  desired: DesiredResourceInstance,
) => Effect.Effect<PlannedInstance> = Effect.fnUntraced(function* (planner, target, desired) {
  const { lifecycle } = desired
  const diagnostics: Array<Diagnostic> = []
  const failure = (): PlannedInstance => ({ value: unknownValue(target.block.type), diagnostics, failed: true })
  const [prior, decided] = yield* planner.limited(
    Effect.gen(function* () {
      const found = yield* findPrior(planner, target, desired)
      diagnostics.push(...found.diagnostics)
      return [
        found.value,
        found.value && planner.mode === "normal" ? yield* decide(planner, target, desired, found.value) : undefined,
      ] as const
    }),
  )
  if (!prior) return failure()
  if (!decided) return onlyRefreshed(planner, desired, prior, diagnostics)
  diagnostics.push(...decided.diagnostics)
  if (!decided.value) return failure()

  const { change } = decided.value
  const own =
    desired.deferred === "instance_count_unknown" ? desired.deferred : (prior.deferred ?? decided.value.deferred)
  const entry: Entry = {
    change,
    upstream: desired.upstream,
    provider: target.upstream,
    storedDependencies: planner.moves.renamed(prior.known?.previous?.stored.dependencies ?? []),
    dependencies: lifecycle.dependencies,
    deletesLast: lifecycle.createBeforeDestroyFrom !== undefined,
    invocations: [],
    deferred: own ?? desired.deferred,
  }
  planner.add(entry)
  if (prior.known) updateSettings(planner, prior.known, desired, change.action === "no-op" && !entry.deferred)
  diagnostics.push(...refuseDestroy(change, lifecycle))
  if (lifecycle.hasActionTriggers) diagnostics.push(...(yield* fireTriggers(planner, entry)))
  return { value: change.after, diagnostics, deferred: entry.deferred }
})
