import { checked, hasErrors } from "@planwright/diagnostics"
import type { Checked } from "@planwright/diagnostics"
import type { DesiredResourceInstance, PlanGlue, PlannedInstance, PlanningOracle } from "@planwright/eval"
import type { PlanMode } from "@planwright/plan"
import * as Effect from "effect/Effect"
import { planAction } from "./actions.ts"
import { originsInConfiguration } from "./changes/createBeforeDestroy.ts"
import { ChangeLog } from "./changes/log.ts"
import type { Entry } from "./changes/log.ts"
import { settle } from "./changes/settle.ts"
import { NO_DIAGNOSTICS, planEach } from "./context.ts"
import type { Context } from "./context.ts"
import { planGeneratedImport } from "./instances/generatedImport.ts"
import { ownRules } from "./instances/ownRules.ts"
import { OUR_RULES } from "./instances/rules.ts"
import { destroyGlue } from "./modes/destroy.ts"
import type { ModeGlue } from "./modes/mode.ts"
import { normalGlue } from "./modes/normal.ts"
import { refreshOnlyGlue } from "./modes/refreshOnly.ts"
import { Moves } from "./moves/moves.ts"
import { ObjectLoader } from "./objects/loader.ts"
import { ReadAhead } from "./objects/readAhead.ts"
import type { StoredObjects } from "./objects/stored.ts"
import { optionProblems, modeOf } from "./options.ts"
import type { PlannerGlue, Settings } from "./options.ts"
import { orphanGlue } from "./orphans/find.ts"
import { fetchDependencies } from "./result/footprint.ts"
import { wrap } from "./wrapping.ts"

/** The glue that `drivePlanning` is given, and what is left to do after its walk. */
export interface Planner extends PlanGlue {
  readonly context: Context
  readonly mode: ModeGlue
  /** Ends the reads that are still running ahead. Call it before the walk closes. */
  readonly stopReading: Effect.Effect<void>
  /** Plans what only state knows, and answers with every change in its final form. */
  readonly finish: (walkFailed: boolean) => Effect.Effect<Checked<ReadonlyArray<Entry>>>
}

const MODES: Readonly<Record<PlanMode, (context: Context) => ModeGlue>> = {
  normal: normalGlue,
  "refresh-only": refreshOnlyGlue,
  destroy: destroyGlue,
}

const planDesired = (
  { log }: Context,
  mode: ModeGlue,
  desired: DesiredResourceInstance,
): Effect.Effect<PlannedInstance> => {
  log.desired.set(desired.address, desired.lifecycle)
  switch (desired.address.resource.mode) {
    case "managed":
      return mode.planManaged(desired)
    case "data":
      return mode.planData(desired)
    case "ephemeral":
    case "action":
      throw new Error(`The evaluator sees to ${desired.address.text} by itself.`)
    case "list":
      return Effect.succeed({ outcome: "absent", diagnostics: [] })
  }
}

export const buildPlanner = (oracle: PlanningOracle, stored: StoredObjects, options: Settings): Planner => {
  const moves = new Moves(stored.state, oracle.outline.root, options.mode === "refresh-only")
  const objects = new ObjectLoader(stored, moves, oracle.emit)
  const context: Context = {
    oracle,
    options,
    rules: options.planner && modeOf(options) === "normal" ? ownRules(options.planner, oracle) : OUR_RULES,
    moves,
    objects,
    log: new ChangeLog(),
    replace: new Set(options.replace.map(({ text }) => text)),
    createBeforeDestroy: originsInConfiguration(oracle),
    planActionInvocation: (invocation) => wrapped.planActionInvocation(invocation),
  }
  const mode = MODES[modeOf(options)](context)
  // A wrapper may hold an instance back, or prepare the way to it, so nothing is read before it has had its say.
  const ahead = options.readAhead && options.refresh === true && !options.wrapGlue ? new ReadAhead(context) : undefined
  const own: PlannerGlue = {
    planDesiredResourceInstance: (desired) => Effect.suspend(() => planDesired(context, mode, desired)),
    ...orphanGlue(context, mode),
    planActionInvocation: (invocation) => planAction(context, invocation),
    reviewChanges: () => NO_DIAGNOSTICS,
  }
  const { glue: wrapped, review } = wrap(own, oracle, options.wrapGlue)

  const finish: Planner["finish"] = Effect.fnUntraced(function* (walkFailed) {
    const deposed = objects.index.deposedObjects().filter(({ address }) => oracle.isTargeted(address))
    const found = [
      ...(yield* planEach(context, deposed, mode.planDeposed)),
      ...(walkFailed ? [] : [...(yield* mode.finish()), ...moves.checkTargeting(options.targets, oracle.isTargeted)]),
    ]
    const entries = settle(context.log.entries)
    yield* fetchDependencies(context, entries)
    if (walkFailed || stored.diagnostics.length > 0 || hasErrors(found)) return checked(entries, found)
    return checked(entries, [...found, ...(yield* review(entries.filter(({ deferred }) => !deferred)))])
  })
  return {
    context,
    mode,
    finish,
    ...(options.wrapGlue || options.planner ? {} : mode.reuse),
    stopReading: ahead?.stop ?? Effect.void,
    begin: () => Effect.succeed([...optionProblems(options), ...stored.diagnostics, ...moves.diagnostics]),
    // One instance of a large block needs the others only if something can see them.
    storedValue: (address, schema) =>
      stored.isWhole || options.wrapGlue || oracle.isReferenced(address.resource)
        ? objects.fetchValue(address, schema)
        : Effect.undefined,
    isStored: (address) => objects.stored({ address }) !== undefined,
    hasPendingChange: (block, from) => context.log.pending.has(block, from),
    planUnconfiguredImport: (source) => planGeneratedImport(context, source),
    planDesiredResourceInstance: (desired) => {
      ahead?.start()
      return wrapped.planDesiredResourceInstance(desired)
    },
    planModuleCallOrphans: (...level) => wrapped.planModuleCallOrphans(...level),
    planModuleInstanceOrphans: (...level) => wrapped.planModuleInstanceOrphans(...level),
    planResourceOrphans: (...level) => wrapped.planResourceOrphans(...level),
    planResourceInstanceOrphans: (...level) => wrapped.planResourceInstanceOrphans(...level),
  }
}
