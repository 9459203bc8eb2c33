import type { InstanceAddress, ProviderAddress, RawObject } from "@planwright/model"
import type { Json, Path } from "@planwright/values"

/** One remote object as state holds it. Its attributes stay raw until a provider has upgraded them. */
export interface StoredObject extends RawObject {
  readonly provider: ProviderAddress
  readonly tainted: boolean
  readonly sensitivePaths: ReadonlyArray<Path>
  readonly private: Uint8Array | undefined
  readonly identity: { readonly version: number; readonly json: string } | undefined
  /** The `block` addresses of the resources that it depended on, sorted. */
  readonly dependencies: ReadonlyArray<string>
  readonly createBeforeDestroy: boolean
  /** It is forgotten, not deleted, even once its block is gone. */
  readonly skipDestroy: boolean
  /** Fields that we do not know, kept so that they survive a round trip. */
  readonly extra: ReadonlyMap<string, Json> | undefined
}

export interface ObjectAddress {
  readonly address: InstanceAddress
  /** Absent for an instance's current object. */
  readonly deposed?: string | undefined
}
