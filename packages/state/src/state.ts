import { compareInstances, compareModules, compareResources, moduleAddress } from "@planwright/model"
import type {
  CheckResult,
  InstanceAddress,
  InstanceKey,
  ModuleAddress,
  ProviderAddress,
  ProviderSource,
  ResourceAddress,
} from "@planwright/model"
import { compareStrings } from "@planwright/values"
import type { Json, Value } from "@planwright/values"
import type { InterruptedCall } from "./interrupted/call.ts"
import { NO_NOTES } from "./interrupted/notes.ts"
import type { RunNotes } from "./interrupted/notes.ts"
import type { ObjectAddress, StoredObject } from "./object.ts"

export interface StateEntry extends ObjectAddress {
  readonly object: StoredObject
}

export interface StoredResource {
  readonly address: ResourceAddress
  /** The file has room for one configuration per resource: that of the object written last. */
  readonly provider: ProviderAddress
  readonly entries: ReadonlyArray<StateEntry>
}

interface Instance {
  readonly address: InstanceAddress
  readonly current: StoredObject | undefined
  readonly deposed: ReadonlyMap<string, StoredObject> | undefined
}

interface Resource {
  readonly address: ResourceAddress
  provider: ProviderAddress
  readonly instances: Map<InstanceKey, Instance>
  /** Clones share resources. Only the state that holds this token may change it in place. */
  readonly owner: symbol
}

interface ModuleNode {
  readonly address: ModuleAddress
  readonly parent: ModuleNode | undefined
  readonly resources: Map<string, ResourceAddress>
  readonly calls: Map<string, Set<ModuleNode>>
  /** Its resources in order, until they change. */
  sorted: ReadonlyArray<ResourceAddress> | undefined
}

type ModuleIndex = Map<string, ModuleNode>

const moduleNode = (index: ModuleIndex, address: ModuleAddress): ModuleNode => {
  const found = index.get(address.text)
  if (found) return found
  const call = address.steps.at(-1)
  const parent = call && moduleNode(index, moduleAddress(address.steps.slice(0, -1)))
  const node: ModuleNode = { address, parent, resources: new Map(), calls: new Map(), sorted: undefined }
  parent?.calls.set(call!.name, (parent.calls.get(call!.name) ?? new Set<ModuleNode>()).add(node))
  index.set(address.text, node)
  return node
}

const removeFromIndex = (index: ModuleIndex, resource: ResourceAddress): void => {
  let node = moduleNode(index, resource.module)
  node.resources.delete(resource.text)
  node.sorted = undefined
  for (; node.parent && node.resources.size === 0 && node.calls.size === 0; node = node.parent) {
    const call = node.address.steps.at(-1)!.name
    const siblings = node.parent.calls.get(call)!
    siblings.delete(node)
    if (siblings.size === 0) node.parent.calls.delete(call)
    index.delete(node.address.text)
  }
}

const withObject = (
  { address, current, deposed }: Instance,
  key: string | undefined,
  object: StoredObject | undefined,
): Instance => {
  if (key === undefined) return { address, current: object, deposed }
  const others = new Map(deposed)
  if (object) others.set(key, object)
  else others.delete(key)
  return { address, current, deposed: others.size > 0 ? others : undefined }
}

const sortedKeys = (map: ReadonlyMap<string, unknown> | undefined): Array<string> =>
  map ? [...map.keys()].sort(compareStrings) : []

const entriesOf = (resource: Resource): Array<StateEntry> => {
  const entries: Array<StateEntry> = []
  const instances = [...resource.instances.values()].sort((a, b) => compareInstances(a.address, b.address))
  for (const { address, current, deposed } of instances) {
    if (current) entries.push({ address, deposed: undefined, object: current })
    for (const key of sortedKeys(deposed)) entries.push({ address, deposed: key, object: deposed!.get(key)! })
  }
  return entries
}

/** Everything that is known of one workspace's objects. */
export class State {
  /** Names the line of snapshots that this one belongs to. Empty until it is first saved. */
  lineage = ""
  serial = 0
  /** Where state is kept by the object, the moment at which this was read. @internal */
  revision: string | undefined = undefined
  outputs: Map<string, Value> = new Map()
  checks: ReadonlyArray<CheckResult> = []
  /** The calls whose outcome nobody learnt. A session keeps them: saving a state that lacks one does not end it. */
  interrupted: ReadonlyArray<InterruptedCall> = []
  /** @internal */
  runs: RunNotes = NO_NOTES
  /** The fields that we do not know, outside objects, by the place in the file where they stood. @internal */
  unknownFields: ReadonlyMap<string, ReadonlyMap<string, Json>> = new Map()

  #resources = new Map<string, Resource>()
  #token = Symbol()
  #modules: ModuleIndex | undefined

  /** An empty state. */
  constructor(...given: []) {
    if (given.length > 0) throw new TypeError("State takes no argument. To read one from text, use parseState.")
  }

  clone(): State {
    const copy = this.summary()
    copy.#resources = new Map(this.#resources)
    this.#token = Symbol()
    return copy
  }

  /** A copy without the objects. @internal */
  summary(): State {
    const copy = new State()
    copy.revision = this.revision
    copy.lineage = this.lineage
    copy.serial = this.serial
    copy.outputs = new Map(this.outputs)
    copy.checks = this.checks
    copy.interrupted = this.interrupted
    copy.runs = this.runs
    copy.unknownFields = this.unknownFields
    return copy
  }

