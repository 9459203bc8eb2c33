import { join } from "node:path"
import { providerType } from "@planwright/model"
import type { ProviderSource, Version } from "@planwright/model"
import { isFile, listFolder } from "../disk.ts"
import { InstallFailure } from "../failure.ts"

/** One build of one release of a provider. */
export interface PackageId {
  readonly source: ProviderSource
  readonly version: Version
  /** Such as `linux_amd64`. */
  readonly platform: string
}

const GO_NAMES: Readonly<Record<string, string>> = { win32: "windows", sunos: "solaris", x64: "amd64", ia32: "386" }

export const currentPlatform = (): string =>
  [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join("_")

export const isPlatform = (text: string): boolean => /^[a-z\d]+_[a-z\d]+$/.test(text)

/** A source becomes three folder names, so none may climb out. The second pattern is slow to compile. */
export const isProviderSource = (text: string): boolean =>
  /^[a-z\d][a-z\d.-]*(\/[a-z\d-]+){2}$/.test(text) ||
  (/^[\p{L}\p{N}][\p{L}\p{N}_.-]*(:\d+)?(\/[\p{L}\p{N}_-]+){2}$/u.test(text) && text === text.toLowerCase())

export const describePackage = ({ source, version, platform }: PackageId): string =>
  `${source} ${version.text} for ${platform}`

export const providersFolder = (dataDir: string): string => join(dataDir, "providers")

/** The layout of `.terraform/providers`, the plugin cache and unpacked mirrors alike. */
export const packageFolder = (base: string, { source, version, platform }: PackageId): string =>
  join(base, source, version.text, platform)

export const archiveName = ({ source, version, platform }: PackageId): string =>
  `terraform-provider-${providerType(source)}_${version.text}_${platform}.zip`

export const findExecutable = (folder: string, source: ProviderSource): string => {
  const prefix = `terraform-provider-${providerType(source)}`
  const found = listFolder(folder)
    .filter((name) => name === prefix || name.startsWith(`${prefix}_`) || name.startsWith(`${prefix}.`))
    .map((name) => join(folder, name))
    .find(isFile)
  if (found === undefined)
    throw new InstallFailure(`The package of ${source} in ${folder} has no program named ${prefix}.`)
  return found
}
