import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { types } from "node:util"
import { isFolder, type ParsedFiles } from "@planwright/config"
import { type Diagnostic, error } from "@planwright/diagnostics"
import type { CellMemory } from "@planwright/eval"
import type { Emit, ProviderPool } from "@planwright/model"
import { memoryStore, type StateStore } from "@planwright/state"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import type { Observable } from "rxjs"
import type { ProjectOptions } from "./api/options.ts"
import type { ProjectEvent } from "./api/results.ts"
import { CallbackFailures, GuardedObservable } from "./callbacks.ts"
import { checkExtensions } from "./extensions/findings.ts"
import { locateFolder, type Folder } from "./folder.ts"
import { hooksOf, type Hooks } from "./hooks.ts"
import { checkProviders, Providers } from "./providers.ts"
import { Publisher } from "./publisher.ts"
import type { RunReport, Work } from "./report.ts"
import { learnEnvironment } from "./secrets/environment.ts"
import type { SecretKeeper } from "./secrets/keeper.ts"

/** What a project keeps from one operation to the next. */
export interface Engine {
  readonly options: ProjectOptions
  readonly folder: Folder
  readonly providers: Providers
  readonly hooks: Hooks
  readonly secrets: SecretKeeper
  readonly events: Observable<ProjectEvent>
  readonly publisher: Publisher
  readonly emit: Emit
  readonly callbacks: CallbackFailures
  /** Takes the place of the local state file in a project that has no folder of its own. */
  readonly memory: StateStore | undefined
}

/** One operation. */
export interface Run extends Engine {
  readonly report: RunReport
  /** Aborted once the operation is told to stop, for work that an interruption does not reach. */
  readonly signal?: AbortSignal | undefined
  /** In a preview: the files that earlier ones have parsed. */
  readonly parsed?: ParsedFiles
  /** In a preview: the providers that earlier ones have configured, and the cells that they have evaluated. */
  readonly lasting?: { readonly pool: ProviderPool; readonly cells: CellMemory }
  /** Where the local backend keeps the previous state, unless the options name a file. */
  readonly defaultBackup?: string
  /** Is told the workspace that the operation selects, in place of the folder. */
  readonly select?: (workspace: string) => void
}

/** Plugins and provisioners need some folder to run in, even for a configuration in memory. */
const temporaryFolder = (report: RunReport): Work<string, Scope> =>
  Effect.acquireRelease(
    report.attempt("Cannot create a temporary folder", () => realpathSync(mkdtempSync(join(tmpdir(), "planwright-")))),
    (path) => Effect.sync(() => rmSync(path, { recursive: true, force: true })),
  )

const isInMemory = ({ files, dir }: ProjectOptions): boolean => files !== undefined && dir === undefined

export const openFolder = (options: ProjectOptions, report: RunReport): Work<Folder, Scope> =>
  Effect.gen(function* () {
    const folder = locateFolder(isInMemory(options) ? { ...options, dir: yield* temporaryFolder(report) } : options)
    if (isFolder(folder.files, folder.rootDir)) return folder
    return yield* report.refuse("No such folder", `The project's folder ${folder.rootDir} does not exist.`)
  })

/** A `Backend` has the same methods as a store, but answers with promises. Making an Effect does no work. */
const checkStore = ({ state }: ProjectOptions): ReadonlyArray<Diagnostic> => {
  const answer: unknown = state?.workspaces?.()
  if (!types.isPromise(answer)) return []
  answer.catch(() => {})
  return [error("Invalid state", "It is a Backend. Give it to makeStore from planwright/state, and pass that store.")]
}

export const openEngine = (options: ProjectOptions, report: RunReport): Work<Engine, Scope> =>
  Effect.gen(function* () {
    const { glue = [] } = options
    yield* report.check([...checkExtensions(glue), ...checkProviders(options), ...checkStore(options)])
    const folder = yield* openFolder(options, report)
    const { secrets } = report
    learnEnvironment(secrets.known, folder.env)
    const publisher = new Publisher(secrets)
    yield* Effect.addFinalizer(() => Effect.sync(() => publisher.subject.complete()))
    const emit: Emit = (event) => publisher.emit(event)
    const callbacks = new CallbackFailures()
    const log =
      options.log && callbacks.guard("The log callback", (line: string) => options.log!(secrets.known.hide(line)))
    return {
      options,
      folder,
      providers: yield* Providers.open(folder, { ...options, log }, emit, secrets),
      secrets,
      hooks: hooksOf(glue),
      events: new GuardedObservable(publisher.subject, callbacks),
      publisher,
      callbacks,
      emit,
      memory: isInMemory(options) ? memoryStore() : undefined,
    }
  })

/** Tells how long a step took, however it ends. */
export const phase = <A, E, R>({ emit }: Engine, name: string, step: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.suspend(() => {
    const time = performance.now()
    return Effect.ensuring(
      step,
      Effect.sync(() => emit({ type: "phase", name, time, elapsed: performance.now() - time })),
    )
  })
