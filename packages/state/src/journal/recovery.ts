import { error, warning } from "@planwright/hcl"
import type { Diagnostic } from "@planwright/hcl"
import { sameObject } from "../compare.ts"
import type { Intent, ObjectWrite } from "../journal.ts"
import type { ObjectAddress } from "../object.ts"
import type { Snapshot } from "../store/snapshot.ts"
import type { State } from "../state.ts"
import { intentKey, objectKey } from "./records.ts"
import type { JournalRecord } from "./records.ts"

export interface Recovery {
  readonly state: State
  readonly interrupted: ReadonlyArray<Intent>
  /** The snapshot is none that the journal knows: another tool has written it. */
  readonly foreign: boolean
  /** The results that a foreign snapshot lacks. They are not in `state`. */
  readonly stranded: ReadonlyArray<ObjectWrite>
}

const unsettled = (records: ReadonlyArray<JournalRecord>): ReadonlyArray<Intent> => {
  const open = new Map<string, Intent>()
  for (const { intent, settles } of records) {
    if (intent) open.set(intentKey(intent), intent)
    if (settles) open.delete(intentKey(settles))
  }
  // A later call for the same address says nothing of what an earlier, interrupted one did.
  for (const intent of records[0]?.interrupted ?? []) open.set(intentKey(intent), intent)
  return [...open.values()]
}

const strandedWrites = (records: ReadonlyArray<JournalRecord>, state: State): ReadonlyArray<ObjectWrite> => {
  const confirmed = records.findLastIndex((record) => record.stored)
  const folded = records.findLastIndex((record, index) => index <= confirmed && record.snapshot !== undefined)
  const writes = records.slice(folded + 1).flatMap((record) => record.writes ?? [])
  return [...new Map(writes.map((write) => [objectKey(write), write])).values()].filter(
    ({ address, deposed, object }) =>
      address.resource.mode === "managed" && !sameObject(state.object(address, deposed), object),
  )
}

/** Depends on nothing but its arguments, so that every reader arrives at the same state and serial. */
export const recover = (snapshot: Snapshot, records: ReadonlyArray<JournalRecord>): Recovery => {
  const state = snapshot.state.clone()
  const interrupted = unsettled(records)
  const folded = records.findLastIndex((record) => record.snapshot === snapshot.digest)
  if (folded === -1)
    return { state, interrupted, foreign: records.length > 1, stranded: strandedWrites(records, state) }
  for (const { writes, serial } of records.slice(folded + 1)) {
    if (!writes?.length) continue
    for (const { address, deposed, object } of writes) state.set(address, deposed, object)
    state.lineage ||= records[0]!.lineage ?? ""
    state.serial = serial ?? state.serial + 1
  }
  return { state, interrupted, foreign: false, stranded: [] }
}

const describe = ({ address, deposed }: ObjectAddress): string =>
  deposed === undefined ? address.text : `${address.text} (deposed object ${deposed})`

const ADVICE: Record<Intent["action"], string> = {
  create:
    "The object may exist although the state does not have it. Look for it, and import or delete it before you apply, or it may be created twice.",
  update: "The change may be complete, partial or absent. A plan with refreshing on shows what is left to do.",
  delete: "The object may be gone although the state still has it. A plan with refreshing on finds that out.",
}

export const interruptedWarning = (intent: Intent): Diagnostic => ({
  ...warning(
    `Interrupted ${intent.action} of ${describe(intent)}`,
    `An earlier run stopped after it began to ${intent.action} ${describe(intent)}, and before it learnt the outcome. ` +
      `${ADVICE[intent.action]} This warning stays until an apply succeeds.`,
  ),
  address: intent.address.text,
})

export const foreignChange = ({ stranded }: Recovery, state: string, journal: string): Diagnostic => {
  const summary = "State changed by another tool"
  const opening = `A run was interrupted, and another tool has changed ${state} since.`
  if (stranded.length === 0) return warning(summary, `${opening} The journal holds no result that would be lost.`)
  const list = stranded.map((write) => `  ${describe(write)} (${write.object ? "created or changed" : "removed"})`)
  return error(
    summary,
    `${opening} These results of that run are only in its journal:\n\n${list.join("\n")}\n\n` +
      `Nothing was overwritten, and nothing will be while the journal, ${journal}, is there. Either restore the state ` +
      "as it was before the other tool ran, and the results are recovered; or keep a copy of the journal, which has " +
      "each object's attributes, remove it, and import or delete those objects.",
  )
}
