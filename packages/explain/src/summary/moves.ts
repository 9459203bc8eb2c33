// Objects that the plan destroys or rewrites although they only belong at another address.
import { formatKey } from "@planwright/model"
import type { ResourceChange } from "@planwright/plan"
import { groupBy, oneLine } from "@planwright/render"
import { attribute } from "@planwright/values"
import type { Explainer } from "../causes/explainer.ts"
import { comparedArguments, match } from "./matching.ts"
import type { Match } from "./matching.ts"
import { moduleRenames } from "./moduleRenames.ts"
import type { Move } from "./moduleRenames.ts"

export interface Suggestion {
  readonly text: string
  readonly moves: ReadonlyArray<Move>
}

/** An object stays with its provider: under another alias, it would be in another region or account. */
const kindOf = ({ address, provider }: ResourceChange): string =>
  `${address.resource.type} ${provider.source} ${provider.alias}${formatKey(provider.key)}`

/** Those that keep their name within a module are paired first. */
const pairs = (explainer: Explainer, changes: ReadonlyArray<ResourceChange>): Array<Match> => {
  const left = new Set(changes)
  const nameOf = (change: ResourceChange): string =>
    `${kindOf(change)} ${change.address.resource.name}${formatKey(change.address.key)}`
  return [nameOf, kindOf].flatMap((keyOf) =>
    [...groupBy(left, keyOf).values()].flatMap((group) => {
      const going = group.filter(({ action }) => action === "delete")
      const coming = group.filter(({ action }) => action === "create")
      const found = going.length > 0 ? match(explainer, going, coming) : []
      for (const change of found.flat()) left.delete(change)
      return found
    }),
  )
}

const renamed = (from: string, to: string, objects: number, moves: ReadonlyArray<Move>): Suggestion => {
  const guess = from === to ? `Instances of ${from} seem to have new keys` : `${from} seems to be renamed to ${to}`
  const kept = objects === 1 ? "the object" : `the ${objects} objects`
  return { text: `${guess}: the known arguments are equal. To keep ${kept}, add:`, moves }
}

const renames = (explainer: Explainer, changes: ReadonlyArray<ResourceChange>): Array<Suggestion> => {
  if (!changes.some(({ action }) => action === "delete")) return []
  const { objects } = explainer
  const loose = changes.filter(
    ({ action, address }) => action === "delete" || (action === "create" && !objects.drift(address)),
  )
  const modules = moduleRenames(explainer, changes, pairs(explainer, loose))
  const settled = new Set(modules.flatMap(({ matches }) => matches.flat()))
  const byCalls = groupBy(modules, ({ calls }) => calls.join(" "))
  const byResources = groupBy(
    pairs(
      explainer,
      loose.filter((change) => !settled.has(change)),
    ),
    ([old, wanted]) => `${old.address.resource.text} ${wanted.address.resource.text}`,
  )
  return [
    ...Array.from(byCalls.values(), (group) =>
      renamed(
        ...group[0]!.calls,
        group.flatMap(({ matches }) => matches).length,
        group.map(({ move }) => move),
      ),
    ),
    ...Array.from(byResources.values(), (found) => {
      const [from, to] = found[0]!.map(({ address }) => address.resource.text) as [string, string]
      // A block that is still there cannot be moved from, though an instance that it no longer has can.
      const isWhole =
        !explainer.bodyOf(found[0]![0].address) &&
        [from, to].every((resource) => objects.changes(resource).size === found.length) &&
        found.every(([old, wanted]) => old.address.key === wanted.address.key)
      const each = found.map(([old, wanted]): Move => [old.address.text, wanted.address.text])
      return renamed(from, to, found.length, isWhole ? [[from, to]] : each)
    }),
  ]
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
const shift = (explainer: Explainer, instances: ReadonlyArray<ResourceChange>): Suggestion | undefined => {
  const changing = instances.filter(({ action }) => action !== "no-op")
  const existing = changing.filter(({ before }) => before.kind !== "null")
  const wanted = changing.filter(({ after }) => after.kind !== "null")
  if (changing.length < 2 || existing.length === 0) return undefined
  const matches = match(explainer, existing, wanted)
  const shifted = matches.filter(([old, next]) => old !== next)
  if (shifted.length === 0) return undefined
  const kept = instances.filter(({ after }) => after.kind !== "null")
  const name = namingArgument(explainer, kept)
  const keyOf = ({ after, address }: ResourceChange): string =>
    String(name ? (attribute(after, name)!.value as string) : address.key)
  const { text } = instances[0]!.address.resource
  const [old, next] = shifted[0]!
  const matched = new Set(matches.flat())
  const staying = kept
    .filter((change) => change.before.kind !== "null" && !matched.has(change))
    .map((change): Match => [change, change])
  return {
    text: `The count index of ${text} has shifted: what was ${formatKey(old.address.key)} is now ${formatKey(next.address.key)}${shifted.length > 1 ? `, and ${shifted.length - 1} more` : ""}. To keep the objects, use for_each keyed by ${name ?? "the new index"}, and add:`,
    moves: [...staying, ...matches].map(([from, to]) => [from.address.text, text + formatKey(keyOf(to))]),
  }
}

export const suggestMoves = (explainer: Explainer): Array<Suggestion> => {
  const changes = explainer.plan.changes.filter(
    ({ address, deposed }) => address.resource.mode === "managed" && deposed === undefined,
  )
  const counted = groupBy(
    changes.filter(({ address }) => typeof address.key === "number"),
    ({ address }) => address.resource.text,
  )
  return [
    ...renames(explainer, changes),
    ...[...counted.values()].flatMap((instances) => shift(explainer, instances) ?? []),
  ]
}

export const movedBlocks = ({ moves }: Suggestion): string =>
  moves.map(([from, to]) => `moved {\n  from = ${oneLine(from)}\n  to   = ${oneLine(to)}\n}\n`).join("")
