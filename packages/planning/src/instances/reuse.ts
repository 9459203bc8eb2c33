// In a preview, the evaluator says which resources are desired just as before. Their changes then stand, unless
// something that only the planner knows has changed: a move, `create_before_destroy`, targeting or a pending change.
import type { PlanGlue, UnchangedResource } from "@planwright/eval"
import type { InstanceAddress } from "@planwright/model"
import type { StoredObject } from "@planwright/state"
import { deepMarks } from "@planwright/values"
import type { Entry } from "../changes/log.ts"
import type { Context } from "../context.ts"
import type { LoadedObject } from "../objects/loader.ts"

interface KeptInstance {
  readonly address: InstanceAddress
  /** Without the parts that lead into the walk. A data source has its `result` in the place of this. */
  readonly entry?: Entry
  readonly loaded?: LoadedObject | undefined
  readonly result?: StoredObject
}

interface Kept {
  readonly instances: ReadonlyArray<KeptInstance>
  /** The block that it had `create_before_destroy` from. */
  readonly origin: string | undefined
}

const keepInstance = ({ log, objects }: Context, address: InstanceAddress): KeptInstance | undefined => {
  if (address.resource.mode === "data") {
    const result = log.dataResults.get(address.text)?.object
    return result && { address, result }
  }
  const entry = log.entryOf(address)
  // The run must meet a secret again to know of it.
  if (!entry || entry.deferred || entry.change.previousAddress || deepMarks(entry.change.before) !== 0) return undefined
  const { change, awaitedSibling, storedDependencies, createBeforeDestroy } = entry
  const lasting = { change, awaitedSibling, storedDependencies, createBeforeDestroy }
  return { address, entry: lasting, loaded: objects.loaded({ address }) }
}

const stands = (context: Context, { address, entry, loaded }: KeptInstance, { awaits }: UnchangedResource): boolean => {
  const { oracle, objects, moves, log } = context
  if (!oracle.isTargeted(address)) return false
  if (!entry) return !awaits.some((block) => log.pending.has(block, address.resource.module))
  const stored = objects.stored({ address })
  if (stored !== loaded?.previous?.stored || moves.originOf(address)) return false
  return !stored || moves.renamed(stored.dependencies) === loaded!.settings.dependencies
}

/** `awaitsOrphans` tells the blocks whose dependencies are more than the evaluator knows of. */
export const reuseGlue = (
  context: Context,
  awaitsOrphans: (block: string) => boolean,
): Pick<PlanGlue, "keep" | "reuse"> => {
  const { log, objects, createBeforeDestroy } = context
  return {
    keep: (addresses): Kept | undefined => {
      const instances = addresses.flatMap((address) => keepInstance(context, address) ?? [])
      if (instances.length < addresses.length || instances.length === 0) return undefined
      return { instances, origin: createBeforeDestroy.get(addresses[0]!.resource.block) }
    },
    reuse: (kept, resource) => {
      const { instances, origin } = kept as Kept
      const { block } = instances[0]!.address.resource
      if (origin !== createBeforeDestroy.get(block) || awaitsOrphans(block)) return false
      if (!instances.every((instance) => stands(context, instance, resource))) return false
      const { lifecycle, upstream, provider } = resource
      for (const { address, entry, loaded, result } of instances) {
        log.desired.set(address, lifecycle)
        if (loaded) objects.restore(loaded)
        if (!entry) log.dataResults.set(address.text, { address, object: result! })
        else {
          const { change, awaitedSibling, storedDependencies, createBeforeDestroy: createsFirst } = entry
          log.add({
            change,
            upstream,
            awaitedSibling,
            provider: provider.upstream,
            storedDependencies,
            dependencies: lifecycle.dependencies,
            createBeforeDestroy: createsFirst!,
          })
        }
      }
      return true
    },
  }
}
