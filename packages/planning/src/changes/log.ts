import type { LifecycleSettings } from "@planwright/eval"
import { InstanceMap } from "@planwright/model"
import type { DeferralReason, InstanceAddress, Upstream } from "@planwright/model"
import { BlockSet, replaces } from "@planwright/plan"
import type { Invocation, ResourceChange } from "@planwright/plan"
import type { StoredObject } from "@planwright/state"

export interface PlannedInvocation {
  readonly invocation: Invocation
  /** What its provider's configuration is evaluated from. */
  readonly provider: Upstream | undefined
}

/** A planned change, with what it takes to put it in order. */
export interface Entry {
  readonly change: ResourceChange
  /** What its configuration is evaluated from. Absent when it is only deleted or forgotten. */
  readonly upstream?: Upstream
  /** Another instance of its resource, which its provisioners read. */
  readonly awaitedSibling?: InstanceAddress | undefined
  /** What its provider's configuration is evaluated from. */
  readonly provider?: Upstream
  /** The blocks that the existing object depends on. The remote system holds it to these. */
  readonly storedDependencies?: ReadonlyArray<string> | undefined
  /** The blocks that its configuration depends on, which may contradict those. */
  readonly dependencies?: ReadonlyArray<string>
  /** Its old object is deleted only once its replacement exists and its dependents no longer use it. */
  readonly createBeforeDestroy?: boolean
  /** It goes whatever becomes of its block's dependencies, so it is not deferred with them. */
  readonly isOrphan?: boolean
  readonly inCheck?: boolean
  readonly invocations?: ReadonlyArray<PlannedInvocation> | undefined
  readonly deferred?: DeferralReason | undefined
}

/** What the rules have decided so far. It only grows: `settle` makes the final changes of it. */
export class ChangeLog {
  readonly entries: Array<Entry> = []
  /** The lifecycle of each instance that the configuration asks for. */
  readonly desired = new InstanceMap<LifecycleSettings>()
  /** The stored instances that may be orphans or not, since the keys of their block or module are not known yet. */
  readonly undecided = new Set<string>()
  /** The managed resources with a change to come. A data source that waits for one is read at apply. */
  readonly pending = new BlockSet()
  /** The new result of each data source, by address. Without an object, its old result is dropped. */
  readonly dataResults = new Map<string, { readonly address: InstanceAddress; readonly object?: StoredObject }>()
  /** The data sources whose results a destroy drops at its end. */
  readonly discardedData: Array<InstanceAddress> = []
  /** What `-invoke` runs. */
  readonly invoked: Array<Invocation> = []
  readonly #current = new InstanceMap<Entry>()
  readonly #altered = new Map<string, boolean>()

  add(entry: Entry): void {
    const { address, deposed, action } = entry.change
    const { resource } = address
    this.entries.push(entry)
    if (deposed !== undefined || resource.mode !== "managed") return
    this.#current.set(address, entry)
    if (action !== "no-op") this.pending.add(resource)
    this.#altered.set(resource.text, this.isAltered(address) === true || action === "update" || replaces(action))
  }

  /** The entry of a managed instance's current object. */
  entryOf(address: InstanceAddress): Entry | undefined {
    return this.#current.get(address)
  }

  /** Whether any instance of the same resource is updated or replaced. Undefined if none has an entry. */
  isAltered({ resource }: InstanceAddress): boolean | undefined {
    return this.#altered.get(resource.text)
  }
}
