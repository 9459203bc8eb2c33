import { EPHEMERAL, isMapping, mark, markedPaths, nullValue, SENSITIVE } from "@planwright/values"
import type { Path, Value } from "@planwright/values"
import type { BlockSchema } from "../schema.ts"
import { mapMembers, mapObjects, memberOf, membersHolding, objectsOf } from "./members.ts"

const sensitiveMembers = membersHolding((attribute) => attribute.sensitive)
const writeOnlyMembers = membersHolding((attribute) => attribute.writeOnly)

/** Marks the attributes that the schema calls sensitive, null and unknown ones too. */
export const markBySchema = (block: BlockSchema, value: Value): Value =>
  mapMembers(value, sensitiveMembers(block), (held, { attribute, nested }) =>
    attribute?.sensitive
      ? mark(held, SENSITIVE)
      : mapObjects(nested!, held, (object) => markBySchema(nested!.block, object)),
  )

export const hasWriteOnly = (block: BlockSchema): boolean => writeOnlyMembers(block).length > 0

/** A write-only attribute stays sensitive when it is blanked, but is no longer ephemeral. */
export const nullWriteOnly = (block: BlockSchema, value: Value): Value =>
  mapMembers(value, writeOnlyMembers(block), (held, { attribute, nested, type }) => {
    if (!attribute?.writeOnly) return mapObjects(nested!, held, (object) => nullWriteOnly(nested!.block, object))
    return held.marks & SENSITIVE ? mark(nullValue(type), SENSITIVE) : nullValue(type)
  })

const writeOnlyUnder = (block: BlockSchema, value: Value, path: Path): Array<Path> => {
  if (!isMapping(value)) return []
  return writeOnlyMembers(block).flatMap((member) => {
    const held = memberOf(value, member)
    const here = [...path, member.name]
    if (member.attribute?.writeOnly) return held.kind === "null" ? [] : [here]
    const nested = member.nested!
    return objectsOf(nested, held, here).flatMap(([object, at]) => writeOnlyUnder(nested.block, object, at))
  })
}

/** The write-only attributes that are not null. */
export const writeOnlyPaths = (block: BlockSchema, value: Value): Array<Path> => writeOnlyUnder(block, value, [])

/** Where an ephemeral value would be stored. */
export const ephemeralOutsideWriteOnly = (block: BlockSchema, value: Value): ReadonlyArray<Path> =>
  value.holds & EPHEMERAL ? markedPaths(nullWriteOnly(block, value), EPHEMERAL) : []
