// A list that gains or loses an element, so that the objects of a `count` would each take on a neighbour's arguments.
import { formatKey } from "@planwright/model"
import type { ResourceChange } from "@planwright/plan"
import { groupBy } from "@planwright/render"
import { attribute } from "@planwright/values"
import type { Explainer } from "../causes/explainer.ts"
import { comparedArguments, match } from "./matching.ts"
import type { Match, Suggestion } from "./matching.ts"
import { callText } from "./moduleRenames.ts"

/** An object's address, split at the index of one resource or module call that has a `count`. */
interface Indexed {
  readonly change: ResourceChange
  readonly owner: string
  readonly index: number
  /** Its address within the instance of a module, and empty for a resource's own index. */
  readonly inner: string
}

const indexesOf = (change: ResourceChange): Array<Indexed> => {
  const { resource, key, text } = change.address
  const { steps } = resource.module
  const levels = [
    ...steps.map((step, i) => [callText(steps.slice(0, i + 1)), step.key] as const),
    [resource.text, key] as const,
  ]
  return levels.flatMap(([owner, index]) =>
    typeof index === "number" ? { change, owner, index, inner: text.slice(`${owner}[${index}].`.length) } : [],
  )
}

/** An argument that tells the instances apart, and can be shown. */
const namingArgument = (explainer: Explainer, kept: ReadonlyArray<ResourceChange>): string | undefined => {
  const objects = kept.map((change) => explainer.objects.shown(change).after)
  const names = comparedArguments(explainer, kept[0]!).toSorted((a, b) => Number(b === "name") - Number(a === "name"))
  return names.find((name) => {
    const values = objects.map((object) => attribute(object, name))
    return (
      values.every((value) => value?.kind === "string" && value.marks === 0) &&
      new Set(values.map((value) => value!.value)).size === kept.length
    )
  })
}

/** An index that is still in use cannot be moved from, so the way out is `for_each`. */
const shift = (explainer: Explainer, instances: ReadonlyArray<Indexed>): Suggestion | undefined => {
  const indexes = new Map(instances.map(({ change, index }) => [change, index]))
  const changing = [...indexes.keys()].filter(({ action }) => action !== "no-op")
  const existing = changing.filter(({ before }) => before.kind !== "null")
  const wanted = changing.filter(({ after }) => after.kind !== "null")
  if (changing.length < 2 || existing.length === 0) return undefined
  const matches = match(explainer, existing, wanted)
  const shifted = matches.filter(([old, next]) => old !== next)
  if (shifted.length === 0) return undefined
  const kept = [...indexes.keys()].filter(({ after }) => after.kind !== "null")
  const matched = new Set(matches.flat())
  const staying = kept
    .filter((change) => change.before.kind !== "null" && !matched.has(change))
    .map((change): Match => [change, change])
  const { owner, inner } = instances[0]!
  const name = namingArgument(explainer, kept)
  const keyOf = (change: ResourceChange): string =>
    String(name ? (attribute(change.after, name)!.value as string) : indexes.get(change))
  const [old, next] = shifted[0]!.map((change) => indexes.get(change))
  const more = shifted.length > 1 ? `, and ${shifted.length - 1} more` : ""
  const key = name ? name + (inner && ` of ${inner}`) : "the new index"
  return {
    text: `The count index of ${owner} has shifted: what was [${old}] is now [${next}]${more}. To keep the objects, use for_each keyed by ${key}, and add:`,
    moves: [...staying, ...matches].map(([from, to]) => [
      `${owner}[${indexes.get(from)}]`,
      owner + formatKey(keyOf(to)),
    ]),
  }
}

/** A module is judged by the first object that each of its instances has, and that has shifted. */
export const shifts = (explainer: Explainer, changes: ReadonlyArray<ResourceChange>): Array<Suggestion> =>
  [...groupBy(changes.flatMap(indexesOf), ({ owner }) => owner).values()].flatMap((all) => {
    const { size } = new Set(all.map(({ index }) => index))
    for (const instances of groupBy(all, ({ inner }) => inner).values()) {
      const found = instances.length === size && shift(explainer, instances)
      if (found) return found
    }
    return []
  })
