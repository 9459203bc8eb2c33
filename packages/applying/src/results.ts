import type { Diagnostic } from "@planwright/diagnostics"
import type { AppliedValue } from "@planwright/eval"
import { type InstanceAddress, InstanceMap } from "@planwright/model"
import type { Plan, ResourceChange } from "@planwright/plan"
import { storedValue } from "@planwright/state"
import { Mismatch, type Value } from "@planwright/values"

/** What references to each instance see while a plan is applied. */
export class Results {
  /** For each data source of a check block that could not be read, why not. */
  readonly readErrors = new Map<string, ReadonlyArray<Diagnostic>>()
  readonly #plan: Plan
  readonly #changes = new InstanceMap<ResourceChange>()
  readonly #values = new InstanceMap<Value | "failed">()
  readonly #deferredBlocks: ReadonlySet<string>

  constructor(plan: Plan) {
    this.#plan = plan
    for (const change of plan.changes) if (change.deposed === undefined) this.#changes.set(change.address, change)
    this.#deferredBlocks = new Set(plan.deferred.map(({ change }) => change.address.resource.block))
  }

  set(address: InstanceAddress, value: Value | "failed"): void {
    this.#values.set(address, value)
  }

  readonly get: AppliedValue = (address) => {
    const result = this.#values.get(address)
    if (result) return result
    const change = this.#changes.get(address)
    if (!change) return this.#deferredBlocks.has(address.resource.block) ? "deferred" : this.#stored(address)
    if (change.action === "no-op" || change.action === "delete" || change.action === "forget") return change.before
    throw new Error(`${address.text} was needed before its ${change.action} had finished: the graph lacks an edge.`)
  }

  #stored(address: InstanceAddress): Value | undefined {
    const object = this.#plan.refreshedState.object(address)
    const schema =
      object && this.#plan.schemas.get(object.provider.source)?.resource(address.resource.mode, address.resource.type)
    const value = schema && storedValue(object, schema)
    return value instanceof Mismatch ? undefined : value
  }
}
