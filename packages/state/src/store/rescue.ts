import { existsSync, mkdtempSync, renameSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { replaceFile } from "../files.ts"

const NAME = "errored.tfstate"

const writeIn = (folder: string, bytes: Uint8Array): string => {
  const path = join(folder, NAME)
  if (existsSync(path)) {
    // An earlier one may be the only record of its objects.
    let number = 1
    while (existsSync(`${path}.${number}`)) number++
    renameSync(path, `${path}.${number}`)
  }
  replaceFile(path, bytes)
  return path
}

/** Keeps a state that could not be stored, and returns where. The temporary folder may be on a disk with room. */
export const rescue = (rootDir: string, bytes: Uint8Array): string | undefined => {
  for (const folder of [() => rootDir, () => mkdtempSync(join(tmpdir(), "planwright-"))]) {
    try {
      return writeIn(folder(), bytes)
    } catch {
      continue
    }
  }
  return undefined
}
