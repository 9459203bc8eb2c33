import { hasDynamic, listValue, mapValue, nullValue, objectValue, setValue, tupleValue } from "@planwright/values"
import type { Value } from "@planwright/values"
import type { BlockSchema } from "../schema.ts"
import { mapMembers, mapObjects, members, perSchema } from "./members.ts"
import type { Member, Nested } from "./members.ts"

const noBlocks = ({ nesting, block }: Nested): Value => {
  switch (nesting) {
    case "single":
      return nullValue(block.type)
    case "group":
      return emptyValue(block)
    case "list":
      return hasDynamic(block.type) ? tupleValue([]) : listValue(block.type, [])
    case "map":
      return hasDynamic(block.type) ? objectValue([]) : mapValue(block.type, [])
    case "set":
      return setValue(block.type, [])
  }
}

/** The value of a block with nothing in it. */
export const emptyValue: (block: BlockSchema) => Value = perSchema((block) =>
  objectValue(
    members(block).map(({ name, type, attribute, nested }) => [name, attribute ? nullValue(type) : noBlocks(nested!)]),
  ),
)

const legacyBlocks: (block: BlockSchema) => ReadonlyArray<Member> = perSchema((block) =>
  members(block).filter(({ attribute, nested, type }) => !attribute && nested!.nesting !== "map" && !hasDynamic(type)),
)

/** Providers on the legacy type system answer with null for no blocks. Blocks that they compute stay unknown. */
export const normalizeLegacy = (block: BlockSchema, value: Value): Value =>
  mapMembers(value, legacyBlocks(block), (blocks, member) => {
    const nested = member.nested!
    if (blocks.kind === "null") return nested.nesting === "single" ? blocks : noBlocks(nested)
    return mapObjects(nested, blocks, (object) => normalizeLegacy(nested.block, object))
  })
