// The copies of a state that earlier runs left on this machine, before the state was encrypted.
import * as fs from "node:fs"
import { dirname, isAbsolute, join } from "node:path"
import { type Diagnostic, warning } from "@planwright/diagnostics"
import { MAX_TEXT_BYTES, readFile } from "@planwright/files"
import { replaceFile } from "../files.ts"
import { envelopeIn } from "./encryption.ts"

const COPY = /\.backup$|^errored\.tfstate(\.\d+)?$/

/** A state's lineage comes before its outputs and objects. */
const LINEAGE = /"lineage":\s*"([^"]*)"/
const HEAD_BYTES = 1024

/** A state that has moved to another backend has left its backups where the local one keeps them. */
export const copyFolders = (rootDir: string | undefined, workspace: string, place: string): ReadonlySet<string> =>
  new Set([
    ...(rootDir === undefined ? [] : [rootDir, join(rootDir, "terraform.tfstate.d", workspace)]),
    ...(isAbsolute(place) ? [dirname(place)] : []),
  ])

const lineageOf = (bytes: Uint8Array): string | undefined =>
  LINEAGE.exec(new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES)))?.[1]

const copiesIn = (folder: string): ReadonlyArray<string> =>
  (fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [])
    .filter((entry) => entry.isFile() && COPY.test(entry.name))
    .map(({ name }) => join(folder, name))

/**
 * Encrypts the copies that have this lineage. Those of other states stay, since they may have other keys, or none.
 * It never rejects, so that it cannot keep the state itself from being stored.
 */
export const sealCopies = async (
  folders: Iterable<string>,
  lineage: string,
  seal: (plain: Uint8Array) => Promise<Uint8Array>,
): Promise<ReadonlyArray<Diagnostic>> => {
  const problems: Array<Diagnostic> = []
  const attempt = (path: string, work: () => Promise<void>): Promise<void> =>
    work().catch((cause: unknown) => {
      const detail = `${path} may still hold the state in clear, so check it and delete that copy. ${String(cause)}`
      problems.push(warning("Cannot encrypt an older copy of the state", detail))
    })
  const sealFile = async (path: string): Promise<void> => {
    const bytes = readFile(path, MAX_TEXT_BYTES)
    if (lineageOf(bytes) === lineage && !envelopeIn(bytes)) replaceFile(path, await seal(bytes))
  }
  for (const folder of folders) {
    await attempt(folder, async () => {
      for (const path of copiesIn(folder)) await attempt(path, () => sealFile(path))
    })
  }
  return problems
}
