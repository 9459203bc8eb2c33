import type { Diagnostic } from "@planwright/diagnostics"
import type { Emit } from "@planwright/model"
import type * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import type { Encryption } from "../encryption/encryption.ts"
import type { InterruptedCall } from "../interrupted/call.ts"
import type { Journal } from "../journal.ts"
import type { ObjectStore } from "../objects/store.ts"
import type { State } from "../state.ts"
import type { Transact } from "../transaction.ts"
import type { StateError } from "./error.ts"

export const DEFAULT_WORKSPACE = "default"

export interface OpenOptions {
  readonly lock: boolean
  /** How long to wait for a lock that is held, in milliseconds. */
  readonly lockTimeout: number
  /** Shown to whoever finds the state locked. */
  readonly operation: string
  /** Without it, `transact` and `save` fail, and nothing is written but the lock. */
  readonly write: boolean
  readonly emit?: Emit | undefined
  /** Once it is aborted, results are stored at once, and a backend that does not answer is given up on. */
  readonly signal?: AbortSignal | undefined
  /** Accepts a state file of zero bytes beside a backup, which the other engines leave when they migrate. @internal */
  readonly mayBeEmptied?: boolean | undefined
  /** The addresses that matter. Where state is kept by the object, the session has no objects but theirs. @internal */
  readonly under?: ReadonlyArray<string> | undefined
  /** Takes the marker of a state that was migrated elsewhere for no state. @internal */
  readonly mayBeMoved?: boolean | undefined
  /** Locks the whole workspace at once. `in place` goes between the two layouts of one place. @internal */
  readonly migration?: "in place" | "elsewhere" | undefined
}

export interface SaveOptions {
  /** The records to keep, in place of the session's. It is how they are resolved or moved. */
  readonly interrupted?: ReadonlyArray<InterruptedCall> | undefined
  /** Keeps the state's own lineage and serial, and adds its interrupted calls, as a push or a migration needs. */
  readonly verbatim?: boolean | undefined
}

/** One workspace's state, open until the scope closes. */
export interface StateSession {
  /** Where the state is, as messages name it. For a local state it is the absolute path of the file. */
  readonly name: string
  /** With all that a journal recovered. Its lineage is empty and its serial 0 when there is none. */
  readonly state: State
  /** The calls whose outcome an earlier run never learnt. */
  readonly interrupted: ReadonlyArray<InterruptedCall>
  /** They include one for each interrupted call. A lock that cannot be released adds one as the scope closes. */
  readonly warnings: ReadonlyArray<Diagnostic>
  /** Runs an apply as one transaction. Afterwards `state` has its results. */
  readonly transact: Transact
  /** Starts a journal that writes into a copy of a snapshot, and that only `save` ends. @internal */
  begin(from: State): Effect.Effect<Journal & { readonly state: State }, StateError>
  /** Stores a state that was edited by hand, and sets its lineage and serial. The serial grows only on a change. */
  save(state: State, options?: SaveOptions): Effect.Effect<void, StateError>
  /** Gives up the state, unless it has changed since it was read, and leaves the text of a marker. @internal */
  retire?(marker: string): Effect.Effect<void, StateError>
  /** Deletes the workspace under its lock, unless it has changed since it was read. @internal */
  remove?(): Effect.Effect<void, StateError>
}

/** Where states are kept. `makeStore` builds one from a `Backend`. */
export interface StateStore {
  open(workspace: string, options: OpenOptions): Effect.Effect<StateSession, StateError, Scope>
  /** The default workspace first, then the others by name. Saving a state creates its workspace. */
  workspaces(): Effect.Effect<ReadonlyArray<string>, StateError>
  /** Why `workspaces` may have left some out, once it has run. @internal */
  readonly listingGap?: (() => string | undefined) | undefined
  deleteWorkspace(name: string): Effect.Effect<void, StateError>
  forceUnlock(workspace: string, id: string): Effect.Effect<void, StateError>
  /** Present where state is kept by the object. Plans and applies then use it, and `open` serves edits by hand. */
  readonly objects?: ObjectStore | undefined
  /** Where the states are, without secrets. A saved plan is refused if this has changed since it was made. @internal */
  readonly location?: string | undefined
  /** The same store, with all that it keeps encrypted. @internal */
  readonly encrypted?: ((encryption: Encryption) => StateStore) | undefined
  /** A text that two stores share if they are the same place, in whichever layout. @internal */
  readonly place?: (() => Effect.Effect<string, StateError>) | undefined
}
