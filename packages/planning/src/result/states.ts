// The two states that a plan carries, and the drift between them. Planning itself writes to neither.
import { compareInstances } from "@planwright/model"
import type { ResourceChange } from "@planwright/plan"
import { sameObject, State, storeObject } from "@planwright/state"
import type { ObjectAddress, ObjectSettings, ObjectWrite, StoredObject } from "@planwright/state"
import { identical } from "@planwright/values"
import type { Entry } from "../changes/log.ts"
import type { Context } from "../context.ts"
import type { LoadedObject } from "../objects/loader.ts"
import { mergeDependencies } from "./storedDependencies.ts"
import type { Stored } from "./storedDependencies.ts"

/** The objects that were loaded, as the last run left them. */
export const previousState = ({ objects }: Context): State => {
  const state = new State()
  for (const { address, deposed, previous, schema, settings } of objects.allLoaded()) {
    if (!previous) continue
    const { object, stored, isCurrent } = previous
    const { provider } = settings
    state.set(address, deposed, isCurrent ? stored : storeObject(object, schema, { ...stored, provider }))
  }
  state.outputs = new Map(objects.index.outputs)
  return state
}

/** The object of a desired instance takes over its block's lifecycle. Its dependencies too, if it needs no change. */
const withLifecycle = ({ log, options, createBeforeDestroy }: Context, loaded: LoadedObject): Stored => {
  const { address, deposed } = loaded
  const lifecycle = deposed === undefined ? log.desired.get(address) : undefined
  if (!lifecycle) return { loaded, settings: loaded.settings }
  const entry = log.entryOf(address)
  const configured = (entry?.upstream && entry.dependencies) ?? lifecycle.dependencies
  const matches = entry?.change.action === "no-op" && !entry.deferred
  const settings: ObjectSettings = {
    ...loaded.settings,
    dependencies: matches ? configured : loaded.settings.dependencies,
    createBeforeDestroy: createBeforeDestroy.has(address.resource.block),
    skipDestroy: lifecycle.destroy === false,
  }
  return { loaded, settings, coming: matches || !options.refresh ? undefined : configured }
}

const encoded = new WeakMap<LoadedObject, { readonly settings: ObjectSettings; readonly object: StoredObject }>()

const sameLifecycle = (a: ObjectSettings, b: ObjectSettings): boolean =>
  a.dependencies === b.dependencies &&
  a.createBeforeDestroy === b.createBeforeDestroy &&
  a.skipDestroy === b.skipDestroy

/**
 * Previews share their loaded objects, so each is encoded again only if its lifecycle has changed. One that comes out as
 * it is stored stays that very object, which spares each preview's state a copy of its resource.
 */
const encodeOnce = ({ loaded, settings }: Stored): StoredObject => {
  const earlier = encoded.get(loaded)
  if (earlier && sameLifecycle(earlier.settings, settings)) return earlier.object
  const [stored, fresh] = [loaded.previous?.stored, storeObject(loaded.object, loaded.schema, settings)]
  const object = stored && sameObject(stored, fresh) ? stored : fresh
  encoded.set(loaded, { settings, object })
  return object
}

/** The state as far as it was fetched, with what the plan has read. An import that is deferred leaves nothing in it. */
export const refreshedState = (context: Context, entries: ReadonlyArray<Entry>): State => {
  const { objects, log, options } = context
  const state = objects.snapshot()
  const deferred = new Set(entries.flatMap((entry) => (entry.deferred ? [entry.change.address.text] : [])))
  const kept = objects.allLoaded().filter(({ previous, address }) => previous || !deferred.has(address.text))
  for (const { address, object } of log.dataResults.values()) state.set(address, undefined, object)
  for (const { loaded, settings } of mergeDependencies(
    kept.map((each) => withLifecycle(context, each)),
    entries,
  )) {
    const { address, deposed, object, schema } = loaded
    if (object.value.kind === "null") state.set(address, deposed, undefined)
    else
      state.set(
        address,
        deposed,
        options.preview ? encodeOnce({ loaded, settings }) : storeObject(object, schema, settings),
      )
  }
  return state
}

/** What turns the stored objects into the refreshed ones. It looks only at those that the plan has touched. */
export const refreshWrites = ({ objects, moves, log }: Context, refreshed: State): Array<ObjectWrite> => {
  const stored = objects.fetched.state
  const moved = [...moves.made()].flatMap(({ from, to }) =>
    [undefined, ...stored.deposedKeys(from)].flatMap((deposed) => [from, to].map((address) => ({ address, deposed }))),
  )
  const touched: ReadonlyArray<ObjectAddress> = [...moved, ...objects.allLoaded(), ...log.dataResults.values()]
  const writes = new Map<string, ObjectWrite>()
  for (const { address, deposed } of touched) {
    const object = refreshed.object(address, deposed)
    if (sameObject(stored.object(address, deposed), object)) continue
    writes.set(`${address.text} ${deposed ?? ""}`, { address, deposed, object })
  }
  return [...writes.values()]
}

/** How the current objects differ from what the last run left. One that has only moved is a no-op. */
export const drift = ({ objects, moves }: Context): Array<ResourceChange> => {
  const found: Array<ResourceChange> = []
  for (const { address, deposed, previous, object, settings } of objects.allLoaded()) {
    if (!previous || deposed !== undefined) continue
    const [before, after] = [previous.object.value, object.value]
    const action = after.kind === "null" ? "delete" : identical(before, after) ? "no-op" : "update"
    const previousAddress = moves.originOf(address)
    if (action === "no-op" && !previousAddress) continue
    found.push({ address, previousAddress, provider: settings.provider, action, before, after })
  }
  return found.sort((a, b) => compareInstances(a.address, b.address))
}
