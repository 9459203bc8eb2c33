export { formatState, localStore, makeStore, memoryStore, parseState, State, StateError } from "@planwright/state"
export type { Backend, JournalLog, LockInfo, StateLock, StateSlot } from "@planwright/state"
export type { Journal, StateReader, StateSession, StateStore, StoredObject } from "@planwright/state"
