// Objects that the plan destroys or rewrites although they only belong at another address.
import { formatKey } from "@planwright/model"
import type { BlockSchema } from "@planwright/model"
import type { ResourceChange } from "@planwright/plan"
import { groupBy, resourceSchema } from "@planwright/render"
import {
  attribute,
  dynamicType,
  isMapping,
  isSequence,
  isWhollyKnown,
  unmarkDeep,
  valueToJson,
} from "@planwright/values"
import type { Value } from "@planwright/values"
import type { Explainer } from "../causes/explainer.ts"

export interface Suggestion {
  readonly text: string
  readonly moves: ReadonlyArray<readonly [from: string, to: string]>
}

type Match = readonly [old: ResourceChange, wanted: ResourceChange]

/** Older providers cannot tell these from an argument that is not set. */
const isBlank = (value: Value | undefined): boolean =>
  !value ||
  (isSequence(value)
    ? value.value.length === 0
    : isMapping(value)
      ? value.value.size === 0
      : value.kind !== "unknown" && !value.value)

const argumentNames = ({ type, attributes }: BlockSchema): Array<string> =>
  [...type.attributes.keys()].filter((name) => attributes.get(name)?.optional || !attributes.get(name)?.computed)

const signature = (object: Value, names: ReadonlyArray<string>): string =>
  names
    .map((name) => attribute(object, name))
    .map((value) => (isBlank(value) ? "" : valueToJson(unmarkDeep(value!), dynamicType)))
    .join("\n")

/** Pairs existing objects with wanted ones whose arguments, as far as they are known, are equal. */
const match = (
  existing: ReadonlyArray<ResourceChange>,
  wanted: ReadonlyArray<ResourceChange>,
  compared: (change: ResourceChange) => ReadonlyArray<string>,
): Array<Match> => {
  const taken = new Set<ResourceChange>()
  const matches: Array<Match> = []
  for (const alike of groupBy(wanted, (change) => compared(change).join()).values()) {
    const names = compared(alike[0]!)
    const free = groupBy(existing.filter((change) => !taken.has(change)).reverse(), ({ before }) =>
      signature(before, names),
    )
    for (const change of alike) {
      // With no arguments to go by, only a lone pair is likely.
      const isTelling =
        names.some((name) => !isBlank(attribute(change.after, name))) || existing.length + wanted.length === 2
      const old = isTelling ? free.get(signature(change.after, names))?.pop() : undefined
      if (!old) continue
      taken.add(old)
      matches.push([old, change])
    }
  }
  return matches
}

const schemaOf = ({ plan }: Explainer, { provider, address }: ResourceChange): BlockSchema | undefined =>
  resourceSchema(plan.schemas, provider.source, address.resource)?.block

/** What the provider computes for an argument that is not set is no part of the comparison. */
const comparedArguments = (explainer: Explainer, change: ResourceChange): ReadonlyArray<string> => {
  const schema = schemaOf(explainer, change)
  const body = explainer.bodyOf(change.address)
  if (!schema || !body) return []
  return argumentNames(schema).filter((name) => {
    const value = attribute(change.after, name)
    return value && isWhollyKnown(value) && (body.attributes.has(name) || !schema.attributes.get(name)?.computed)
  })
}

const renames = (explainer: Explainer, changes: ReadonlyArray<ResourceChange>): Array<Suggestion> => {
  const coming = changes.filter(({ action, address }) => action === "create" && !explainer.objects.drift(address))
  const going = groupBy(
    changes.filter(({ action }) => action === "delete"),
    ({ address }) => address.resource.type,
  )
  const matches = [...groupBy(coming, ({ address }) => address.resource.type)].flatMap(([type, wanted]) =>
    going.has(type) ? match(going.get(type)!, wanted, (change) => comparedArguments(explainer, change)) : [],
  )
  const byResources = groupBy(
    matches,
    ([old, wanted]) => `${old.address.resource.text} ${wanted.address.resource.text}`,
  )
  return Array.from(byResources.values(), (pairs) => {
    const [from, to] = pairs[0]!.map(({ address }) => address.resource.text) as [string, string]
    const isWhole =
      [from, to].every((resource) => explainer.objects.changes(resource).size === pairs.length) &&
      pairs.every(([old, wanted]) => old.address.key === wanted.address.key)
    return {
      text: `${from === to ? `Instances of ${from} seem to have new keys` : `${from} seems to be renamed to ${to}`}: the arguments are equal. To keep the ${pairs.length === 1 ? "object" : "objects"}, add:`,
      moves: isWhole ? [[from, to]] : pairs.map(([old, wanted]) => [old.address.text, wanted.address.text]),
    }
  })
}

/** An argument that tells the instances apart, and can be shown. */
const namingArgument = (explainer: Explainer, kept: ReadonlyArray<ResourceChange>): string | undefined => {
  const objects = kept.map((change) => explainer.objects.marked(change).after)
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
  const matches = match(existing, wanted, (change) => comparedArguments(explainer, change))
  const shifted = matches.filter(([old, next]) => old !== next)
  if (shifted.length === 0) return undefined
  const kept = instances.filter(({ after }) => after.kind !== "null")
  const name = namingArgument(explainer, kept)
  const keyOf = ({ after, address }: ResourceChange): string =>
    String(name ? (attribute(after, name)!.value as string) : address.key)
  const { text } = instances[0]!.address.resource
  const [old, next] = shifted[0]!
  const unchanged = instances.filter(({ action }) => action === "no-op").map((change): Match => [change, change])
  return {
    text: `The count index of ${text} has shifted: what was ${formatKey(old.address.key)} is now ${formatKey(next.address.key)}${shifted.length > 1 ? `, and ${shifted.length - 1} more` : ""}. To keep the objects, use for_each keyed by ${name ?? "the new index"}, and add:`,
    moves: [...unchanged, ...matches].map(([from, to]) => [from.address.text, text + formatKey(keyOf(to))]),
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
  moves.map(([from, to]) => `moved {\n  from = ${from}\n  to   = ${to}\n}\n`).join("")
