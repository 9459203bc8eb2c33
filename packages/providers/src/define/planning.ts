import {
  elementOf,
  isSingle,
  keyStep,
  mapAttributes,
  mapObjects,
  memberOf,
  members,
  nullWriteOnly,
  objectsOf,
  proposedNew,
} from "@planwright/model"
import type { AttributeSchema, BlockSchema, Member, Nested } from "@planwright/model"
import {
  identical,
  isMapping,
  isSequence,
  nullValue,
  setValue,
  tupleValue,
  typesEqual,
  unknownValue,
} from "@planwright/values"
import type { Path, Value } from "@planwright/values"
import { planningOf } from "./schema.ts"

const unknownIfNull = (held: Value, { type }: AttributeSchema): Value =>
  held.kind === "null" ? unknownValue(type) : held

export const withDefaults: (block: BlockSchema, config: Value) => Value = mapAttributes(
  (attribute) => planningOf(attribute).default !== undefined,
  (held, attribute) => {
    if (held.kind !== "null") return held
    const { nested } = attribute
    const fallback = planningOf(attribute).default!
    return nested ? mapObjects(nested, fallback, (object) => withDefaults(nested.block, object)) : fallback
  },
)

const withChangingUnknown = mapAttributes((attribute) => planningOf(attribute).changesOnUpdate, unknownIfNull)

export const withComputedUnknown: (block: BlockSchema, object: Value) => Value = mapAttributes(
  (attribute) => attribute.computed && !planningOf(attribute).default,
  unknownIfNull,
)

/** `config` already has its defaults. An object that nothing changes is planned exactly as it is. */
export const defaultPlan = (block: BlockSchema, prior: Value, config: Value): Value => {
  const wanted = nullWriteOnly(block, config)
  if (identical(proposedNew(block, prior, wanted), prior)) return prior
  return withComputedUnknown(block, proposedNew(block, prior, withChangingUnknown(block, wanted)))
}

const forces = (block: BlockSchema, { name, attribute }: Member): boolean =>
  planningOf(attribute ?? block.blocks.get(name)!).forcesReplacement === true

const holdsForcing = (block: BlockSchema): boolean =>
  members(block).some((member) => forces(block, member) || (member.nested && holdsForcing(member.nested.block)))

/** The parts of a set's elements that force replacement. Elements have no keys by which to compare them. */
const forcingParts = (nested: Nested, value: Value): Value => {
  const { block } = nested
  const parts = objectsOf(nested, value, []).map(([object]) =>
    tupleValue(
      members(block).flatMap((member) => {
        const held = memberOf(object, member)
        if (forces(block, member)) return [held]
        return member.nested && holdsForcing(member.nested.block) ? [forcingParts(member.nested, held)] : []
      }),
    ),
  )
  const uniform = parts.every((part) => typesEqual(part.type, parts[0]!.type))
  return nested.nesting === "set" && uniform && parts[0] ? setValue(parts[0].type, parts) : tupleValue(parts)
}

const keysOf = (value: Value): Iterable<string | number> =>
  isSequence(value) || isMapping(value) ? value.value.keys() : []

const forcedWithin = (nested: Nested, before: Value, after: Value, path: Path): ReadonlyArray<Path> => {
  if (isSingle(nested)) return forcedPaths(nested.block, before, after, path).length > 0 ? [path] : []
  if (after.kind === "unknown") return [path]
  if (nested.nesting === "set")
    return identical(forcingParts(nested, before), forcingParts(nested, after)) ? [] : [path]
  const absent = nullValue(nested.block.type)
  return [...new Set([...keysOf(before), ...keysOf(after)])].flatMap((key) =>
    forcedPaths(nested.block, elementOf(before, key) ?? absent, elementOf(after, key) ?? absent, [
      ...path,
      keyStep(key),
    ]),
  )
}

/** The changes that force replacement. With `always`, every change does. */
export const forcedPaths = (
  block: BlockSchema,
  prior: Value,
  planned: Value,
  path: Path,
  always = false,
): ReadonlyArray<Path> =>
  members(block).flatMap((member) => {
    const [before, after] = [memberOf(prior, member), memberOf(planned, member)]
    if (identical(before, after)) return []
    const here = [...path, member.name]
    if (always || forces(block, member)) return [here]
    return member.nested && holdsForcing(member.nested.block) ? forcedWithin(member.nested, before, after, here) : []
  })
