import type { Environment } from "../cliConfig/locations.ts"
import { InstallFailure, messageOf } from "../failure.ts"
import { Destination } from "./destination.ts"
import type { Compression } from "./tar.ts"

export type ArchiveFormat = "zip" | Compression

const FORMATS: ReadonlyMap<string, ArchiveFormat> = new Map([
  ["zip", "zip"],
  ["tar", "none"],
  ["tar.gz", "gzip"],
  ["tgz", "gzip"],
  ["tar.bz2", "bzip2"],
  ["tar.tbz2", "bzip2"],
  ["tbz2", "bzip2"],
  ["tar.xz", "xz"],
  ["txz", "xz"],
  ["tar.zst", "zstd"],
  ["tzst", "zstd"],
])

export const formatNamed = (extension: string): ArchiveFormat => {
  const format = FORMATS.get(extension)
  if (format !== undefined) return format
  throw new InstallFailure(`"${extension}" archives are not supported. Use one of ${[...FORMATS.keys()].join(", ")}.`)
}

export const formatOfPath = (path: string): ArchiveFormat | undefined =>
  [...FORMATS].find(([extension]) => path.endsWith(`.${extension}`))?.[1]

export interface Archive {
  readonly path: string
  readonly format: ArchiveFormat
  /** Where it came from, for errors. */
  readonly label: string
}

/** Unpacks into a new folder, which the caller discards on failure. */
export const unpack = async (
  { path, format, label }: Archive,
  folder: string,
  env: Environment,
  signal: AbortSignal,
): Promise<void> => {
  const destination = new Destination(folder)
  try {
    if (format === "zip") await (await import("./zip.ts")).unpackZip(path, destination, signal)
    else await (await import("./tar.ts")).unpackTar(path, format, destination, env, signal)
    destination.finish()
  } catch (cause) {
    throw new InstallFailure(`Cannot unpack ${label}: ${messageOf(cause).replace(/\.$/, "")}.`)
  }
}
