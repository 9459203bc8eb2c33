import type { PlanningOracle } from "@planwright/eval"
import { remembered, staticSchema } from "@planwright/model"
import type { ProviderSchema, ProviderSource, ResourceMode, ResourceName, ResourceSchema } from "@planwright/model"
import type { State } from "@planwright/state"
import * as Effect from "effect/Effect"

const narrowed = (schema: ProviderSchema, resources: ReadonlyArray<ResourceName>): ProviderSchema => {
  const types: { [Mode in ResourceMode]?: Map<string, ResourceSchema> } = {}
  for (const { mode, type } of resources) {
    const found = !types[mode]?.has(type) && schema.resource(mode, type)
    if (found) (types[mode] ??= new Map()).set(type, found)
  }
  return staticSchema({ provider: schema.provider, ...types })
}

/** The schemas of the types that the configuration and the states use, so that a plan can be read without providers. */
export const schemasInUse = Effect.fnUntraced(function* (
  oracle: PlanningOracle,
  states: ReadonlyArray<State>,
): Effect.fn.Return<ReadonlyMap<ProviderSource, ProviderSchema>> {
  const used = new Map<ProviderSource, Array<ResourceName>>(oracle.outline.providers.map((source) => [source, []]))
  for (const { provider, resource } of oracle.outline.blocks)
    if (provider) remembered(used, provider, () => []).push(resource)
  for (const state of states)
    for (const { address, provider } of state.resourceProviders())
      remembered(used, provider.source, () => []).push(address)

  const schemas = new Map<ProviderSource, ProviderSchema>()
  for (const [source, resources] of used) {
    const schema = yield* oracle.schema(source)
    if (schema) schemas.set(source, narrowed(schema, resources))
  }
  return schemas
})
