import { formatKey, within } from "./address.ts"
import type { InstanceKey } from "./address.ts"

/** `host/namespace/type`, in lower case. */
export type ProviderSource = string

export const BUILTIN_PROVIDER: ProviderSource = "terraform.io/builtin/terraform"
export const OPENTOFU_REGISTRY = "registry.opentofu.org"
export const TERRAFORM_REGISTRY = "registry.terraform.io"

/** One provider configuration. */
export interface ProviderAddress {
  /** The path of the module that holds its block; empty for the root. */
  readonly module: string
  readonly source: ProviderSource
  readonly alias: string | undefined
  /** Set where the block has `for_each`. */
  readonly key: InstanceKey
  /** As state stores it: `module.m.provider["host/namespace/type"].alias["key"]`. */
  readonly text: string
}

export const providerAddress = (
  module: string,
  source: ProviderSource,
  alias?: string,
  key?: InstanceKey,
): ProviderAddress => ({
  module,
  source,
  alias,
  key,
  text: within(module, `provider["${source}"]${alias === undefined ? "" : `.${alias}`}${formatKey(key)}`),
})

export const providerType = (source: ProviderSource): string => source.slice(source.lastIndexOf("/") + 1)

/** Leaves out the host of either default registry: the two serve the same providers under the same names. */
export const shortSource = (source: ProviderSource): string => {
  const slash = source.indexOf("/")
  const host = source.slice(0, slash)
  return host === OPENTOFU_REGISTRY || host === TERRAFORM_REGISTRY ? source.slice(slash + 1) : source
}
