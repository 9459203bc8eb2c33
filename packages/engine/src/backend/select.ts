import { parseSelector } from "@planwright/model"
import { localStore, openBackend } from "@planwright/state"
import type { State, StateSession, StateStore } from "@planwright/state"
import { encryptedStore } from "@planwright/state"
import { objectValue } from "@planwright/values"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import { loadRoot } from "../configuration.ts"
import type { Root } from "../root.ts"
import { stateEncryption } from "../encryption/select.ts"
import { phase, type Run } from "../engine.ts"
import { checkPins } from "../guards.ts"
import type { Work } from "../report.ts"
import { learnBackendSettings } from "../secrets/backend.ts"
import { declaredBackend, isCurrent } from "./declared.ts"
import { backendFingerprint } from "./fingerprint.ts"
import { readBackendRecord, type BackendSettings } from "./record.ts"

export interface SelectedBackend {
  readonly store: StateStore
  /** Tells it from other backends. It does not change with the credentials or the role. */
  readonly fingerprint: string
}

export interface Access {
  /** Shown to whoever finds the state locked. Without it, the state is read without its lock. */
  readonly operation?: string
  readonly write?: boolean
  /** The marker of a state that was migrated elsewhere counts as no state. */
  readonly mayBeMoved?: boolean | undefined
  /** The addresses that matter, as users write them. A state that is kept by the object is read only there. */
  readonly under?: ReadonlyArray<string> | undefined
}

/** Scripts and wrappers look for these words. */
const NEEDS_INIT = 'Backend initialization required, please run "planwright init"'

/** The state is in `terraform.tfstate`, as it is without a backend block. */
export const isPlainLocal = (settings: BackendSettings | undefined): boolean =>
  settings === undefined || (settings.type === "local" && settings.arguments.size === 0)

/** Every store that an operation opens goes through this. */
export const withEncryption = (run: Run, root: Root, store: StateStore): Work<StateStore> =>
  Effect.flatMap(stateEncryption(run, root), (encryption) => encryptedStore(store, encryption))

/** Without settings, the local state file. */
export const openStore = (run: Run, root: Root, settings: BackendSettings | undefined): Work<StateStore> => {
  const { folder, options, memory } = run
  const local = { ...options.stateFiles, backup: options.stateFiles?.backup ?? run.defaultBackup }
  if (settings) learnBackendSettings(run.secrets, settings.type, objectValue(settings.arguments))
  const opening = settings
    ? openBackend(settings.type, objectValue(settings.arguments), { ...folder, local })
    : Effect.succeed(memory ?? localStore({ rootDir: folder.rootDir, ...local }))
  return Effect.flatMap(opening, (store) => withEncryption(run, root, store))
}

/** The state that a new backend would take over from the folder. One that has been migrated already counts as none. */
export const openLeftLocally = (run: Run, root: Root): Work<StateStore> =>
  Effect.map(openStore(run, root, undefined), (store) => ({
    ...store,
    open: (workspace, options) => store.open(workspace, { ...options, mayBeMoved: true }),
  }))

/** Ignoring these would change the real state for someone who means a copy, or who counts on a backup. */
const refuseStateFiles = ({ options, report }: Run, place: string): Work<void> => {
  const { state, stateOut, backup } = options.stateFiles ?? {}
  const flag = state ? "-state" : stateOut ? "-state-out" : backup && backup !== "-" ? "-backup" : undefined
  if (!flag) return Effect.void
  const detail = `It names a file of the local backend, as stateFiles does in the library, but the state is in ${place}.`
  return report.refuse(`Cannot use ${flag} here`, detail)
}

/** Reads a workspace's state without its lock. */
export const peekState = (run: Run, store: StateStore, workspace: string): Work<State> =>
  Effect.scoped(Effect.map(openState(run, store, workspace), ({ state }) => state))

