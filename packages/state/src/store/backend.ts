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
}

/** Holds a journal's text. Every change must be durable by the time its promise resolves. */
export interface JournalLog {
  /** Where it is, for messages. */
  readonly name: string
  /** Empty when there is none. */
  read(): Promise<string>
  /** Replaces the whole text, atomically. */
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
  /** Replaces the state, atomically and durably. */
  write(bytes: Uint8Array): Promise<void>
  /** The next write goes elsewhere than `read` looks, so even an unchanged state must be written. @internal */
  readonly isCopying?: () => boolean
  /** Absent where the backend cannot lock. */
  readonly lock?: StateLock | undefined
  /** Without one, the journal is a file in the data folder, and a lock that a killed run left is taken over. */
  readonly journal?: JournalLog | undefined
  close?(): Promise<void>
}

/** All that a kind of storage must provide. Journalling, recovery and waiting for locks are built on top. */
export interface Backend {
  open(workspace: string): Promise<StateSlot>
  /** In any order, with or without the default one. */
  workspaces(): Promise<ReadonlyArray<string>>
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
