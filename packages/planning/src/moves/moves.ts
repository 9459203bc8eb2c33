import { error, hasErrors, warning } from "@planwright/diagnostics"
import type { Diagnostic } from "@planwright/diagnostics"
import {
  ANY_KEY,
  childModule,
  instanceAddress,
  moduleAddress,
  remembered,
  resourceAddress,
  rootModule,
} from "@planwright/model"
import { selectsAny, within } from "@planwright/model"
import type { InstanceAddress, InstanceKey, ModuleAddress, ModuleStep } from "@planwright/model"
import type { ResourceAddress, Selector } from "@planwright/model"
import type { State, StoredObject } from "@planwright/state"
import { compareStrings } from "@planwright/values"
import { PathIndex } from "./pathIndex.ts"
import { moveStatements, pathOf, stillDeclared } from "./statements.ts"
import type { MoveOutline, MoveStatement } from "./statements.ts"

/** What a state has besides the objects themselves. */
export type StateIndex = Omit<State, "object" | "objects" | "objectsWhere" | "set" | "clone">

/** Every instance that state holds in a module instance or under it. */
export const instancesUnder = (state: StateIndex, module: ModuleAddress): Array<InstanceAddress> => [
  ...state.resources(module).flatMap((resource) => state.instances(resource)),
  ...state
    .calls(module)
    .flatMap((call) => state.moduleInstances(module, call).flatMap((child) => instancesUnder(state, child))),
]

const holds = (state: State, address: InstanceAddress): boolean =>
  state.object(address) !== undefined || state.deposedKeys(address).length > 0

const modulesMatching = (state: State, steps: ReadonlyArray<ModuleStep>): Array<ModuleAddress> => {
  const children = (parent: ModuleAddress, { name, key }: ModuleStep): ReadonlyArray<ModuleAddress> =>
    key === ANY_KEY ? state.moduleInstances(parent, name) : [childModule(parent, name, key)]
  return steps.reduce((parents, step) => parents.flatMap((parent) => children(parent, step)), [rootModule])
}

const destinationModule = ({ from, to, depth }: MoveStatement, source: ModuleAddress): ModuleAddress => {
  const keyed = (step: ModuleStep): ModuleStep =>
    step.key === ANY_KEY ? { ...step, key: source.steps[from.steps.length - 1]!.key } : step
  return moduleAddress([...source.steps.slice(0, depth), ...to.steps.slice(depth).map(keyed)])
}

/** An overlay on the previous state, with its objects where the configuration now has them. */
export class Moves {
  readonly diagnostics: Array<Diagnostic> = []
  /** For each object that moved, by its new address, where it was. */
  readonly #origins = new Map<string, { readonly from: InstanceAddress; readonly to: InstanceAddress }>()
  readonly #previous: State
  readonly #root: MoveOutline
  readonly #refreshing: boolean
  /** For each block, the statements that move from it, by the module instance that it is in. */
  readonly #bySource = new Map<string, PathIndex<MoveStatement>>()
  readonly #blocked: Array<string> = []
  /** For each block that objects have left, the blocks that they are in now. */
  readonly #successors = new Map<string, Set<string>>()
  #copy: State | undefined

