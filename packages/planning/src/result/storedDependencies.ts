import { components, remembered } from "@planwright/model"
import { sameBlocks } from "@planwright/plan"
import type { ObjectSettings } from "@planwright/state"
import { compareStrings } from "@planwright/values"
import type { Entry } from "../changes/log.ts"
import type { LoadedObject } from "../objects/loader.ts"

/** An object, and what is stored beside it from now on. */
export interface Stored {
  readonly loaded: LoadedObject
  readonly settings: ObjectSettings
  /** The dependencies of its configuration, while it does not match that. */
  readonly coming?: ReadonlyArray<string> | undefined
}

const gains = ({ settings, coming }: Stored): boolean =>
  coming !== undefined && !sameBlocks(settings.dependencies, coming)

type DependencyList = readonly [block: string, dependencies: ReadonlyArray<string> | undefined]

/** What the objects depend on now and after the apply. Those that it creates can close a cycle too. */
const dependencyLists = (objects: ReadonlyArray<Stored>, entries: ReadonlyArray<Entry>): Array<DependencyList> => [
  ...objects.flatMap(({ loaded, settings, coming }) =>
    [settings.dependencies, coming].map((list): DependencyList => [loaded.address.resource.block, list]),
  ),
  ...entries
    .filter(({ change }) => change.action === "create")
    .map(({ change, dependencies }): DependencyList => [change.address.resource.block, dependencies]),
]

/** Numbers the blocks, so that two get the same number if each depends on the other, now or after the apply. */
const cycleNumbers = (lists: ReadonlyArray<DependencyList>): ReadonlyMap<string, number> => {
  const edges = new Map<string, Set<string>>()
  for (const [block, dependencies = []] of lists) {
    const own = remembered(edges, block, () => new Set<string>())
    for (const other of dependencies) own.add(other)
  }
  const blocks = [...edges.keys()]
  const numbers = new Map(blocks.map((block, number) => [block, number]))
  const cycles = components(blocks.length, (number) =>
    [...edges.get(blocks[number]!)!].flatMap((block) => numbers.get(block) ?? []),
  )
  return new Map(cycles.flatMap((members, id) => members.map((number) => [blocks[number]!, id])))
}

/**
 * Until an object matches its configuration it may still need its old dependencies, so it keeps those beside the new
 * ones. A new one that goes against an old one is left out: with both in state, nothing would tell which holds.
 */
export const mergeDependencies = (
  objects: ReadonlyArray<Stored>,
  entries: ReadonlyArray<Entry>,
): ReadonlyArray<Stored> => {
  const gaining = new Set(objects.filter(gains).map(({ loaded }) => loaded.address.resource.block))
  if (gaining.size === 0) return objects
  const lists = dependencyLists(objects, entries)
  // A block that nothing depends on is in no cycle, which spares a preview the search after most edits.
  const mayCycle = lists.some(([, dependencies]) => dependencies?.some((block) => gaining.has(block)))
  const cycleOf = mayCycle ? cycleNumbers(lists) : undefined
  return objects.map((each) => {
    if (!gains(each)) return each
    const { loaded, settings, coming } = each
    const added = coming!.filter(
      (block) => !cycleOf || cycleOf.get(block) !== cycleOf.get(loaded.address.resource.block),
    )
    const dependencies = [...new Set([...(settings.dependencies ?? []), ...added])].sort(compareStrings)
    return { loaded, settings: { ...settings, dependencies } }
  })
}
