import type { ProviderSource } from "@planwright/model"

/** What vouches for a provider's package. */
export type Authentication =
  | { readonly kind: "signed"; readonly keyId: string }
  /** A checksum from the registry, the mirror or the lock file. */
  | { readonly kind: "checksum" }
  | { readonly kind: "unauthenticated" }

interface PackageEvent<Type extends string> {
  readonly type: Type
  readonly source: ProviderSource
  readonly version: string
  readonly platform: string
}

/** Providers are fetched side by side, so their events interleave. No event holds a credential. */
export type InstallEvent =
  | { readonly type: "provider_builtin"; readonly source: ProviderSource }
  /** `locked` is the version that the lock file has already chosen. `constraints` may be empty. */
  | {
      readonly type: "provider_query"
      readonly source: ProviderSource
      readonly constraints: string
      readonly locked: string | undefined
    }
  | PackageEvent<"provider_reused" | "provider_cached" | "provider_fetch">
  | (PackageEvent<"provider_fetched"> & { readonly authentication: Authentication })
  | {
      readonly type: "module_fetch"
      readonly key: string
      readonly source: string
      readonly version: string | undefined
    }
  | { readonly type: "module_fetched"; readonly key: string; readonly dir: string }
  | { readonly type: "download"; readonly url: string; readonly received: number; readonly total: number | undefined }
  | { readonly type: "retry"; readonly url: string; readonly reason: string }

export type OnProgress = (event: InstallEvent) => void
