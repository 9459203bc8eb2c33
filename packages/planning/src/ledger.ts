import { compareInstances } from "@planwright/model"
import type { InstanceAddress, RemoteObject, ResourceSchema } from "@planwright/model"
import type { ResourceChange } from "@planwright/plan"
import { State, storeObject } from "@planwright/state"
import type { ObjectAddress, ObjectSettings, StateReader, StoredObject } from "@planwright/state"
import { identical } from "@planwright/values"
import { mergeDependencies } from "./storedDependencies.ts"

/** What planning has learnt of one object. */
export interface Known extends ObjectAddress {
  readonly schema: ResourceSchema
  /** As the last run left it, under today's schema. Absent for an import and for a data source. */
  readonly previous: { readonly stored: StoredObject; readonly object: RemoteObject } | undefined
  /** With its marks. Its value is null when it is gone. */
  readonly object: RemoteObject
  /** What is stored beside it from now on. */
  settings: ObjectSettings
  /** The dependencies of its configuration, while it does not match that. */
  coming?: ReadonlyArray<string> | undefined
}

const objectKey = (address: InstanceAddress, deposed: string | undefined): string =>
  deposed === undefined ? address.text : `${address.text} ${deposed}`

/** The difference between the previous state and the refreshed one. Neither is written to while planning. */
export class Ledger {
  readonly #known = new Map<string, Known>()
  readonly #dropped = new Map<string, InstanceAddress>()

  get(address: InstanceAddress, deposed?: string): Known | undefined {
    return this.#known.get(objectKey(address, deposed))
  }

  set(known: Known): Known {
    this.#known.set(objectKey(known.address, known.deposed), known)
    return known
  }

  /** Takes back an import. */
  unset(address: InstanceAddress): void {
    this.#known.delete(address.text)
  }

  /** Discards what is stored for a data source. */
  drop(address: InstanceAddress): void {
    this.#dropped.set(address.text, address)
  }

  /** The data sources that were read for the first time. */
  newlyRead(previous: StateReader): Array<InstanceAddress> {
    return [...this.#known.values()].flatMap(({ address }) =>
      address.resource.mode === "data" && !previous.object(address) ? [address] : [],
    )
  }

  previousState(): State {
    const state = new State()
    for (const { address, deposed, previous, schema, settings } of this.#known.values()) {
      if (!previous) continue
      const { stored, object } = previous
      const isCurrent = stored.version === schema.version && typeof stored.attributes === "string"
      state.set(
        address,
        deposed,
        isCurrent ? stored : storeObject(object, schema, { ...stored, provider: settings.provider }),
      )
    }
    return state
  }

  refreshedState(previous: StateReader): State {
    const state = State.from(previous)
    mergeDependencies([...this.#known.values()])
    for (const address of this.#dropped.values()) state.set(address, undefined, undefined)
    for (const { address, deposed, object, schema, settings } of this.#known.values()) {
      state.set(address, deposed, object.value.kind === "null" ? undefined : storeObject(object, schema, settings))
    }
    return state
  }

  /** A move alone counts only when `withMoves` is set. */
  drift(origin: (address: InstanceAddress) => InstanceAddress | undefined, withMoves: boolean): Array<ResourceChange> {
    const drift: Array<ResourceChange> = []
    for (const { address, deposed, previous, object, settings } of this.#known.values()) {
      if (!previous || deposed !== undefined) continue
      const [before, after] = [previous.object.value, object.value]
      const action = after.kind === "null" ? "delete" : identical(before, after) ? "no-op" : "update"
      const previousAddress = origin(address)
      if (action === "no-op" && !(withMoves && previousAddress)) continue
      drift.push({ address, previousAddress, provider: settings.provider, action, before, after })
    }
    return drift.sort((a, b) => compareInstances(a.address, b.address))
  }
}
