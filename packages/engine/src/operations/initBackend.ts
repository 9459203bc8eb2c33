import { warning } from "@planwright/diagnostics"
import { recordInOutputs } from "@planwright/render"
import {
  copyWorkspaces,
  DEFAULT_WORKSPACE,
  isEmptiedState,
  moveWorkspaces,
  readerOfView,
  State,
} from "@planwright/state"
import type { StateStore } from "@planwright/state"
import { stringValue } from "@planwright/values"
import * as Effect from "effect/Effect"
import { declaredBackend, isCurrent, overriddenBackend, sameBackend } from "../backend/declared.ts"
import { type BackendSettings, readBackendRecord, writeBackendRecord } from "../backend/record.ts"
import { isPlainLocal, openLeftLocally, openState, openStore, peekState } from "../backend/select.ts"
import type { Stored } from "../configuration.ts"
import type { Root } from "../root.ts"
import { mayEncrypt } from "../encryption/select.ts"
import type { Run } from "../engine.ts"
import { selectWorkspace } from "../folder.ts"
import { checkPins } from "../guards.ts"
import type { Work } from "../report.ts"

/** A part of `init` begins, or the backend of this type has been set up or given up. */
export type InitMilestone =
  | { readonly type: "copying" | "backend" | "modules" | "providers" }
  | { readonly type: "backend_set" | "backend_unset"; readonly backend: string }

/** Whether to copy the state between backends of these types, or to overwrite a different state at the new one. */
export type MigrationQuestion =
  | { readonly type: "copy"; readonly from: string; readonly to: string }
  | { readonly type: "overwrite"; readonly workspace: string }

export interface BackendInput {
  /** False leaves the backend as it is. */
  readonly backend: boolean
  /** Each is `name=value` or the path of a file. */
  readonly backendConfig: ReadonlyArray<string>
  /** A changed backend is refused unless its state may be copied (`migrate`) or left behind (`reconfigure`). */
  readonly migrate: boolean
  readonly reconfigure: boolean
  /** Answers with undefined if there is nobody to ask. */
  readonly ask: (question: MigrationQuestion) => Promise<boolean | undefined>
  readonly onMilestone: (milestone: InitMilestone) => void
}

const typeOf = (settings: BackendSettings | undefined): string => settings?.type ?? "local"

const layoutOf = (settings: BackendSettings | undefined): string | undefined => {
  const layout = settings?.type === "pg" ? settings.arguments.get("layout") : undefined
  return layout?.kind === "string" ? layout.value : undefined
}

const nameOf = (settings: BackendSettings | undefined): string =>
  layoutOf(settings) === "objects" ? "pg (objects)" : typeOf(settings)

/** The same place in its other layout, if the settings name a layout at all. */
const otherLayout = (settings: BackendSettings | undefined): BackendSettings | undefined => {
  const layout = layoutOf(settings)
  if (!settings || layout === undefined) return undefined
  const others = new Map(settings.arguments).set("layout", stringValue(layout === "objects" ? "snapshot" : "objects"))
  others.delete("history_days")
  return { type: settings.type, arguments: others }
}

const holdsState = (run: Run, store: StateStore): Work<boolean> =>
  Effect.gen(function* () {
    for (const workspace of yield* store.workspaces()) {
      if (!(yield* peekState(run, store, workspace)).isEmpty) return true
    }
    return false
  })

/** The other engines empty a local state file once they have moved its state. Then the destination has it. */
const needsCopying = (run: Run, source: StateStore, destination: StateStore): Work<boolean> =>
  Effect.catchIf(holdsState(run, source), isEmptiedState, () =>
    Effect.flatMap(holdsState(run, destination), (isThere) =>
      isThere ? Effect.succeed(false) : holdsState(run, source),
    ),
  )

/** A workspace that cannot be seen would be left behind. Only a selected one is known to exist. */
const checkListing = ({ report }: Run, { workspace }: Root, source: StateStore): Work<void> =>
  Effect.gen(function* () {
    if (source.listingGap) yield* source.workspaces()
    const gap = source.listingGap?.()
    if (!gap) return
    if (workspace !== DEFAULT_WORKSPACE) yield* report.refuse(`Cannot copy the workspace "${workspace}"`, gap)
    report.add([warning("Only the default workspace is copied", gap)])
  })

const agree = ({ report }: Run, { ask }: BackendInput, question: MigrationQuestion): Work<boolean> =>
  Effect.gen(function* () {
    const answer = yield* Effect.promise(() => ask(question))
    const advice = "Use -force-copy to copy it, or -reconfigure to leave it behind."
    return answer ?? (yield* report.refuse("Cannot ask about copying the state", advice))
  })

