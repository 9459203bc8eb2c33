import { cp } from "node:fs/promises"
import { basename, join } from "node:path"
import { OPENTOFU_REGISTRY } from "@planwright/model"
import { moveIntoPlace, withStaging } from "../disk.ts"
import { InstallFailure } from "../failure.ts"
import { openSession } from "../session.ts"
import type { Session, SessionOptions } from "../session.ts"
import { staleness, wantedModule } from "./installed.ts"
import type { NamedModule, WantedModule } from "./installed.ts"
import { fromRoot, modulesFolder, salvageManifest, writeManifest } from "./manifest.ts"
import type { Manifest, ModuleFolders, ModuleRecord } from "./manifest.ts"
import type { Download, Release } from "./registry.ts"
import { formatModuleSource, joinSubfolders, redact } from "./source.ts"
import type { ModuleSource } from "./source.ts"

export interface ModuleOptions extends SessionOptions, ModuleFolders {
  /** Fetches every module again, at the newest version allowed. */
  readonly upgrade?: boolean | undefined
}

interface Located {
  readonly source: ModuleSource
  readonly version: string | undefined
  readonly download: Download
  readonly subfolder: string
}

const once = <T>(memo: Map<string, Promise<T>>, key: string, work: () => Promise<T>): Promise<T> => {
  const result = memo.get(key) ?? work()
  memo.set(key, result)
  return result
}

/** Installs the modules of one load. However many calls share a package, it is looked up and fetched once. */
export class ModuleInstaller {
  readonly #options: ModuleOptions
  readonly #session: Session
  readonly #manifest: Manifest
  readonly #releases = new Map<string, Promise<ReadonlyArray<Release>>>()
  readonly #downloads = new Map<string, Promise<Download>>()
  /** From a package's address to the first folder that got it. */
  readonly #packages = new Map<string, Promise<string>>()
  /** An upgrade fetches a module once, even if the tree is loaded twice. */
  readonly #fresh = new Set<string>()

  constructor(options: ModuleOptions) {
    this.#options = options
    this.#session = openSession(options)
    this.#manifest = salvageManifest(options)
  }

  /** Answers the module's folder, relative to the root's. */
  async install(request: NamedModule, signal: AbortSignal): Promise<string> {
    const { key } = request
    const { rootDir, upgrade } = this.#options
    if (!/^[^./\\][^/\\]*$/.test(key) || key === "modules.json")
      throw new InstallFailure(`A module cannot be installed under the name "${key}".`)
    const record = this.#manifest.get(key)
    const wanted = wantedModule(request, record)
    const mayKeep = record !== undefined && (!upgrade || this.#fresh.has(key))
    if (mayKeep && staleness(rootDir, record, wanted) === undefined) return fromRoot(rootDir, record.Dir)

    const { source, version, download, subfolder } = await this.#locate(wanted, signal)
    const Source = formatModuleSource(source)
    this.#session.report({ type: "module_fetch", key, source: redact(Source), version })
    const folder = await this.#place(key, download, signal)
    const { findSubfolder } = await import("./subfolder.ts")
    const Dir = fromRoot(rootDir, findSubfolder(folder, subfolder))
    this.#save(key, { Key: key, Source, Version: version, Dir })
    this.#fresh.add(key)
    this.#session.report({ type: "module_fetched", key, dir: Dir })
    return Dir
  }

  /** The file is read again first, since `recordModules` writes to it too. */
  #save(key: string, record?: ModuleRecord): void {
    const onDisk = salvageManifest(this.#options)
    for (const manifest of [this.#manifest, onDisk]) {
      if (record === undefined) manifest.delete(key)
      else manifest.set(key, record)
    }
    writeManifest(this.#options, onDisk)
  }

  async #locate({ source, constraints }: WantedModule, signal: AbortSignal): Promise<Located> {
    if (source.kind === "remote") {
      return { source, version: undefined, download: { source, tokenOf: undefined }, subfolder: source.subfolder }
    }
    const { listReleases, locateRelease, newestRelease } = await import("./registry.ts")
    const registries = await this.#session.network()
    const module = { ...source, host: source.host ?? OPENTOFU_REGISTRY }
    const name = `${module.host}/${module.name}`
    const release = newestRelease(
      module,
      await once(this.#releases, name, () => listReleases(registries, module, signal)),
      constraints,
    )
    const download = await once(this.#downloads, `${name} ${release.label}`, () =>
      locateRelease(registries, module, release, signal),
    )
    return {
      source: module,
      version: release.version.text,
      download,
      subfolder: joinSubfolders(download.source.subfolder, source.subfolder),
    }
  }

  /** The old copy stays until the new one is whole. */
  #place(key: string, download: Download, signal: AbortSignal): Promise<string> {
    const base = modulesFolder(this.#options)
    const target = join(base, key)
    const address = formatModuleSource({ ...download.source, subfolder: "" })
    const first = this.#packages.get(address)
    const placed = withStaging(base, async (staging) => {
      let staged = join(staging, "copy")
      if (first === undefined)
        staged = await (await import("./getters.ts")).getPackage(this.#session, download, staging, signal)
      else
        await cp(await first, staged, {
          recursive: true,
          verbatimSymlinks: true,
          filter: (path) => basename(path) !== ".git",
        })
      if (this.#manifest.has(key)) this.#save(key)
      moveIntoPlace(staged, target)
      return target
    })
    if (first === undefined) this.#packages.set(address, placed)
    return placed
  }
}