  /** `refreshing` lets an implied move follow an explicit one, which would otherwise be left for the next refresh. */
  constructor(previous: State, root: MoveOutline, refreshing = false) {
    this.#refreshing = refreshing
    const { value: statements, diagnostics } = moveStatements(root)
    this.#previous = previous
    this.#root = root
    this.diagnostics.push(...diagnostics)
    if (hasErrors(diagnostics)) return
    for (const statement of statements) {
      const { from } = statement
      remembered(this.#bySource, from.block, () => new PathIndex<MoveStatement>()).add(
        pathOf(from).slice(0, -1),
        statement,
      )
      this.#follow(statement)
    }
    const keyedBlocks = statements.flatMap(({ from, to }) => (from.key === ANY_KEY ? [] : [from.block, to.block]))
    this.#imply(root, rootModule, new Set(keyedBlocks))
    for (const { from, to } of this.#origins.values()) {
      const [old, next] = [from.resource.block, to.resource.block]
      if (old !== next) this.#successors.set(old, (this.#successors.get(old) ?? new Set<string>()).add(next))
    }
    if (this.#blocked.length === 0) return
    const detail = `State already holds objects at these destinations, so the sources stay where they are:${this.#blocked.join("")}`
    this.diagnostics.push(warning("Some objects could not be moved", detail))
  }

  /** For the object loader alone. */
  get state(): State {
    return this.#copy ?? this.#previous
  }

  /** Whether any object has moved, or would have but for another. */
  get concernsAny(): boolean {
    return this.#origins.size + this.#blocked.length > 0
  }

  made(): Iterable<{ readonly from: InstanceAddress; readonly to: InstanceAddress }> {
    return this.#origins.values()
  }

  /** Where the objects of an instance were, if they have moved. */
  originOf(address: InstanceAddress): InstanceAddress | undefined {
    return this.#origins.get(address.text)?.from
  }

  /** Where previous addresses lead, by their text. One that held no object goes where an object would have gone. */
  destinationsOf(addresses: ReadonlyArray<InstanceAddress>): ReadonlyMap<string, InstanceAddress> {
    const filled = this.#previous.clone()
    const empty = addresses.filter((address) => !holds(this.#previous, address))
    // Moving never looks inside an object, so anything can stand in for one.
    for (const address of empty) filled.set(address, undefined, {} as StoredObject)
    const imagined = [...new Moves(filled, this.#root, true).#origins.values()]
    const moved = [...imagined.filter(({ from }) => !holds(this.#previous, from)), ...this.#origins.values()]
    return new Map(moved.map(({ from, to }) => [from.text, to]))
  }

  /** A plan that records only half of a move would leave the state with neither address right. */
  checkTargeting(targets: ReadonlyArray<Selector>, isTargeted: (at: InstanceAddress) => boolean): Array<Diagnostic> {
    const isCovered = targets.length > 0 ? selectsAny(targets) : isTargeted
    const lines = [...this.#origins.values()]
      .filter(({ from, to }) => to.resource.mode === "managed" && !(isCovered(from) && isCovered(to)))
      .map(({ from, to }) => `\n  ${from.text} to ${to.text}`)
    const detail = `Include both ends of these moves in the plan, or apply them first:${lines.join("")}`
    return lines.length === 0 ? [] : [error("Moved objects are left out by targeting", detail)]
  }

  /** Stored dependencies know moved objects by their old names. This adds the new ones. */
  renamed(blocks: ReadonlyArray<string>): ReadonlyArray<string> {
    if (this.#successors.size === 0) return blocks
    const added = blocks.flatMap((block) => [...(this.#successors.get(block) ?? [])])
    return added.length === 0 ? blocks : [...new Set([...blocks, ...added])].sort(compareStrings)
  }

  /** It is a mistake to move a resource, or an instance, that the configuration still asks for. */
  checkResource({ block, module }: ResourceAddress, keys: ReadonlyArray<InstanceKey>): Array<Diagnostic> {
    const statements = this.#bySource.get(block)?.overlapping(module.steps)
    return statements ? stillDeclared(statements, keys, (from) => from.key) : []
  }

  /** The same for a module call. */
  checkCall(parent: ModuleAddress, name: string, keys: ReadonlyArray<InstanceKey>): Array<Diagnostic> {
    const statements = this.#bySource.get(within(parent.path, `module.${name}`))?.overlapping(parent.steps)
    return statements ? stillDeclared(statements, keys, (from) => from.steps.at(-1)!.key) : []
  }

  #follow(statement: MoveStatement): void {
    const { from, to } = statement
    for (const source of modulesMatching(this.state, from.steps)) {
      const module = destinationModule(statement, source)
      if (!from.resource) this.#moveModule(source, module)
      else this.#moveResource(resourceAddress(source, from.resource), resourceAddress(module, to.resource!), statement)
    }
  }

  /** Index 0 and no key stand for each other when `count` comes or goes, except in blocks that are moved by key. */
  #imply(config: MoveOutline, module: ModuleAddress, keyedBlocks: ReadonlySet<string>): void {
    for (const stored of this.state.resources(module)) {
      const declared = config.blocks.get(stored.local)
      const kind = declared?.repetition
      if (declared?.resource.mode !== "managed" || kind === "for_each" || keyedBlocks.has(stored.block)) continue
      const from = instanceAddress(stored, kind === "count" ? undefined : 0)
      if (holds(this.state, from) && (this.#refreshing || !this.#origins.has(from.text)))
        this.#moveInstance(from, instanceAddress(stored, kind === "count" ? 0 : undefined))
    }
    for (const [name, child] of config.children) {
      const plain = childModule(module, name, undefined)
      if (child.repetition === "enabled" && !keyedBlocks.has(plain.path))
        this.#moveModule(childModule(module, name, 0), plain)
      for (const instance of this.state.moduleInstances(module, name)) this.#imply(child, instance, keyedBlocks)
    }
  }

  #moveModule(from: ModuleAddress, to: ModuleAddress): void {
    const instances = instancesUnder(this.state, from)
    if (instances.length === 0) return
    if (this.state.resources(to).length > 0) return this.#block(from, to)
    for (const address of instances) {
      const module = moduleAddress([...to.steps, ...address.resource.module.steps.slice(from.steps.length)])
      this.#moveInstance(address, instanceAddress(resourceAddress(module, address.resource), address.key))
    }
  }

  #moveResource(old: ResourceAddress, next: ResourceAddress, { from, to }: MoveStatement): void {
    if (from.key !== ANY_KEY) return this.#moveInstance(instanceAddress(old, from.key), instanceAddress(next, to.key))
    const instances = this.state.instances(old)
    if (instances.length > 0 && this.state.instances(next).length > 0) return this.#block(old, next)
    for (const instance of instances) this.#moveInstance(instance, instanceAddress(next, instance.key))
  }

  #moveInstance(from: InstanceAddress, to: InstanceAddress): void {
    if (!holds(this.state, from)) return
    if (holds(this.state, to)) return this.#block(from, to)
    const state = (this.#copy ??= this.#previous.clone())
    for (const key of [undefined, ...state.deposedKeys(from)]) {
      state.set(to, key, state.object(from, key))
      state.set(from, key, undefined)
    }
    this.#origins.set(to.text, { from: this.#origins.get(from.text)?.from ?? from, to })
    this.#origins.delete(from.text)
  }

  #block(from: { readonly text: string }, to: { readonly text: string }): void {
    this.#blocked.push(`\n  ${from.text} to ${to.text}`)
  }
}
