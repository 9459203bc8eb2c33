import { bool, bytes, int, message, string } from "./protobuf.ts"

// Whatever can nest is held as bytes, and decoded in its turn.

const attributeFields = {
  name: [1, string],
  type: [2, bytes],
  description: [3, string],
  required: [4, bool],
  optional: [5, bool],
  computed: [6, bool],
  sensitive: [7, bool],
  markdown: [8, bool],
  deprecated: [9, bool],
} as const

export const Attribute5 = message({ ...attributeFields, writeOnly: [10, bool], deprecationMessage: [11, string] })
export const Attribute6 = message({
  ...attributeFields,
  nested: [10, message({ attributes: [1, bytes, "repeated"], nesting: [3, int] })],
  writeOnly: [11, bool],
  deprecationMessage: [12, string],
})

/** In the order of their numbers, from 1. */
export const NESTINGS = ["single", "list", "set", "map", "group"] as const

const NestedBlock = message({
  name: [1, string],
  block: [2, bytes],
  nesting: [3, int],
  minItems: [4, int],
  maxItems: [5, int],
})

export const Block = message({
  attributes: [2, bytes, "repeated"],
  blocks: [3, NestedBlock, "repeated"],
  description: [4, string],
  markdown: [5, bool],
  deprecated: [6, bool],
  deprecationMessage: [7, string],
})

export const Schema = message({ version: [1, int], block: [2, bytes] })
export const ActionSchema = message({ schema: [1, bytes] })

const IdentityAttribute = message({
  name: [1, string],
  type: [2, bytes],
  required: [3, bool],
  optional: [4, bool],
  description: [5, string],
})
export const WireIdentitySchema = message({ version: [1, int], attributes: [2, IdentityAttribute, "repeated"] })

export const WireParameter = message({
  name: [1, string],
  type: [2, bytes],
  allowNull: [3, bool],
  allowUnknown: [4, bool],
  description: [5, string],
})

export const Signature = message({
  parameters: [1, WireParameter, "repeated"],
  variadic: [2, WireParameter],
  returns: [3, message({ type: [1, bytes] })],
  summary: [4, string],
  description: [5, string],
  markdown: [6, bool],
  deprecationMessage: [7, string],
})