/** Between snapshots the previous backend keeps its copy. Otherwise it gets a marker. Says whether nothing was declined. */
const migrate = (
  run: Run,
  root: Root,
  input: BackendInput,
  from: BackendSettings | undefined,
  to: BackendSettings | undefined,
): Work<boolean> =>
  Effect.gen(function* () {
    const source = yield* from ? openStore(run, root, from) : openLeftLocally(run, root)
    const destination = yield* openStore(run, root, to)
    yield* checkListing(run, root, source)
    const consent = Effect.tap(agree(run, input, { type: "copy", from: nameOf(from), to: nameOf(to) }), (agreed) =>
      agreed ? checkPins(run, root) : Effect.void,
    )
    const options = {
      lock: run.options.lock ?? true,
      lockTimeout: run.options.lockTimeout ?? 0,
      emit: run.emit,
      overwrite: (workspace: string): Work<boolean> => agree(run, input, { type: "overwrite", workspace }),
    }
    const isByObject = Boolean(source.objects ?? destination.objects)
    if (!isByObject && !(yield* needsCopying(run, source, destination))) return true
    if (!isByObject && !(yield* consent)) return false
    const prepare = destination.objects ? recordInOutputs : (): void => undefined
    const { copied, declined, warnings } = yield* isByObject
      ? moveWorkspaces(source, destination, { ...options, consent, prepare })
      : copyWorkspaces(source, destination, options)
    run.report.add(warnings)
    if (isByObject || from) return declined.length === 0
    // Empty the plain local state, or every later init in a fresh clone would offer to copy that stale file again.
    for (const workspace of copied) {
      const opened = openState(run, source, workspace, { operation: "migration", write: true })
      yield* Effect.scoped(Effect.flatMap(opened, (session) => session.save(new State(), { interrupted: [] })))
    }
    return declined.length === 0
  })

const peekProviders = (run: Run, store: StateStore, workspace: string): Work<Stored> =>
  store.objects
    ? Effect.scoped(Effect.flatMap(store.objects.view(workspace), readerOfView))
    : peekState(run, store, workspace)

/** Reads the selected workspace's state. If the backend lacks that workspace, the default one is selected. */
const readState = (run: Run, root: Root, settings: BackendSettings | undefined): Work<Stored> =>
  Effect.gen(function* () {
    const { workspace } = root
    const store = yield* openStore(run, root, settings)
    const fixed = workspace === DEFAULT_WORKSPACE || run.folder.env["TF_WORKSPACE"]
    if (fixed || (yield* store.workspaces()).includes(workspace)) return yield* peekProviders(run, store, workspace)
    // A role that may not list a bucket's workspaces can still have one.
    if (store.listingGap?.()) return yield* peekProviders(run, store, workspace)
    const detail = `The backend has no workspace "${workspace}", so the default one is selected now.`
    run.report.add([warning("Selected workspace not found", detail)])
    yield* selectWorkspace(run, DEFAULT_WORKSPACE)
    return yield* peekProviders(run, store, DEFAULT_WORKSPACE)
  })

/** A machine that only validates need not have the key, and nothing in the configuration may say that there is one. */
const readUnlessEncrypted = (run: Run, root: Root): Work<Stored | undefined> =>
  Effect.catchIf(
    readState(run, root, undefined),
    (failure) => failure._tag !== "Halt" && failure.diagnostic.summary === "Cannot decrypt",
    () => Effect.undefined,
  )

/** Sets up the backend, moving the state if asked to. Answers with the state, which may need providers too. */
export const initBackend = (run: Run, root: Root, input: BackendInput): Work<Stored | undefined> =>
  Effect.gen(function* () {
    const { report, folder } = run
    const record = input.reconfigure ? undefined : report.take(readBackendRecord(folder))
    yield* report.check()
    const isOutOfReach = record || root.module.backend || mayEncrypt(folder, root.module)
    if (!input.backend) return isOutOfReach ? undefined : yield* readUnlessEncrypted(run, root)

    input.onMilestone({ type: "backend" })
    const declared = yield* declaredBackend(run, root)
    const overrides = input.backendConfig
    if (!declared && overrides.length > 0) {
      report.add([warning("Missing backend configuration", "-backend-config has no effect without a backend block.")])
    }
    const sameBlock = declared && record && isCurrent(declared, record)
    const wanted =
      sameBlock && overrides.length === 0
        ? record
        : declared && (yield* overriddenBackend(run, root, declared, overrides))
    const changed = record && wanted ? !sameBackend(record, wanted) : record !== wanted
    if (changed && record && !input.migrate) {
      const detail = `The state may have to move from the previous "${record.type}" backend. Run "planwright init -migrate-state" to copy it, or "planwright init -reconfigure" to leave it behind.`
      return yield* report.refuse("Backend configuration changed", detail)
    }
    const leftBehind = input.reconfigure && readBackendRecord(folder).value !== undefined
    const moves = changed && !(isPlainLocal(record) && isPlainLocal(wanted))
    // A fresh clone has no record of the layout that the backend had before.
    const former = input.migrate ? otherLayout(wanted) : undefined
    const isAgreed = !former || (yield* migrate(run, root, input, former, wanted))
    if (moves && !leftBehind && isAgreed) yield* migrate(run, root, input, record, wanted)
    const state = yield* readState(run, root, wanted)
    const updated = wanted && declared && { type: wanted.type, arguments: wanted.arguments, hash: declared.hash }
    // Keep a record that is still right: if another engine wrote it, that engine might ask for init after ours.
    if (changed || !sameBlock)
      yield* report.attempt("Cannot record the backend", () => writeBackendRecord(folder, updated))
    if (changed)
      input.onMilestone({ type: wanted ? "backend_set" : "backend_unset", backend: typeOf(wanted ?? record) })
    return state
  })