  /** The providers that have an object. */
  get providers(): ReadonlySet<ProviderSource> {
    return new Set(Array.from(this.#resources.values(), ({ provider }) => provider.source))
  }

  /** It holds no objects, no outputs and no interrupted calls. */
  get isEmpty(): boolean {
    return this.#resources.size === 0 && this.outputs.size === 0 && this.interrupted.length === 0
  }

  /** Stores an object, or with `undefined` removes it. */
  set(address: InstanceAddress, deposed: string | undefined, object: StoredObject | undefined): void {
    const found = this.#resources.get(address.resource.text)
    if (!found && !object) return
    if (object?.provider === found?.provider && object === this.object(address, deposed)) return
    const resource = found ? this.#own(found) : this.#add(address.resource, object!.provider)
    if (object && (deposed === undefined || resource.instances.size === 0)) resource.provider = object.provider
    const before = resource.instances.get(address.key) ?? { address, current: undefined, deposed: undefined }
    const after = withObject(before, deposed, object)
    if (after.current || after.deposed) resource.instances.set(address.key, after)
    else resource.instances.delete(address.key)
    if (resource.instances.size > 0) return
    this.#resources.delete(address.resource.text)
    if (this.#modules) removeFromIndex(this.#modules, address.resource)
  }

  /** In address order, with an instance's current object before its deposed ones. */
  objects(): ReadonlyArray<StateEntry> {
    return this.storedResources().flatMap(({ entries }) => entries)
  }

  /** In no order. @internal */
  resourceProviders(): Iterable<Pick<StoredResource, "address" | "provider">> {
    return this.#resources.values()
  }

  /** In no order. @internal */
  objectsWhere(isWanted: (address: InstanceAddress, deposed: string | undefined) => boolean): Array<StateEntry> {
    const found: Array<StateEntry> = []
    const visit = ({ address, current, deposed: others }: Instance): void => {
      if (current && isWanted(address, undefined)) found.push({ address, deposed: undefined, object: current })
      others?.forEach((object, deposed) => isWanted(address, deposed) && found.push({ address, deposed, object }))
    }
    this.#resources.forEach(({ instances }) => instances.forEach(visit))
    return found
  }

  /** In address order. @internal */
  storedResources(): ReadonlyArray<StoredResource> {
    return [...this.#resources.values()]
      .sort((a, b) => compareResources(a.address, b.address))
      .map((resource) => ({ address: resource.address, provider: resource.provider, entries: entriesOf(resource) }))
  }

  object(address: InstanceAddress, deposed?: string): StoredObject | undefined {
    const instance = this.#instance(address)
    return deposed === undefined ? instance?.current : instance?.deposed?.get(deposed)
  }

  instances(resource: ResourceAddress): ReadonlyArray<InstanceAddress> {
    const addresses: Array<InstanceAddress> = []
    this.#resources.get(resource.text)?.instances.forEach(({ address }) => addresses.push(address))
    return addresses.length > 1 ? addresses.sort(compareInstances) : addresses
  }

  resources(module: ModuleAddress): ReadonlyArray<ResourceAddress> {
    const node = this.#module(module)
    return node ? (node.sorted ??= Object.freeze([...node.resources.values()].sort(compareResources))) : []
  }

  calls(module: ModuleAddress): ReadonlyArray<string> {
    return sortedKeys(this.#module(module)?.calls)
  }

  moduleInstances(parent: ModuleAddress, call: string): ReadonlyArray<ModuleAddress> {
    return Array.from(this.#module(parent)?.calls.get(call) ?? [], ({ address }) => address).sort(compareModules)
  }

  deposedKeys(address: InstanceAddress): ReadonlyArray<string> {
    return sortedKeys(this.#instance(address)?.deposed)
  }

  deposedObjects(): ReadonlyArray<ObjectAddress> {
    return this.objectsWhere((_, deposed) => deposed !== undefined)
      .sort((a, b) => compareInstances(a.address, b.address) || compareStrings(a.deposed!, b.deposed!))
      .map(({ address, deposed }) => ({ address, deposed }))
  }

  #instance(address: InstanceAddress): Instance | undefined {
    return this.#resources.get(address.resource.text)?.instances.get(address.key)
  }

  #module(address: ModuleAddress): ModuleNode | undefined {
    if (!this.#modules) {
      this.#modules = new Map()
      for (const resource of this.#resources.values()) this.#index(resource.address)
    }
    return this.#modules.get(address.text)
  }

  #index(address: ResourceAddress): void {
    if (!this.#modules) return
    const node = moduleNode(this.#modules, address.module)
    node.resources.set(address.text, address)
    node.sorted = undefined
  }

  #add(address: ResourceAddress, provider: ProviderAddress): Resource {
    const resource: Resource = { address, provider, instances: new Map(), owner: this.#token }
    this.#resources.set(address.text, resource)
    this.#index(address)
    return resource
  }

  #own(resource: Resource): Resource {
    if (resource.owner === this.#token) return resource
    const copy = { ...resource, instances: new Map(resource.instances), owner: this.#token }
    this.#resources.set(resource.address.text, copy)
    return copy
  }
}
