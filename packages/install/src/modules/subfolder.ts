import { realpathSync } from "node:fs"
import { join } from "node:path"
import picomatch from "picomatch"
import { isFolder, isWithin, listFolder } from "../disk.ts"
import { InstallFailure } from "../failure.ts"

const matching = (folder: string, part: string): ReadonlyArray<string> => {
  const names = /[*?[]/.test(part) ? listFolder(folder).filter((name) => picomatch.isMatch(name, part)) : [part]
  return names.map((name) => join(folder, name)).filter(isFolder)
}

/** The subfolder may be a pattern with one match: `*` steps into an archive's single top folder. */
export const findSubfolder = (folder: string, subfolder: string): string => {
  let found: ReadonlyArray<string> = [folder]
  for (const part of subfolder.split("/")) found = found.flatMap((parent) => matching(parent, part))
  const [path, another] = found
  if (path === undefined) throw new InstallFailure(`The module's package has no folder "${subfolder}".`)
  if (another !== undefined)
    throw new InstallFailure(`"${subfolder}" matches more than one folder of the module's package.`)
  if (isWithin(realpathSync.native(folder), realpathSync.native(path))) return path
  throw new InstallFailure(`The subfolder "${subfolder}" is a link that leads outside its package.`)
}
