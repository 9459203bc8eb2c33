import { localName, selects, within } from "@planwright/model"
import type { InstanceAddress, Selector } from "@planwright/model"
import type { PreparedConfig } from "./environment.ts"
import { isAction, prerequisitesOf } from "./program/node.ts"
import type { ModuleNodes, Node, Program } from "./program/node.ts"
import { callersOf } from "./walk/actions.ts"

/** The part of a configuration that a plan covers. */
export interface Selection {
  /** Whether a node is evaluated for its own sake. Others still are when something needs their value. */
  readonly forces: (node: Node) => boolean
  readonly includes: (address: InstanceAddress) => boolean
}

export interface Targeting {
  readonly targets?: ReadonlyArray<Selector> | undefined
  readonly excludes?: ReadonlyArray<Selector> | undefined
  readonly invoke?: Selector | undefined
}

/** Tests an address against many selectors without trying each. */
export const matcher = (selectors: ReadonlyArray<Selector>): ((address: InstanceAddress) => boolean) => {
  const texts = new Set(selectors.flatMap(({ resource, text }) => (resource ? [text] : [])))
  const modules = selectors.filter(({ resource }) => !resource)
  return (address) =>
    texts.has(address.text) || texts.has(address.resource.text) || modules.some((module) => selects(module, address))
}

const namedNodes = ({ modules }: Program, { module, resource }: Selector): Array<Node> => {
  if (resource) return [modules.get(module.path)?.resources.get(localName(resource)) ?? []].flat()
  return [...modules.values()]
    .filter(({ config }) => `${config.path}.`.startsWith(`${module.path}.`))
    .flatMap((inside) => [...(inside.call ? [inside.call] : []), ...inside.resources.values()])
    .filter((node) => !isAction(node))
}

/** The calls that lead towards a selector, since orphans can be there even when nothing declared is. */
const callsTowards = ({ root }: Program, { module }: Selector): Array<Node> => {
  const calls: Array<Node> = []
  let at: ModuleNodes | undefined = root
  for (const { name } of module.steps) {
    at = at?.calls.get(name)?.child
    if (at?.call) calls.push(at.call)
  }
  return calls
}

const nodeAt = ({ modules }: Program, { resource }: InstanceAddress): Node | undefined =>
  modules.get(resource.module.path)?.resources.get(resource.local)

const including = (
  { program, dependencies }: PreparedConfig,
  targets: ReadonlyArray<Selector>,
  invoke: Selector | undefined,
): Selection => {
  const named = new Set(targets.flatMap((target) => namedNodes(program, target)))
  const actions = invoke ? namedNodes(program, invoke) : []
  const callers = targets.length > 0 ? [] : actions.flatMap((node) => (node.kind === "resource" ? callersOf(node) : []))
  const forced = new Set([
    ...named,
    ...actions,
    ...callers,
    ...targets.flatMap((target) => callsTowards(program, target)),
  ])
  for (const node of forced) for (const input of prerequisitesOf(node)) forced.add(input)
  for (const output of invoke ? [] : program.root.outputs.values()) {
    const used = dependencies.resources(output)
    if (used.length > 0 && used.every((node) => forced.has(node))) forced.add(output)
  }
  const matches = matcher(targets)
  return {
    forces: (node) => forced.has(node),
    includes: (address) => {
      const node = nodeAt(program, address)
      return matches(address) || (node !== undefined && forced.has(node) && !named.has(node))
    },
  }
}

const excluding = ({ program }: PreparedConfig, excludes: ReadonlyArray<Selector>): Selection => {
  const [whole, partly] = [new Set<Node>(), new Set<Node>()]
  for (const selector of excludes) {
    const { module, resource } = selector
    const keyless = selector.text === (resource ? within(module.path, localName(resource)) : module.path)
    for (const node of namedNodes(program, selector)) if (node.kind === "resource") (keyless ? whole : partly).add(node)
  }
  // Within a module that is excluded by key, only that instance's resources depend on each other.
  const behindPart = new Set<Node>()
  for (const node of program.order) {
    const inputs = prerequisitesOf(node)
    if (inputs.some((input) => whole.has(input))) whole.add(node)
    if (inputs.some((input) => partly.has(input) || behindPart.has(input))) behindPart.add(node)
  }
  const forces = (node: Node): boolean => !whole.has(node) && (partly.has(node) || !behindPart.has(node))
  const matches = matcher(excludes)
  return {
    forces,
    includes: (address) => {
      const node = nodeAt(program, address)
      return !matches(address) && (node === undefined || forces(node))
    },
  }
}

export const select = (config: PreparedConfig, { targets = [], excludes = [], invoke }: Targeting): Selection => {
  if (targets.length > 0 || invoke) return including(config, targets, invoke)
  return excludes.length > 0 ? excluding(config, excludes) : { forces: () => true, includes: () => true }
}
