// The copies of a state that earlier runs left on this machine, which follow the state when its encryption changes.
import * as fs from "node:fs"
import { dirname, isAbsolute, join } from "node:path"
import { type Diagnostic, warning } from "@planwright/diagnostics"
import { linkTarget, MAX_TEXT_BYTES, readFile } from "@planwright/files"
import { replaceFile } from "../files.ts"
import type { StateSlot } from "../store/backend.ts"
import { DEFAULT_WORKSPACE } from "../store/store.ts"

const COPY = /\.backup$|^errored\.tfstate(\.\d+)?$/

/** A state, in clear or encrypted, is a JSON object in which only a few plain fields come before the lineage. */
const OPENING = /^\s*\{(?:\s*"\w+"\s*:\s*(?:\d+|null|"[^"]*")\s*,)*?\s*"lineage"\s*:\s*"([^"]+)"/
const HEAD_BYTES = 1024
const MAX_EMPTIED_BYTES = 64 * 1024

export interface CopyPlaces {
  readonly folders: ReadonlySet<string>
  /** Where the workspace's state was before it had a backend. A migration empties that file, and leaves its backups. */
  readonly formerFile: string | undefined
}

export const copyPlaces = (rootDir: string | undefined, workspace: string, slot: StateSlot): CopyPlaces => {
  const beside = isAbsolute(slot.name) ? [dirname(slot.name)] : []
  if (rootDir === undefined) return { folders: new Set(beside), formerFile: undefined }
  const workspaceDir = join(rootDir, "terraform.tfstate.d", workspace)
  const formerFile = join(workspace === DEFAULT_WORKSPACE ? rootDir : workspaceDir, "terraform.tfstate")
  const folders = new Set([rootDir, workspaceDir, ...beside])
  return { folders, formerFile: slot.isRedirected ? undefined : formerFile }
}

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

/** The place of a state that is not local is no path. */
const isSameFile = (path: string, place: string): boolean =>
  isAbsolute(place) && unlessUnreadable(() => linkTarget(path) === linkTarget(place)) === true

/** Gives a stored state in clear, or rejects. */
type Reveal = (stored: Uint8Array, name: string) => Promise<Uint8Array>

/** The other engines empty a file to zero bytes. */
const isEmptied = async (path: string, reveal: Reveal): Promise<boolean> => {
  try {
    const stored = readFile(path, MAX_EMPTIED_BYTES)
    if (stored.length === 0) return true
    const plain = await reveal(stored, path)
    const { resources, outputs } = JSON.parse(new TextDecoder().decode(plain)) as Record<string, object | undefined>
    return Object.keys({ ...resources, ...outputs }).length === 0
  } catch {
    // It is missing, is too large to be empty, or has a key of its own.
    return false
  }
}

/** A file of zero bytes counts, since a failed write leaves one, and its backup is then all that there is. */
const isState = (path: string): boolean => {
  const head = unlessUnreadable(() => headOf(path))
  return head !== undefined && (head.length === 0 || lineageOf(head) !== undefined)
}

/** States that were split by copying a file share a lineage, so a backup belongs to the state that it is named after. */
const backsUpAnother = (path: string, own: ReadonlyArray<string>): boolean => {
  const originals = [path.replace(/\.backup$/, ""), path.replace(/\.\d+\.backup$/, "")].filter((each) => each !== path)
  return !originals.some((each) => own.includes(each)) && originals.some(isState)
}

/** The copies of the state at `place`. Those of other states may have other keys, or none. */
export const findCopies = async (
  { folders, formerFile }: CopyPlaces,
  place: string,
  lineage: string,
  reveal: Reveal,
): Promise<ReadonlyArray<string>> => {
  // The emptied file follows the key too, or the next change of key could not see that it is empty.
  const own = formerFile !== undefined && (await isEmptied(formerFile, reveal)) ? [place, formerFile] : [place]
  return [...folders].flatMap((folder) =>
    (unlessUnreadable(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [])
      .filter((entry) => entry.isFile() && (COPY.test(entry.name) || own.includes(join(folder, entry.name))))
      .map(({ name }) => join(folder, name))
      .filter((path) => !isSameFile(path, place) && unlessUnreadable(() => lineageOf(headOf(path))) === lineage)
      .filter((path) => !backsUpAnother(path, own)),
  )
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
