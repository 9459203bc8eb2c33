import { matcher } from "@planwright/eval"
import type { Diagnostic } from "@planwright/hcl"
import { rootModule } from "@planwright/model"
import type { InstanceAddress } from "@planwright/model"
import * as Effect from "effect/Effect"
import { BlockSet } from "./entry.ts"
import { instancesUnder } from "./moves.ts"
import { forAll, planUnwanted } from "./orphans.ts"
import type { Planner } from "./planner.ts"

interface Candidate {
  readonly address: InstanceAddress
  /** By state and by the configuration. */
  readonly dependencies: ReadonlyArray<string>
}

/** Adds to `chosen` until `joins` holds for no other candidate. */
const closure = (
  candidates: ReadonlyArray<Candidate>,
  joins: (candidate: Candidate) => boolean,
  added: (candidate: Candidate) => void,
): Set<Candidate> => {
  const chosen = new Set<Candidate>()
  for (let size = -1; size < chosen.size;) {
    size = chosen.size
    for (const candidate of candidates) {
      if (chosen.has(candidate) || !joins(candidate)) continue
      chosen.add(candidate)
      added(candidate)
    }
  }
  return chosen
}

/** A target takes its dependents with it, and an exclusion keeps its dependencies. */
const doomed = (
  { options: { targets = [], excludes = [] } }: Planner,
  candidates: ReadonlyArray<Candidate>,
): ReadonlyArray<Candidate> => {
  const matches = matcher([...targets, ...excludes])
  if (targets.length > 0) {
    const going = new BlockSet()
    const joins = ({ address, dependencies }: Candidate): boolean =>
      matches(address) || dependencies.some((block) => going.has(block, address.resource.module))
    return [...closure(candidates, joins, ({ address }) => going.add(address.resource))]
  }
  // A kept object asks for its dependencies by block, in whichever module instances it shares with them.
  const needs = new Map<string, Set<InstanceAddress["resource"]["module"]>>()
  const isNeeded = ({ address: { resource } }: Candidate): boolean => {
    const itself = new BlockSet()
    itself.add(resource)
    return [...(needs.get(resource.block) ?? [])].some((module) => itself.has(resource.block, module))
  }
  const kept = closure(
    excludes.length > 0 ? candidates : [],
    (candidate) => matches(candidate.address) || isNeeded(candidate),
    ({ address, dependencies }) => {
      for (const block of dependencies) needs.set(block, (needs.get(block) ?? new Set()).add(address.resource.module))
    },
  )
  return candidates.filter((candidate) => !kept.has(candidate))
}

/** Plans to delete what the walk has refreshed, and what depends on that. */
export const planDestroy: (planner: Planner) => Effect.Effect<ReadonlyArray<Diagnostic>> = Effect.fnUntraced(
  function* (planner) {
    const { state, oracle, options } = planner
    const narrowed = (options.targets?.length ?? 0) + (options.excludes?.length ?? 0) > 0
    const candidates: Array<Candidate> = []
    const stored = instancesUnder(state, rootModule)
    for (const address of [...stored, ...planner.ledger.newlyRead(state)]) {
      const objects = [undefined, ...state.deposedKeys(address)].flatMap((key) => state.object(address, key) ?? [])
      const configured = narrowed ? (yield* oracle.lifecycle(address.resource)).value.dependencies : []
      candidates.push({
        address,
        dependencies: narrowed ? [...configured, ...objects.flatMap(({ dependencies }) => dependencies)] : [],
      })
    }

    return yield* forAll(planner, doomed(planner, candidates), ({ address }) => {
      if (address.resource.mode === "managed") {
        const read = planner.refresh && oracle.isTargeted(address)
        const objects = [undefined, ...state.deposedKeys(address)]
        return forAll(planner, objects, (deposed) => planUnwanted(planner, { address, deposed }, "destroy", read))
      }
      // The result stays until the apply, whose providers may be configured from it.
      planner.discardedData.push(address)
      return Effect.succeed([])
    })
  },
)
