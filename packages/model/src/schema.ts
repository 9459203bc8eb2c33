import type { Parameter } from "@planwright/hcl"
import { dynamicType, hasDynamic, listType, mapType, objectType, setType } from "@planwright/values"
import type { ObjectType, Type } from "@planwright/values"
import type { ResourceMode } from "./address.ts"

export type Nesting = "single" | "list" | "set" | "map"

export interface Documented {
  readonly description?: string | undefined
  readonly markdown?: boolean | undefined
  readonly deprecated?: boolean | undefined
  readonly deprecationMessage?: string | undefined
}

export interface AttributeSchema extends Documented {
  /** The type of its values, also when it is `nested`. */
  readonly type: Type
  readonly nested?: { readonly nesting: Nesting; readonly block: BlockSchema } | undefined
  readonly required?: boolean | undefined
  readonly optional?: boolean | undefined
  readonly computed?: boolean | undefined
  readonly sensitive?: boolean | undefined
  readonly writeOnly?: boolean | undefined
}

export interface NestedBlockSchema {
  /** A `group` is a single block that is never null. */
  readonly nesting: Nesting | "group"
  readonly block: BlockSchema
  readonly minItems?: number | undefined
  readonly maxItems?: number | undefined
}

/** The body of a block, or the objects of a nested attribute. */
export interface BlockSchema extends Documented {
  readonly attributes: ReadonlyMap<string, AttributeSchema>
  readonly blocks: ReadonlyMap<string, NestedBlockSchema>
  /** The type of its values. */
  readonly type: ObjectType
}

export interface IdentitySchema {
  readonly version: number
  /** `required` and `optional` say what an import must give. */
  readonly block: BlockSchema
}

export interface ResourceSchema {
  readonly version: number
  readonly block: BlockSchema
  readonly identity?: IdentitySchema | undefined
}

export interface FunctionSignature extends Documented {
  readonly summary?: string | undefined
  readonly parameters: ReadonlyArray<Parameter & Documented>
  readonly variadic?: (Parameter & Documented) | undefined
  readonly returns: Type
}

/** Types are asked for one at a time, because decoding all of a large provider's takes a second. */
export interface ProviderSchema {
  readonly provider: BlockSchema
  readonly providerMeta: BlockSchema | undefined
  resource(mode: ResourceMode, type: string): ResourceSchema | undefined
  resourceTypes(mode: ResourceMode): ReadonlyArray<string>
  function(name: string): FunctionSignature | undefined
  functionNames(): ReadonlyArray<string>
}

/** The type of a nested attribute that holds such objects. */
export const nestedType = (nesting: Nesting | "group", element: Type): Type => {
  if (nesting === "list") return listType(element)
  if (nesting === "map") return mapType(element)
  return nesting === "set" ? setType(element) : element
}

/** Blocks whose attributes can differ in type are held in a tuple or an object, whose type depends on them. */
export const nestedBlockType = ({ nesting, block }: NestedBlockSchema): Type =>
  (nesting === "list" || nesting === "map") && hasDynamic(block.type) ? dynamicType : nestedType(nesting, block.type)

export const blockSchema = (
  attributes: Iterable<readonly [string, AttributeSchema]>,
  blocks: Iterable<readonly [string, NestedBlockSchema]> = [],
  documentation: Documented = {},
): BlockSchema => {
  const schema = { ...documentation, attributes: new Map(attributes), blocks: new Map(blocks) }
  const types = new Map<string, Type>()
  for (const [name, attribute] of schema.attributes) types.set(name, attribute.type)
  for (const [name, nested] of schema.blocks) types.set(name, nestedBlockType(nested))
  return { ...schema, type: objectType(types) }
}
