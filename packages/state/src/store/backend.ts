/** Who holds a lock, with the fields that OpenTofu and Terraform write and show. */
export interface LockInfo {
  readonly ID: string
  readonly Operation: string
  readonly Info: string
  readonly Who: string
  readonly Version: string
  readonly Created: string
  readonly Path: string
}

export interface StateLock {
  /** Tries once. Answers with nothing when it took the lock, else with what is known of the holder. */
  acquire(info: LockInfo): Promise<Partial<LockInfo> | undefined>
  /** Releases the lock with this ID, whoever took it. Rejects if the lock has another ID. */
  release(id: string): Promise<void>
  /**
   * The lock stays when its holder is killed, so the next run in the same folder takes it over. The default is true
   * for a slot without a journal.
   */
  readonly outlivesHolder?: boolean | undefined
}

/** The credentials in use may not read or write this journal. Only for a log that is `restricted`. */
export class JournalDenied extends Error {}

/** The journal belongs to a run that is still alive. */
export class JournalInUse extends Error {}

/** Holds a journal's text. Every change must be durable by the time its promise resolves. */
export interface JournalLog {
  /** Where it is, for messages. */
  readonly name: string
  /**
   * Whoever may write the state may yet be refused this log, so `read` and `start` can reject with `JournalDenied`.
   * That run then keeps its journal in the data folder.
   */
  readonly restricted?: boolean | undefined
  /**
   * Empty when there is none. A log that cannot tell a live run from a dead one keeps each run's text apart, and
   * answers with all of them. Its `start` and `remove` then drop only what it has read or written itself.
   */
  read(): Promise<string | ReadonlyArray<string>>
  /** Replaces the whole text, atomically. Rejects with `JournalInUse` if another run has started it and not closed it. */
  start(text: string): Promise<void>
  /** Called only after `start`, and never before the previous call has ended. */
  append(text: string): Promise<void>
  remove(): Promise<void>
  close?(): Promise<void>
}

/** One workspace's place in a backend. To fail, reject with an `Error` whose message can be shown. */
export interface StateSlot {
  /** Tells this place from every other, and is shown in messages, so it must hold no secret. */
  readonly name: string
  /** Undefined when there is no state. */
  read(): Promise<Uint8Array | undefined>
  /** Replaces the state, atomically and durably. It follows a `read`, and should reject if that is no longer the state. */
  write(bytes: Uint8Array): Promise<void>
  /** Has a backend that keeps a backup pass the previous state through this first. @internal */
  readonly sealBackups?: (seal: (previous: Uint8Array) => Promise<Uint8Array>) => void
  /** The next write goes elsewhere than `read` looks, or has another key, so even an unchanged state must be written. @internal */
  readonly isCopying?: () => boolean
  /** Names a backup that lists objects, if the state beside it has been cut to no bytes at all. @internal */
  readonly emptiedBeside?: () => string | undefined
  /** `-state` chose another file than the workspace's own, which may still be in use. @internal */
  readonly isRedirected?: boolean
  /** Absent where the backend cannot lock. */
  readonly lock?: StateLock | undefined
  /** Without one, the journal is a file in the data folder, and each snapshot names the calls that may follow it. */
  readonly journal?: JournalLog | undefined
  /** Also abandons any request that is still waiting for an answer. */
  close?(): Promise<void>
}

/** All that a kind of storage must provide. Journalling, recovery and waiting for locks are built on top. */
export interface Backend {
  /** Where the states are, with all that the environment and files add to the settings. It holds no secret. @internal */
  readonly location?: string | undefined
  open(workspace: string): Promise<StateSlot>
  /** In any order, with or without the default one. */
  workspaces(): Promise<ReadonlyArray<string>>
  /** Why `workspaces` may have left some out, once it has been called. @internal */
  readonly listingGap?: (() => string | undefined) | undefined
  deleteWorkspace(name: string): Promise<void>
}

const LOCK_FIELDS = ["ID", "Operation", "Info", "Who", "Version", "Created", "Path"] as const

/** Another program wrote the text, so it may say little or nothing. */
export const parseLockInfo = (text: string): Partial<LockInfo> => {
  try {
    const json = JSON.parse(text) as Record<string, unknown>
    return Object.fromEntries(
      LOCK_FIELDS.flatMap((name) => (typeof json[name] === "string" ? [[name, json[name]]] : [])),
    )
  } catch {
    return {}
  }
}

/** The failure of `release` when the ID is not that of the lock. */
export const wrongLock = (id: string, holder: Partial<LockInfo> | undefined): Error =>
  new Error(
    holder ? `The lock's ID is ${JSON.stringify(holder.ID ?? "")}, not ${JSON.stringify(id)}` : "It is not locked",
  )

/** The failure of a write that would have overwritten somebody else's. */
export const changedMeanwhile = (): Error =>
  new Error("Another tool has changed the state during this run, and its change was not overwritten")
