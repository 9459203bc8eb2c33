import {
  ANY_KEY,
  instanceAddress,
  InstanceMap,
  moduleAddress,
  providerAddress,
  resourceAddress,
} from "@planwright/model"
import type { InstanceAddress, InstanceKey, ModuleAddress, ModuleStep } from "@planwright/model"
import type { ProviderAddress, ResourceAddress } from "@planwright/model"
import { type Codec, list, numbered, plain, record, shared, text, via } from "./codec.ts"

const key: Codec<Exclude<InstanceKey, undefined>> = via(
  plain<string | number | true>(),
  (each) => (each === ANY_KEY ? true : each),
  (stored) => (stored === true ? ANY_KEY : stored),
)

/** Stores an address's parts once, and builds its texts again from them. */
const address = <T extends Parts & { readonly text: string }, Parts>(
  parts: Codec<Parts>,
  build: (parts: Parts) => T,
): Codec<T> =>
  shared(
    via(parts, (each: T) => each, build),
    (each) => each.text,
  )

export const module: Codec<ModuleAddress> = address(
  record<Pick<ModuleAddress, "steps">>({ steps: list(record<ModuleStep>({ name: text, key })) }),
  ({ steps }) => moduleAddress(steps),
)

export const resource: Codec<ResourceAddress> = address(
  record<Pick<ResourceAddress, "module" | "mode" | "type" | "name">>({ module, mode: plain(), type: text, name: text }),
  (parts) => resourceAddress(parts.module, parts),
)

export const instance: Codec<InstanceAddress> = numbered(
  via(
    record<Omit<InstanceAddress, "text">>({ resource, key }),
    (each: InstanceAddress) => each,
    (parts) => instanceAddress(parts.resource, parts.key),
  ),
  (each) => each,
  () => new InstanceMap<number>(),
)

export const provider: Codec<ProviderAddress> = address(
  record<Omit<ProviderAddress, "text">>({ module: text, source: text, alias: text, key }),
  (parts) => providerAddress(parts.module, parts.source, parts.alias, parts.key),
)
