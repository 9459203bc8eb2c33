import { cp } from "node:fs/promises"
import { tmpdir } from "node:os"
import { basename, join, resolve } from "node:path"
import { listFolder, withStaging } from "../disk.ts"
import { InstallFailure } from "../failure.ts"
import type { SessionOptions } from "../session.ts"
import { ModuleInstaller } from "./installing.ts"

const isShown = (path: string): boolean => !basename(path).startsWith(".")

/** Hidden files stay behind, as with the reference engines: they are a repository's or a working folder's own. */
export const copyModule = async (options: SessionOptions, given: string, signal: AbortSignal): Promise<void> => {
  const { rootDir } = options
  if (listFolder(rootDir).some((name) => name !== ".terraform")) {
    throw new InstallFailure(`The folder ${rootDir} is not empty.`)
  }
  const source = /^\.\.?([/\\]|$)/.test(given) ? resolve(rootDir, given) : given
  await withStaging(tmpdir(), async (dataDir) => {
    const installer = new ModuleInstaller({ ...options, dataDir })
    const folder = resolve(
      rootDir,
      await installer.install({ key: "root", source, versionConstraint: undefined }, signal),
    )
    for (const name of listFolder(folder).filter(isShown)) {
      await cp(join(folder, name), join(rootDir, name), { recursive: true, verbatimSymlinks: true, filter: isShown })
    }
  })
}
