// The copies of a state that earlier runs left on this machine, which follow the state when its encryption changes.
import * as fs from "node:fs"
import { basename, dirname, isAbsolute, join } from "node:path"
import { type Diagnostic, warning } from "@planwright/diagnostics"
import { MAX_TEXT_BYTES, readFile } from "@planwright/files"
import { replaceFile } from "../files.ts"

const COPY = /\.backup$|^errored\.tfstate(\.\d+)?$/

/** Once emptied by a migration it follows the key too, or the next change of key could not see that it is empty. */
const LOCAL_STATE = "terraform.tfstate"

/** A state, in clear or encrypted, is a JSON object in which only a few plain fields come before the lineage. */
const OPENING = /^\s*\{(?:\s*"\w+"\s*:\s*(?:\d+|null|"[^"]*")\s*,)*?\s*"lineage"\s*:\s*"([^"]+)"/
const HEAD_BYTES = 1024
const MAX_EMPTIED_BYTES = 64 * 1024

/** A state that has moved to another backend has left its backups where the local one keeps them. */
export const copyFolders = (rootDir: string | undefined, workspace: string, place: string): ReadonlySet<string> =>
  new Set([
    ...(rootDir === undefined ? [] : [rootDir, join(rootDir, "terraform.tfstate.d", workspace)]),
    ...(isAbsolute(place) ? [dirname(place)] : []),
  ])

/** Undefined for anything that does not open as a state does. */
export const lineageOf = (bytes: Uint8Array): string | undefined =>
  OPENING.exec(new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES)))?.[1]

const headOf = (path: string): Uint8Array => {
  const [file, head] = [fs.openSync(path, "r"), Buffer.alloc(HEAD_BYTES)]
  try {
    return head.subarray(0, fs.readSync(file, head))
  } finally {
    fs.closeSync(file)
  }
}

/** Nothing shows that what cannot be read has to do with the state, so it is passed over in silence. */
const unlessUnreadable = <T>(read: () => T): T | undefined => {
  try {
    return read()
  } catch {
    return undefined
  }
}

/** Gives a stored state in clear, or rejects. */
type Reveal = (stored: Uint8Array, name: string) => Promise<Uint8Array>

/** A migration leaves an emptied state behind, whose backups belong to the one that moved. */
const isStateInUse = async (path: string, reveal: Reveal): Promise<boolean> => {
  if (unlessUnreadable(() => lineageOf(headOf(path))) === undefined) return false
  try {
    const plain = await reveal(readFile(path, MAX_EMPTIED_BYTES), path)
    const { resources, outputs } = JSON.parse(new TextDecoder().decode(plain)) as Record<string, object | undefined>
    return Object.keys({ ...resources, ...outputs }).length > 0
  } catch {
    // It is too large to be empty, or has a key of its own.
    return true
  }
}

/** States that were split by copying a file share a lineage, so a backup belongs to the state that it is named after. */
const backsUpAnother = async (path: string, place: string, reveal: Reveal): Promise<boolean> => {
  const originals = [path.replace(/\.backup$/, ""), path.replace(/\.\d+\.backup$/, "")].filter((each) => each !== path)
  if (originals.includes(place)) return false
  return (await Promise.all(originals.map((each) => isStateInUse(each, reveal)))).includes(true)
}

/** The copies of the state at `place`. Those of other states may have other keys, or none. */
export const findCopies = async (
  folders: Iterable<string>,
  place: string,
  lineage: string,
  reveal: Reveal,
): Promise<ReadonlyArray<string>> => {
  const related = [...folders].flatMap((folder) =>
    (unlessUnreadable(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [])
      .filter((entry) => entry.isFile() && (COPY.test(entry.name) || entry.name === LOCAL_STATE))
      .map(({ name }) => join(folder, name))
      .filter((path) => path !== place && unlessUnreadable(() => lineageOf(headOf(path))) === lineage),
  )
  const copies: Array<string> = []
  for (const path of related) {
    const isAnothers = basename(path) === LOCAL_STATE ? isStateInUse(path, reveal) : backsUpAnother(path, place, reveal)
    if (!(await isAnothers)) copies.push(path)
  }
  return copies
}

/**
 * Passes each file through `renew`, which answers with the same bytes to leave one alone, and tells what was done.
 * It never rejects, so that it cannot keep the state itself from being stored.
 */
export const rewriteCopies = async (
  paths: ReadonlyArray<string>,
  renew: (stored: Uint8Array, name: string) => Promise<Uint8Array>,
): Promise<ReadonlyArray<Diagnostic>> => {
  const warnings: Array<Diagnostic> = []
  const rewritten: Array<string> = []
  for (const path of paths) {
    try {
      const stored = readFile(path, MAX_TEXT_BYTES)
      const renewed = await renew(stored, path)
      if (renewed === stored) continue
      replaceFile(path, renewed)
      rewritten.push(path)
    } catch (cause) {
      const detail = `${path} stays as it was, in clear or under an earlier key. ${String(cause)}`
      warnings.push(warning("Cannot rewrite an older copy of the state", detail))
    }
  }
  if (rewritten.length === 0) return warnings
  const detail = `The state's encryption has changed, and these files are now stored as the state is:\n${rewritten.join("\n")}`
  return [...warnings, warning("Older copies of the state were rewritten", detail)]
}
