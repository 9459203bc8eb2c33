// An orphan is an instance that state holds and the configuration does not ask for. The evaluator tells what it asks
// for at four levels, and each method here takes the rest of state at that level.
import type { InstanceGlue } from "@planwright/eval"
import { ANY_KEY } from "@planwright/model"
import type { InstanceAddress, InstanceKey, ModuleAddress, Verdict } from "@planwright/model"
import * as Effect from "effect/Effect"
import { NO_DIAGNOSTICS, planEach } from "../context.ts"
import type { Context } from "../context.ts"
import type { ModeGlue, OrphanCause } from "../modes/mode.ts"
import { instancesUnder } from "../moves/moves.ts"

const without = <T>(
  stored: ReadonlyArray<T>,
  keys: ReadonlyArray<InstanceKey>,
  keyOf: (item: T) => InstanceKey,
): Array<T> => {
  if (stored.every((item, at) => at < keys.length && keyOf(item) === keys[at])) return []
  const desired = new Set(keys)
  return stored.filter((item) => !desired.has(keyOf(item)))
}

export const orphanGlue = (context: Context, mode: ModeGlue): Omit<InstanceGlue, "planDesiredResourceInstance"> => {
  const { oracle, moves, log } = context
  const { index } = context.objects
  const planOrphan = (address: InstanceAddress, cause: OrphanCause): Verdict => {
    switch (address.resource.mode) {
      case "managed":
        return mode.planOrphan(address, cause)
      case "data":
        if (cause !== "unknown-keys") log.dataResults.set(address.text, { address })
        return NO_DIAGNOSTICS
      case "ephemeral":
      case "action":
      case "list":
        return NO_DIAGNOSTICS
    }
  }
  const planOrphans = (found: ReadonlyArray<InstanceAddress>, cause: OrphanCause): Verdict =>
    planEach(context, found.filter(oracle.isTargeted), (address) => planOrphan(address, cause))
  const under = (modules: ReadonlyArray<ModuleAddress>): Array<InstanceAddress> =>
    modules.flatMap((module) => instancesUnder(index, module))

  return {
    planModuleCallOrphans: (module, calls) => {
      const gone = index.calls(module).filter((call) => !calls.has(call))
      return planOrphans(under(gone.flatMap((call) => index.moduleInstances(module, call))), "module")
    },
    planModuleInstanceOrphans: (parent, call, keys) => {
      const gone = without(index.moduleInstances(parent, call), keys, ({ steps }) => steps.at(-1)!.key)
      const planned = planOrphans(under(gone), keys[0] === ANY_KEY ? "unknown-keys" : "module")
      return Effect.mapEager(planned, (found) => [...moves.checkCall(parent, call, keys), ...found])
    },
    planResourceOrphans: (module, resources) => {
      const gone = index.resources(module).filter(({ local }) => !resources.has(local))
      return planOrphans(
        gone.flatMap((each) => index.instances(each)),
        "resource",
      )
    },
    planResourceInstanceOrphans: (resource, keys) => {
      const gone = without(index.instances(resource), keys, ({ key }) => key)
      const planned = planOrphans(gone, keys[0] === ANY_KEY ? "unknown-keys" : "resource")
      return Effect.mapEager(planned, (found) => [...moves.checkResource(resource, keys), ...found])
    },
  }
}
