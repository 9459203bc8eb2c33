import * as fs from "node:fs"
import { join, resolve } from "node:path"
import { linkTarget, MAX_TEXT_BYTES, PRIVATE, readFile, unlessMissing } from "@planwright/files"
import { envelopeIn } from "../encryption/encryption.ts"
import { companion, removeFile, replaceFile } from "../files.ts"
import { parseState } from "../format/parse.ts"
import { FileLog } from "../journal/fileLog.ts"
import { parseLockInfo } from "../store/backend.ts"
import type { StateSlot } from "../store/backend.ts"
import { makeStore } from "../store/makeStore.ts"
import { DEFAULT_WORKSPACE } from "../store/store.ts"
import type { StateStore } from "../store/store.ts"
import { LockedFile, unfinishedWrite } from "./lockedFile.ts"

/** Paths are relative to `rootDir`. */
export interface LocalOptions {
  readonly rootDir: string
  /** The default workspace's file. */
  readonly path?: string | undefined
  /** The folder of the other workspaces. */
  readonly workspaceDir?: string | undefined
  /** `-state`: the file to use, whatever the workspace. */
  readonly state?: string | undefined
  /** `-state-out`: the file to write, leaving the other as it is. */
  readonly stateOut?: string | undefined
  /** `-backup`: where the previous state is kept. `-` keeps none. */
  readonly backup?: string | undefined
}

const STATE_FILE = "terraform.tfstate"

/** A reader without the lock can open the file just before it is set aside and rewritten. */
const readSteady = (path: string): Uint8Array | undefined =>
  unlessMissing(() => {
    const stamp = (): string => {
      const { ino, ctimeNs, size } = fs.statSync(path, { bigint: true })
      return `${ino} ${ctimeNs} ${size}`
    }
    for (let retries = 5; ; retries--) {
      const [before, bytes] = [stamp(), readFile(path, MAX_TEXT_BYTES)]
      if (retries === 0 || stamp() === before) return unfinishedWrite(linkTarget(path), bytes) ?? bytes
    }
  })

const listsObjects = (path: string): boolean => {
  const bytes = readSteady(path)
  if (bytes === undefined) return false
  // What an encrypted one lists cannot be seen here.
  return envelopeIn(bytes) !== undefined || (parseState(bytes, path).value?.objects().length ?? 0) > 0
}

/** What the target of `-state-out` holds has not been read before. If it is no state, it is kept beside the backup. */
const backupPlace = (previous: Uint8Array, backup: string, wasRead: boolean): string => {
  const isState = (): boolean => envelopeIn(previous) !== undefined || parseState(previous, backup).value !== undefined
  return linkTarget(wasRead || !fs.existsSync(backup) || isState() ? backup : `${backup}.unreadable`)
}

export const localSlot = (input: string, output: string, backup: string | undefined): StateSlot => {
  const target = linkTarget(output)
  const lockInfo = companion(output, "lock.info")
  let written = false
  let seal = async (previous: Uint8Array): Promise<Uint8Array> => previous
  let locked: LockedFile | undefined
  const read = (path: string): Uint8Array | undefined =>
    (linkTarget(path) === target ? locked?.read() : undefined) ?? readSteady(path)
  return {
    name: input,
    journal: new FileLog(companion(target, "journal")),
    read: async () => read(written ? target : input),
    emptiedBeside: () => {
      const isOurs = locked?.isNew === true && linkTarget(input) === target
      if (isOurs || unlessMissing(() => fs.statSync(input))?.size !== 0) return undefined
      return [`${input}.backup`, ...(backup !== undefined && input === output ? [backup] : [])].find(listsObjects)
    },
    isCopying: () => !written && linkTarget(input) !== target,
    sealBackups: (given) => void (seal = given),
    write: async (bytes) => {
      if (!written && backup !== undefined) {
        const previous = read(target)
        if (previous?.length)
          replaceFile(backupPlace(previous, backup, linkTarget(input) === target), await seal(previous))
      }
      if (locked) locked.write(bytes)
      else replaceFile(target, bytes)
      written = true
    },
    lock: {
      acquire: async (info) => {
        locked = LockedFile.tryOpen(target)
        if (!locked) return parseLockInfo(unlessMissing(() => fs.readFileSync(lockInfo, "utf8")) ?? "")
        fs.writeFileSync(lockInfo, JSON.stringify(info), { mode: PRIVATE })
        return undefined
      },
      release: async () => {
        if (!locked)
          throw new Error("The lock on a local state ends with its process, and cannot be released by another")
        removeFile(lockInfo)
        locked.close()
        locked = undefined
      },
    },
    close: async () => locked?.close(),
  }
}

export const localStore = (options: LocalOptions): StateStore => {
  const at = (path: string): string => resolve(options.rootDir, path)
  const workspaceDir = at(options.workspaceDir || `${STATE_FILE}.d`)
  return makeStore(
    {
      open: async (workspace) => {
        const own =
          workspace === DEFAULT_WORKSPACE ? options.path || STATE_FILE : join(workspaceDir, workspace, STATE_FILE)
        const input = at(options.state || own)
        const output = at(options.stateOut || input)
        const backup = options.backup === "-" ? undefined : at(options.backup || `${output}.backup`)
        return { ...localSlot(input, output, backup), isRedirected: input !== at(own) }
      },
      workspaces: async () =>
        (unlessMissing(() => fs.readdirSync(workspaceDir)) ?? []).filter((name) =>
          fs.statSync(join(workspaceDir, name), { throwIfNoEntry: false })?.isDirectory(),
        ),
      deleteWorkspace: async (name) => fs.rmSync(join(workspaceDir, name), { recursive: true, force: true }),
    },
    { rootDir: options.rootDir },
  )
}
