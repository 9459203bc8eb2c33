import { join } from "node:path"
import { OPENTOFU_REGISTRY, parseVersion, providerType, shortSource, TERRAFORM_REGISTRY } from "@planwright/model"
import type { ProviderSource, Version } from "@planwright/model"
import { isFile, isFolder, listFolder } from "../disk.ts"
import { describePackage, isPlatform } from "./layout.ts"
import type { Location, Supplier } from "./supplier.ts"

interface Found {
  readonly version: Version
  readonly platform: string
  readonly location: Location
}

/** Both layouts: `VERSION/PLATFORM/` and `terraform-provider-TYPE_VERSION_PLATFORM.zip`. */
export const mirroredPackages = (base: string, source: ProviderSource): ReadonlyArray<Found> => {
  const folder = join(base, source)
  const prefix = `terraform-provider-${providerType(source)}_`
  return listFolder(folder).flatMap((name): ReadonlyArray<Found> => {
    const path = join(folder, name)
    const packed = name.toLowerCase().startsWith(prefix) ? /^([^_]+)_(\w+)\.zip$/.exec(name.slice(prefix.length)) : null
    const version = parseVersion(packed?.[1] ?? name)
    if (version === undefined) return []
    if (packed) return isFile(path) ? [{ version, platform: packed[2] ?? "", location: { kind: "zip", path } }] : []
    return listFolder(path)
      .filter((platform) => isPlatform(platform) && isFolder(join(path, platform)))
      .map((platform) => ({ version, platform, location: { kind: "folder", path: join(path, platform) } }))
  })
}

const twinAdvice = (base: string, source: ProviderSource): string => {
  const twin = [OPENTOFU_REGISTRY, TERRAFORM_REGISTRY]
    .map((host) => `${host}/${shortSource(source)}`)
    .find((each) => mirroredPackages(base, each).length > 0)
  return twin === undefined ? "" : ` It has ${twin}: to use that, write it in full as the provider's source.`
}

export const filesystemMirror = (base: string): Supplier => ({
  list: async (source) => {
    const versions = mirroredPackages(base, source).map(({ version }) => version)
    return versions.length > 0
      ? { versions, warnings: [] }
      : { absent: `${base} does not have it.${twinAdvice(base, source)}` }
  },
  offer: async (id) => {
    const found = mirroredPackages(base, id.source).find(
      ({ version, platform }) => version.text === id.version.text && platform === id.platform,
    )
    if (found === undefined) return { absent: `${base} does not have ${describePackage(id)}.` }
    return { location: found.location, expected: [], vouched: [], authentication: { kind: "unauthenticated" } }
  },
})
