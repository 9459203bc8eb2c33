import { constants, isUtf8 } from "node:buffer"
import { createHash } from "node:crypto"
import { stateBytes } from "../format/format.ts"
import { corruptState, parseState } from "../format/parse.ts"
import { State } from "../state.ts"
import type { StateSlot } from "./backend.ts"
import { describeCause, StateError, stateError } from "./error.ts"

export interface Snapshot {
  /** Never changed. */
  readonly state: State
  /** Of the stored bytes. Empty when there are none, and where nothing will ask. */
  readonly digest: string
  /** 0 when there is no state. */
  readonly size: number
}

export interface EncodedSnapshot extends Snapshot {
  readonly bytes: Uint8Array
}

const digestOf = (bytes: Uint8Array | undefined): string =>
  bytes?.length ? createHash("sha256").update(bytes).digest("hex") : ""

const decodeText = (bytes: Uint8Array, name: string): string => {
  if (bytes.length > constants.MAX_STRING_LENGTH) {
    throw stateError("State too large", `${name} is larger than the limit of ${constants.MAX_STRING_LENGTH} bytes.`)
  }
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
  // What PowerShell makes of redirected output.
  if (buffer[0] === 0xff && buffer[1] === 0xfe) return buffer.toString("utf16le")
  if (!isUtf8(buffer)) throw new StateError({ diagnostic: corruptState(name, "it is not UTF-8 text") })
  return buffer.toString("utf8")
}

export const readSnapshot = async (slot: StateSlot, withDigest: boolean): Promise<Snapshot> => {
  const stored = await slot.read().catch((cause) => {
    throw new Error(`Could not read ${slot.name}: ${describeCause(cause)}`)
  })
  const bytes = stored ?? new Uint8Array()
  const { value, diagnostics } = parseState(decodeText(bytes, slot.name), slot.name)
  if (diagnostics[0]) throw new StateError({ diagnostic: diagnostics[0] })
  return { state: value ?? new State(), digest: withDigest ? digestOf(bytes) : "", size: value ? bytes.length : 0 }
}

export const encodeSnapshot = (state: State): EncodedSnapshot => {
  const bytes = stateBytes(state)
  return { state: state.clone(), digest: digestOf(bytes), size: bytes.length, bytes }
}

/** Stores snapshots, but never over one that somebody else has stored meanwhile. */
export class Snapshots {
  readonly name: string
  /**
   * In bytes a millisecond, the limit on snapshots that the journal's growth does not pay for. It is higher where they
   * are all that would survive the loss of this machine.
   */
  readonly rate: number
  current: Snapshot
  readonly #slot: StateSlot
  /** A write that failed may have arrived all the same. */
  readonly #ours = new Set<string>()

  constructor(slot: StateSlot, current: Snapshot) {
    this.name = slot.name
    this.rate = slot.journal ? 32 : 256
    this.current = current
    this.#slot = slot
    this.#ours.add(current.digest)
  }

  async store({ bytes, ...snapshot }: EncodedSnapshot): Promise<void> {
    if (!this.#ours.has(digestOf(await this.#slot.read()))) {
      throw new Error("Another tool has changed the state during this run, and its change was not overwritten")
    }
    this.#ours.add(snapshot.digest)
    await this.#slot.write(bytes)
    this.current = snapshot
  }
}
