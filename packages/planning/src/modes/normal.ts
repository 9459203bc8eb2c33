import { warning } from "@planwright/diagnostics"
import type { Diagnostic } from "@planwright/diagnostics"
import * as Effect from "effect/Effect"
import { withRoute } from "../context.ts"
import type { Context } from "../context.ts"
import { planDeposed } from "../deposed.ts"
import { planData } from "../instances/data.ts"
import { planManaged } from "../instances/managed.ts"
import { reuseGlue } from "../instances/reuse.ts"
import { awaitOrphans } from "../orphans/awaited.ts"
import { planRemoval, refreshStored } from "../orphans/removal.ts"
import { changesAnything } from "./mode.ts"
import type { ModeGlue } from "./mode.ts"

const idleReplacements = ({ log, replace }: Context): Array<Diagnostic> => {
  if (replace.size === 0) return []
  const desired = log.desired.texts()
  const known = new Set(desired)
  return [...replace]
    .filter((text) => !known.has(text))
    .map((text) => {
      const keyed = desired.find((address) => address.startsWith(`${text}[`))
      const advice = keyed && `It has instances with keys. Name each one, as in -replace='${keyed}'.`
      return warning(`-replace=${text} replaces nothing`, advice ?? "The plan has no such instance.")
    })
}

/** Plans whatever makes the objects match the configuration. */
export const normalGlue = (context: Context): ModeGlue => {
  const { log } = context
  const { addTo: withOrphans, concerns } = awaitOrphans(context)
  return {
    reuse: reuseGlue(context, concerns),
    planManaged: (desired) => withRoute(context, desired, (route) => planManaged(context, route, withOrphans(desired))),
    planData: (desired) => planData(context, withOrphans(desired), (entry) => log.add(entry)),
    planOrphan: (address, cause) => {
      if (cause !== "unknown-keys") return planRemoval(context, { address }, cause)
      log.undecided.add(address.text)
      return refreshStored(context, { address }, "all")
    },
    planDeposed: (at) => planDeposed(context, at),
    finish: () => Effect.succeed(idleReplacements(context)),
    revise: ({ drift }) => ({ drift: drift.filter(({ action }) => action !== "no-op") }),
    hasWork: changesAnything,
  }
}