const backendInUse = (run: Run, root: Root): Work<BackendSettings | undefined> =>
  Effect.gen(function* () {
    const { report } = run
    const declared = yield* declaredBackend(run, root)
    const record = report.take(readBackendRecord(run.folder))
    yield* report.check()
    if (record) {
      if (declared && isCurrent(declared, record)) return record
      const change = declared ? "The backend block has changed" : `The ${JSON.stringify(record.type)} backend is gone`
      const detail = `${change} since the last init. Run it with -migrate-state to take the state along, or with -reconfigure to leave it behind.`
      return yield* report.refuse(NEEDS_INIT, detail)
    }
    if (!declared) return undefined
    if (run.options.init === false) {
      return yield* report.refuse(NEEDS_INIT, `The ${JSON.stringify(declared.type)} backend has not been set up here.`)
    }
    if (isPlainLocal(declared)) return declared
    if ((yield* peekState(run, yield* openLeftLocally(run, root), root.workspace)).isEmpty) return declared
    const detail = `The folder holds a local state, which init can copy to the ${JSON.stringify(declared.type)} backend.`
    return yield* report.refuse(NEEDS_INIT, detail)
  })

/** Where the project's state is. A backend that is not ready is an error, never a reason to use a local file. */
export const selectBackend = (run: Run, root: Root): Work<SelectedBackend> =>
  Effect.gen(function* () {
    if (run.options.state) {
      yield* refuseStateFiles(run, "the store that was given")
      // Lineage and serial are all that binds a plan to a store of the caller's.
      return { store: yield* withEncryption(run, root, run.options.state), fingerprint: "local" }
    }
    const settings = yield* backendInUse(run, root)
    if (settings && settings.type !== "local") yield* refuseStateFiles(run, `the "${settings.type}" backend`)
    if (!settings && run.memory) yield* refuseStateFiles(run, "memory")
    const store = yield* openStore(run, root, settings)
    return { store, fingerprint: settings ? backendFingerprint(settings, store) : "local" }
  })

/** Reports the session's warnings, those of its closing too. */
export const openState = (
  run: Run,
  store: StateStore,
  workspace: string,
  { operation, write = false, mayBeMoved, under: given }: Access = {},
): Work<StateSession, Scope> =>
  Effect.gen(function* () {
    const { lock = true, lockTimeout = 0 } = run.options
    let session: StateSession | undefined
    let reported = 0
    const reportWarnings = Effect.sync(() => {
      run.report.add(session?.warnings.slice(reported) ?? [])
      reported = session?.warnings.length ?? 0
    })
    yield* Effect.addFinalizer(() => reportWarnings)
    // The operation reports an address that is not valid.
    const under = store.objects && given?.flatMap((text) => parseSelector(text).value?.text ?? [])
    const options = { lock: lock && operation !== undefined, lockTimeout, operation: operation ?? "read", write }
    session = yield* phase(
      run,
      "state",
      store.open(workspace, { ...options, mayBeMoved, under, emit: run.emit, signal: run.signal }),
    )
    yield* reportWarnings
    run.secrets.learnState(session.state)
    return session
  })

/** The selected workspace, and the store that has it. */
export const currentStore = (
  run: Run,
  write = false,
): Work<{ readonly store: StateStore; readonly workspace: string }> =>
  Effect.gen(function* () {
    const root = yield* loadRoot(run, { variables: "backend" })
    if (write) yield* checkPins(run, root)
    return { store: (yield* selectBackend(run, root)).store, workspace: root.workspace }
  })

/** Opens the selected workspace's state. Give `root` if it is loaded already. */
export const currentState = (run: Run, access?: Access, root?: Root): Work<StateSession, Scope> =>
  Effect.gen(function* () {
    const loaded = root ?? (yield* loadRoot(run, { variables: "backend" }))
    if (access?.write) yield* checkPins(run, loaded)
    return yield* openState(run, (yield* selectBackend(run, loaded)).store, loaded.workspace, access)
  })
