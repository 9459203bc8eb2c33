// Pairs the objects that exist with those that are wanted, by their arguments.
import type { BlockSchema } from "@planwright/model"
import type { ResourceChange } from "@planwright/plan"
import { groupBy } from "@planwright/render"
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

export type Move = readonly [from: string, to: string]

export interface Suggestion {
  readonly text: string
  readonly moves: ReadonlyArray<Move>
}

export type Match = readonly [old: ResourceChange, wanted: ResourceChange]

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
export const match = (
  explainer: Explainer,
  existing: ReadonlyArray<ResourceChange>,
  wanted: ReadonlyArray<ResourceChange>,
): Array<Match> => {
  const compared = (change: ResourceChange): ReadonlyArray<string> => comparedArguments(explainer, change)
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

/** What the provider computes for an argument that is not set is no part of the comparison. */
export const comparedArguments = (explainer: Explainer, change: ResourceChange): ReadonlyArray<string> => {
  const schema = explainer.objects.schemaOf(change)
  const body = explainer.bodyOf(change.address)
  if (!schema || !body) return []
  return argumentNames(schema).filter((name) => {
    const value = attribute(change.after, name)
    return value && isWhollyKnown(value) && (body.attributes.has(name) || !schema.attributes.get(name)?.computed)
  })
}

/** Whether a wanted object has the arguments of an existing one, as far as they are known. */
export const isAlike = (explainer: Explainer, old: ResourceChange, wanted: ResourceChange): boolean => {
  const names = comparedArguments(explainer, wanted)
  return signature(old.before, names) === signature(wanted.after, names)
}
