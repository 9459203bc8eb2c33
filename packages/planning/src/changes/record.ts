import { asWarnings, checked, error } from "@planwright/diagnostics"
import type { Checked, Diagnostic } from "@planwright/diagnostics"
import type { LifecycleSettings } from "@planwright/eval"
import { deletes } from "@planwright/plan"
import * as Effect from "effect/Effect"
import { planTriggered } from "../actions.ts"
import type { Context } from "../context.ts"
import type { Entry } from "./log.ts"

/**
 * Logs the change of a managed object, with the invocations that it fires, and holds it to `prevent_destroy`. Neither
 * applies to a deposed object, whose instance lives on.
 */
export const recordChange = (
  context: Context,
  lifecycle: LifecycleSettings,
  entry: Entry,
): Effect.Effect<Checked<Entry>> => {
  const { change } = entry
  const isCurrent = change.deposed === undefined
  const record = (final: Entry, diagnostics: ReadonlyArray<Diagnostic>): Checked<Entry> => {
    context.log.add(final)
    if (!isCurrent || !lifecycle.preventDestroy || !deletes(change)) return checked(final, diagnostics)
    const detail = `${change.address.text} has prevent_destroy set, but the plan would destroy it. Unset that, or leave the instance out with -target or -exclude.`
    return checked(final, [error("Instance cannot be destroyed", detail, lifecycle.range), ...diagnostics])
  }
  if (!isCurrent || !lifecycle.hasActionTriggers || entry.deferred) return Effect.sync(() => record(entry, []))
  return Effect.map(planTriggered(context, change), ({ value: invocations, diagnostics }) =>
    record(
      invocations === "deferred" ? { ...entry, deferred: "absent_prereq" } : { ...entry, invocations },
      // An invocation that fails never stops the delete of an orphan.
      context.log.desired.get(change.address) ? diagnostics : asWarnings(diagnostics),
    ),
  )
}
