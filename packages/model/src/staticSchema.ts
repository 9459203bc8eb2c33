import type { ResourceMode } from "./address.ts"
import { blockSchema } from "./schema.ts"
import type { BlockSchema, FunctionSignature, ProviderSchema, ResourceSchema } from "./schema.ts"

/** The part of a map that a schema needs. */
export interface Catalog<T> {
  get(name: string): T | undefined
  keys(): Iterable<string>
}

/** Lists its entries on first use, and decodes each when it is first asked for. */
export const lazyCatalog = <Raw, T>(
  list: () => Iterable<readonly [string, Raw]>,
  decode: (raw: Raw, name: string) => T,
): Catalog<T> => {
  let listed: ReadonlyMap<string, Raw> | undefined
  const entries = (): ReadonlyMap<string, Raw> => (listed ??= new Map(list()))
  const decoded = new Map<string, T>()
  return {
    keys: () => entries().keys(),
    get(name) {
      const known = decoded.get(name)
      if (known !== undefined) return known
      const raw = entries().get(name)
      if (raw !== undefined) decoded.set(name, decode(raw, name))
      return decoded.get(name)
    },
  }
}

export type SchemaParts = { readonly [Mode in ResourceMode]?: Catalog<ResourceSchema> | undefined } & {
  readonly provider?: BlockSchema | undefined
  readonly providerMeta?: BlockSchema | undefined
  readonly functions?: Catalog<FunctionSignature> | undefined
}

export const staticSchema = (parts: SchemaParts): ProviderSchema => ({
  provider: parts.provider ?? blockSchema([]),
  providerMeta: parts.providerMeta,
  resource: (mode, type) => parts[mode]?.get(type),
  resourceTypes: (mode) => [...(parts[mode]?.keys() ?? [])].sort(),
  function: (name) => parts.functions?.get(name),
  functionNames: () => [...(parts.functions?.keys() ?? [])].sort(),
})
