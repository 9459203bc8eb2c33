import { createHash } from "node:crypto"
import { join } from "node:path"
import type { Diagnostic } from "@planwright/diagnostics"
import { option, readArgument, readOptions } from "@planwright/model"
import { compareStrings } from "@planwright/values"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Scope } from "effect/Scope"
import { copyPlaces } from "../encryption/copies.ts"
import type { Encryption } from "../encryption/encryption.ts"
import { sealedSlot } from "../encryption/sealedSlot.ts"
import type { Marker } from "../format/marker.ts"
import { FileLog } from "../journal/fileLog.ts"
import { Logs } from "../journal/logs.ts"
import type { Backend, StateLock, StateSlot } from "./backend.ts"
import { refuseIfEmptied } from "./emptied.ts"
import { attempt, codedStateError, stateError } from "./error.ts"
import type { StateError } from "./error.ts"
import { holdLock, withClaims } from "./locking.ts"
import { OPEN_OPTIONS } from "./options.ts"
import { Patience } from "./patience.ts"
import { Session } from "./session.ts"
import { DEFAULT_WORKSPACE } from "./store.ts"
import type { OpenOptions, StateStore } from "./store.ts"

export interface StoreFolders {
  /** Where `errored.tfstate` is written when a state cannot be stored. */
  readonly rootDir?: string | undefined
  /** Where journals are kept for a backend that has no place for them. */
  readonly dataDir?: string | undefined
}

interface OpenSlot {
  readonly slot: StateSlot
  readonly logs: Logs
  readonly lock: StateLock | undefined
  readonly outlivesHolder: boolean
  readonly patience: Patience
}

/** The name becomes part of paths and keys. */
export const checkName = (name: string): Effect.Effect<void, StateError> =>
  /^[\w.~$&+:=@-]+$/.test(name) && name !== "." && name !== ".."
    ? Effect.void
    : Effect.fail(
        codedStateError(
          "invalid",
          "Invalid workspace name",
          `${JSON.stringify(name)} cannot name a workspace. Use letters, digits, dashes, underscores and dots.`,
        ),
      )

/** By then everything is stored or reported, so a connection that fails to close has nothing to lose. */
export const closing = (close: () => Promise<void> | undefined): Effect.Effect<void> =>
  Effect.promise(async () => close()?.catch(() => undefined))

/** Opens a connection that closes with the scope, even if it is made only after the run has given up on it. */
export const connecting = <T extends { close?(): Promise<void> }>(
  open: () => Promise<T>,
  patience: Patience,
): Effect.Effect<T, StateError, Scope> =>
  Effect.gen(function* () {
    let opened: T | undefined
    yield* Effect.addFinalizer(() => closing(() => opened?.close && patience.boundBriefly(opened.close())))
    return yield* patience.finish("Failed to open state", async () => {
      const opening = open()
      return (opened = await patience.boundBriefly(opening).catch((cause: unknown) => {
        opening.then((late) => late.close?.()).catch(() => undefined)
        throw cause
      }))
    })
  })

const vacantUnder = ({ migration, mayBeMoved }: OpenOptions): ReadonlyArray<Marker> => [
  ...(migration === "in place" ? (["objects"] as const) : []),
  ...(mayBeMoved ? (["moved"] as const) : []),
]

export const inListedOrder = (names: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...new Set([DEFAULT_WORKSPACE, ...names.toSorted(compareStrings)]),
]

const DELETE_FAILURE = "Failed to delete the workspace"

export const refuseDefault = (name: string): Effect.Effect<void, StateError> =>
  name === DEFAULT_WORKSPACE
    ? Effect.fail(stateError(DELETE_FAILURE, "The default one cannot be deleted."))
    : Effect.void

/** Adds journalling, recovery and waiting for locks to a backend. */
export const makeStore = (backend: Backend, folders: StoreFolders, encryption?: Encryption): StateStore => {
  const { rootDir, dataDir } = folders
  const openSlot = (workspace: string, signal?: AbortSignal): Effect.Effect<OpenSlot, StateError, Scope> =>
    Effect.gen(function* () {
      yield* checkName(workspace)
      const patience = new Patience()
      yield* Effect.addFinalizer(() => Effect.sync(() => patience.close()))
      patience.heed(signal)
      const slot = yield* connecting(() => backend.open(workspace), patience)
      const { journal, lock } = slot
      if (!journal && dataDir === undefined) {
        return yield* Effect.fail(
          stateError("Failed to open state", `${slot.name} needs a data folder for its journal.`),
        )
      }
      const file = `${createHash("sha256").update(slot.name).digest("hex").slice(0, 16)}.journal`
      const path = dataDir === undefined ? undefined : join(dataDir, file)
      const outlivesHolder = lock?.outlivesHolder ?? !journal
      const folder = path !== undefined && (!journal || journal.restricted) ? new FileLog(path) : undefined
      return {
        slot,
        logs: new Logs(journal, folder, patience, encryption),
        lock: lock && outlivesHolder && path !== undefined ? withClaims(lock, path) : lock,
        outlivesHolder,
        patience,
      }
    })

  return {
    encrypted: (given) => makeStore(backend, folders, given),

    open: (workspace, given) => {
      readArgument("open", "workspace", option.string, workspace)
      const options = readOptions("open", OPEN_OPTIONS, given)
      return Effect.gen(function* () {
        const { slot, logs, lock, outlivesHolder, patience } = yield* openSlot(workspace, options.signal)
        const warnings: Array<Diagnostic> = []
        if (options.lock && lock) {
          const warn = (diagnostic: Diagnostic): void => void warnings.push(diagnostic)
          yield* holdLock({ name: slot.name, lock, outlivesHolder, patience, warn }, options)
        }
        yield* Effect.addFinalizer(() => closing(() => logs.close()))
        if (!options.mayBeEmptied) yield* refuseIfEmptied(slot)
        const locked = options.lock && lock !== undefined
        // The key is fetched before anything changes, so that no result can come to lack it.
        const sealer =
          options.write && encryption ? yield* attempt("Failed to open state", () => encryption.sealer()) : undefined
        const context = {
          slot: encryption ? sealedSlot(slot, encryption, copyPlaces(rootDir, workspace, slot), warnings) : slot,
          sealer,
          logs,
          patience,
          write: options.write,
          locked,
          rootDir,
          warnings,
          vacant: vacantUnder(options),
        }
        const session = yield* attempt("Failed to read state", () => Session.open(context))
        yield* Effect.addFinalizer((exit) => {
          if (Exit.hasInterrupts(exit)) patience.stop()
          return closing(() => session.close())
        })
        return session
      })
    },

    workspaces: () => attempt("Failed to list workspaces", async () => inListedOrder(await backend.workspaces())),
    listingGap: backend.listingGap,
    location: backend.location,

    deleteWorkspace: (name) =>
      Effect.scoped(
        Effect.gen(function* () {
          yield* refuseDefault(name)
          const { logs } = yield* openSlot(name)
          yield* attempt(DELETE_FAILURE, async () => {
            await logs.read()
            await backend.deleteWorkspace(name)
            await logs.remove()
          })
        }),
      ),

    forceUnlock: (workspace, id) =>
      Effect.scoped(
        Effect.flatMap(openSlot(workspace), ({ slot, lock }) =>
          attempt("Failed to unlock state", async () => {
            if (!lock) throw new Error(`Locking is not configured for ${slot.name}`)
            await lock.release(id)
          }),
        ),
      ),
  }
}
