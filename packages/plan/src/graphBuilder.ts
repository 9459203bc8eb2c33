import { components } from "@planwright/model"
import type { ExecutionGraph, Operation, OperationSpec } from "./graph.ts"

/** An order that holds unless it would close a cycle with required ones, or with those of a lower rank. */
export interface Preference {
  readonly first: number
  readonly second: number
  readonly rank: number
  /** Breaks ties within a rank, the first number first. The higher gives way, and a missing one counts as 0. */
  readonly doubts?: ReadonlyArray<number> | undefined
  /** The same order in smaller pieces. Where a cycle threatens these take its place, so that less gives way. */
  readonly pieces?: (() => ReadonlyArray<Preference>) | undefined
}

const compareStrength = ({ rank, doubts = [] }: Preference, other: Preference): number => {
  let difference = rank - other.rank
  for (let i = 0; difference === 0 && i < Math.max(doubts.length, other.doubts?.length ?? 0); i++) {
    difference = (doubts[i] ?? 0) - (other.doubts?.[i] ?? 0)
  }
  return difference
}

const JOIN: OperationSpec = { kind: "join" }
const NONE: ReadonlyArray<number> = []

/** Collects operations and their order, and makes a graph that has no cycle and no needless join. */
export class GraphBuilder {
  readonly #tasks: Array<OperationSpec> = []
  readonly #after: Array<Array<number>> = []
  readonly #preferences: Array<Preference> = []

  add(task: OperationSpec): number {
    this.#after.push([])
    return this.#tasks.push(task) - 1
  }

  join(): number {
    return this.add(JOIN)
  }

  /** An order that must hold. A cycle of these is a bug. */
  require(first: number, second: number): void {
    const after = this.#after[second]!
    // Most operations wait for one other, and a first push would reserve room for seventeen.
    if (after.length === 0) this.#after[second] = [first]
    else after.push(first)
  }

  prefer(preference: Preference): void {
    this.#preferences.push(preference)
  }

  build(): ExecutionGraph {
    this.#settlePreferences()
    const sorted = components(this.#tasks.length, (node) => this.#after[node]!)
    if (sorted.length < this.#tasks.length) throw new Error("The required order of operations has a cycle.")
    return this.#withoutNeedlessJoins(sorted.flat())
  }

  #settlePreferences(): void {
    if (this.#preferences.length === 0) return
    const all = this.#after.map((after) => [...after])
    for (const { first, second } of this.#preferences) all[second]!.push(first)
    const componentOf = new Uint32Array(all.length)
    for (const [id, members] of components(all.length, (node) => all[node]!).entries()) {
      for (const member of members) componentOf[member] = id
    }

    const contested: Array<Preference> = []
    for (const preference of this.#preferences) {
      if (componentOf[preference.first] === componentOf[preference.second]) contested.push(preference)
      else this.require(preference.first, preference.second)
    }
    const pieces = contested.flatMap((preference) => preference.pieces?.() ?? preference)
    for (const { first, second } of pieces.sort(compareStrength)) {
      const closesCycle = componentOf[first] === componentOf[second] && this.#waitsFor(first, second, componentOf)
      if (!closesCycle) this.require(first, second)
    }
  }

  #waitsFor(node: number, target: number, componentOf: Uint32Array): boolean {
    const reached = new Set([node])
    for (const current of reached) {
      if (current === target) return true
      for (const earlier of this.#after[current]!) if (componentOf[earlier] === componentOf[node]) reached.add(earlier)
    }
    return false
  }

  #withoutNeedlessJoins(order: ReadonlyArray<number>): ExecutionGraph {
    const waiters = new Uint32Array(order.length)
    const isLive = (node: number): boolean => this.#tasks[node] !== JOIN || waiters[node]! > 0
    for (const node of order.toReversed()) {
      if (isLive(node)) for (const earlier of this.#after[node]!) waiters[earlier]!++
    }

    // A join that is left out stands for the operations that it waits for.
    const standsFor: Array<ReadonlyArray<number>> = order.map(() => NONE)
    const graph: Array<Operation> = []
    const takenBy = new Int32Array(order.length).fill(-1)
    const gather = (node: number): Array<number> => {
      const found: Array<number> = []
      for (const earlier of this.#after[node]!) {
        for (const operation of standsFor[earlier]!) {
          if (takenBy[operation] !== node) found.push(operation)
          takenBy[operation] = node
        }
      }
      return found.sort((a, b) => a - b)
    }
    for (const node of order) {
      if (!isLive(node)) continue
      const earlier = this.#after[node]!
      const after = earlier.length === 1 ? standsFor[earlier[0]!]! : gather(node)
      const task = this.#tasks[node]!
      const needless = task === JOIN && (after.length <= 1 || (waiters[node] === 1 && after.length <= 8))
      standsFor[node] = needless ? after : [graph.push({ ...task, after }) - 1]
    }
    return graph
  }
}
