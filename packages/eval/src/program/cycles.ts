import { error, formatRange } from "@planwright/diagnostics"
import type { Diagnostic } from "@planwright/diagnostics"
import { components } from "@planwright/model"
import type { Connectors } from "./connectors.ts"
import { draft } from "./draft.ts"
import type { Linker } from "./linker.ts"
import { prerequisitesOf } from "./node.ts"
import type { ModuleNodes, Node } from "./node.ts"

/** The strongly connected components, each after those that it needs. */
const sortedGroups = (modules: ReadonlyArray<ModuleNodes>): Array<Array<Node>> => {
  const all = modules.flatMap(({ nodes }) => nodes)
  const ids = new Map(all.map((node, id) => [node, id]))
  const edges = (id: number): Array<number> =>
    prerequisitesOf(all[id]!)
      .map((node) => ids.get(node))
      .filter((other) => other !== undefined)
  return components(all.length, edges).map((ids) => ids.map((id) => all[id]!))
}

const isCycle = (group: ReadonlyArray<Node>): boolean => group.length > 1 || group[0]!.inputs.includes(group[0]!)

/** Drops the edges in a cycle that order work but carry no value. Says whether there were any. */
const loosen = (connectors: Connectors, members: ReadonlySet<Node>): boolean => {
  const caught = [...connectors.wholeUses].filter(
    ({ user, view, completion }) => members.has(user) && (members.has(view) || members.has(completion)),
  )
  for (const use of caught) connectors.narrow(use)
  let loosened = caught.length > 0
  if (loosened) return true
  // No object may be planned from a value that its rules could still refuse.
  const hasResource = [...members].some(({ kind }) => kind === "resource")

  // Rules may use each other's variables, or a local that uses the variable. They then take the unvalidated value.
  for (const node of members) {
    if (hasResource && node.kind !== "validation") continue
    draft(node).inputs = node.inputs.map((input) => {
      if (input.kind !== "validation" || !members.has(input)) return input
      loosened = true
      return input.of
    })
    for (const [traversal, reference] of node.references) {
      if (reference.kind !== "node" || reference.node.kind !== "validation" || !members.has(reference.node)) continue
      draft(node).references.set(traversal, { ...reference, node: reference.node.of })
    }
  }
  return loosened
}

const shortestLoop = (start: Node, members: ReadonlySet<Node>): Array<Node> => {
  const reachedFrom = new Map<Node, Node>()
  const queue = [start]
  for (const node of queue) {
    for (const next of prerequisitesOf(node)) {
      if (!members.has(next) || reachedFrom.has(next)) continue
      reachedFrom.set(next, node)
      queue.push(next)
    }
  }
  const loop = [reachedFrom.get(start)!]
  while (loop.at(-1) !== start) loop.push(reachedFrom.get(loop.at(-1)!)!)
  return loop.reverse()
}

const MOST_SHOWN = 40

const cycleError = (members: ReadonlySet<Node>): Diagnostic => {
  const [start] = [...members].filter(({ range }) => range).sort((a, b) => a.index - b.index)
  const loop = shortestLoop(start!, members).filter(({ range }) => range)
  const nameOf = ({ kind, name }: Node): string => (kind === "validation" ? `${name} (validation)` : name)
  const lines = loop.slice(0, MOST_SHOWN).map((node) => `  ${nameOf(node)} (${formatRange(node.range!)}) needs`)
  if (loop.length > MOST_SHOWN) lines.push(`  ... ${loop.length - MOST_SHOWN} more, the last of which needs`)
  const detail = `None of these can be evaluated first:\n${lines.join("\n")}\n  ${nameOf(start!)}`
  return error("Cycle", detail, start!.range)
}

/** Orders the nodes of some modules. Each true cycle is reported, and cut so that the rest can still be checked. */
export const orderNodes = (
  linker: Linker,
  modules: ReadonlyArray<ModuleNodes>,
  report: (cycle: Diagnostic, members: ReadonlySet<Node>) => void = linker.report,
): Array<Node> => {
  for (;;) {
    const groups = sortedGroups(modules)
    const cycles = groups.filter(isCycle).map((group) => new Set(group))
    if (cycles.length === 0) return groups.flat()
    for (const members of cycles) {
      if (loosen(linker.connectors, members)) continue
      report(cycleError(members), members)
      for (const node of members) {
        Object.assign(node, { broken: true, inputs: node.inputs.filter((input) => !members.has(input)), gathers: [] })
      }
    }
  }
}
