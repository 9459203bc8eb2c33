import { shortSource } from "@planwright/model"
import type { ProviderSchema, ProviderSource, ResourceName, ResourceSchema } from "@planwright/model"

export type Schemas = ReadonlyMap<ProviderSource, ProviderSchema>

/** State may name a provider under the other default registry. */
export const providerSchema = (schemas: Schemas, source: ProviderSource): ProviderSchema | undefined =>
  schemas.get(source) ?? [...schemas].find(([other]) => shortSource(other) === shortSource(source))?.[1]

export const resourceSchema = (
  schemas: Schemas,
  source: ProviderSource,
  { mode, type }: ResourceName,
): ResourceSchema | undefined => providerSchema(schemas, source)?.resource(mode, type)
