// A run knows secrets that leave no mark: variables, ephemeral values, a remote state's outputs. It also sees what
// `nonsensitive()` discloses. It records which stored texts this concerns, for whoever shows them later.
import { Secrets, visitOpenTexts } from "@planwright/model"
import type { Plan, ResourceChange } from "@planwright/plan"
import { addSecrecy, secrecyIn, setSecrecy } from "@planwright/state"
import type { State, StateEntry } from "@planwright/state"
import type { Value } from "@planwright/values"
import { fingerprint, recall } from "./fingerprints.ts"
import { learnOutput } from "./ofOutput.ts"
import { learnMarks, learnState } from "./ofState.ts"
import {
  formerRemoteSecrets,
  isRemoteState,
  recordsRemoteStates,
  remoteFingerprint,
  remoteStates,
} from "./remoteStates.ts"
import { visitKeys, visitObjects, visitOutputs, visitState } from "./stored.ts"
import type { Visit } from "./stored.ts"

export const allChanges = ({ changes, drift, deferred }: Plan): ReadonlyArray<ResourceChange> => [
  ...changes,
  ...drift,
  ...deferred.map(({ change }) => change),
]

/** The stored objects whose values no change holds: data sources, and what targeting left out. */
export const unplannedObjects = ({ changes, refreshedState }: Plan): ReadonlyArray<StateEntry> => {
  const planned = new Set<string>()
  for (const { address, before } of changes) if (before.kind !== "null") planned.add(address.text)
  return refreshedState.objectsWhere((address, deposed) => deposed !== undefined || !planned.has(address.text))
}

/** Visits every text of a plan that could be shown. */
export const visitPlan = (plan: Plan, visit: Visit): void => {
  const changes = allChanges(plan)
  for (const { address, importing } of changes) {
    visitKeys(address, visit)
    if (importing?.id !== undefined) visit(importing.id)
    if (importing?.identity) visitOpenTexts(importing.identity, visit)
  }
  for (const { before, after } of [...changes, ...plan.outputs]) {
    visitOpenTexts(before, visit)
    if (after !== before) visitOpenTexts(after, visit)
  }
  for (const { address, config } of plan.invocations) {
    visitKeys(address, visit)
    visitOpenTexts(config, visit)
  }
  visitObjects(unplannedObjects(plan), visit)
  for (const value of plan.refreshedState.outputs.values()) visitOpenTexts(value, visit)
}

/** Whoever shows `outputs` learns their secrets from them, so of those only the disclosures need a record. */
const sortTexts = (
  secrets: Secrets,
  visitTexts: (visit: Visit) => void,
  outputs: Iterable<Value> = [],
): Record<"hidden" | "disclosed", Set<string>> => {
  const [hidden, disclosed] = [new Set<string>(), new Set<string>()]
  const ofOutputs = new Secrets()
  if (secrets.hasDisclosures) for (const output of outputs) learnOutput(ofOutputs, output)
  if (secrets.isEmpty && ofOutputs.isEmpty) return { hidden, disclosed }
  visitTexts((text) => {
    if (secrets.areIn(text)) hidden.add(text)
    else if (secrets.areDisclosedIn(text, ofOutputs)) disclosed.add(text)
  })
  return { hidden, disclosed }
}

const mayReadRemoteStates = ({ refreshedState, changes }: Plan): boolean =>
  remoteStates(refreshedState).length > 0 || changes.some(({ address }) => isRemoteState(address.resource))

/**
 * The refreshed state gets what holds now, and an apply starts from that. The previous state gets what held before,
 * which the old values need. `current` is what this plan's evaluation has seen, and nothing older.
 * `state` is the one that the plan was made from.
 */
export const recordInPlan = (plan: Plan, current: Secrets, state: State): void => {
  const earlier = secrecyIn(state)
  const visitTexts = (visit: Visit): void => visitPlan(plan, visit)
  // Only a whole plan evaluates enough to tell that something is no longer so.
  const isWhole = plan.complete && !plan.errored
  if (!isWhole || plan.mode !== "normal") {
    learnMarks(current, unplannedObjects(plan))
    for (const { before } of plan.changes) current.learn(before)
    recall(current, earlier, visitTexts)
  }
  const outputs = [...plan.refreshedState.outputs.values(), ...plan.outputs.map(({ after }) => after)]
  const { hidden, disclosed } = sortTexts(current, visitTexts, outputs)
  const record = { hidden: Array.from(hidden, fingerprint), disclosed: Array.from(disclosed, fingerprint) }
  const withdrawn = new Set(record.hidden)
  const stillDisclosed = earlier.disclosed.filter((each) => !withdrawn.has(each))
  const { previousState, refreshedState } = plan
  const wereRecorded = recordsRemoteStates(state)
  const former = formerRemoteSecrets(state, refreshedState, current, wereRecorded)
  const formerTexts = sortTexts(former, visitTexts).hidden
  const formerlyHidden = new Set([...earlier.hidden, ...Array.from(formerTexts, fingerprint)])
  setSecrecy(previousState, { ...earlier, hidden: [...formerlyHidden], disclosed: stillDisclosed })
  // What a partial plan finds in the state, it may not have read.
  const isCovered = (isWhole || wereRecorded) && mayReadRemoteStates(plan)
  setSecrecy(refreshedState, { ...record, remoteStates: isCovered ? remoteFingerprint(refreshedState) : undefined })
}

/** Teaches `secrets` what held when the plan was made. */
export const recallPlan = (secrets: Secrets, plan: Plan): void =>
  recall(secrets, secrecyIn(plan.refreshedState), (visit) => visitPlan(plan, visit))

/** Where state is kept by the object, outputs are read without the objects whose marks would show their secrets. */
export const recordInOutputs = (state: State): void => {
  if (state.outputs.size === 0) return
  const secrets = new Secrets()
  learnState(secrets, state)
  const { hidden } = sortTexts(secrets, (visit) => visitOutputs(state, visit))
  addSecrecy(state, { hidden: Array.from(hidden, fingerprint), disclosed: [], remoteStates: undefined })
}

/** Records only what the state's marks do not already say, so most states get no record. */
export const recordInState = (state: State, current: Secrets): void => {
  const marked = new Secrets()
  learnMarks(marked, state.objects())
  current.learnFrom(marked)
  const { hidden, disclosed } = sortTexts(current, (visit) => visitState(state, visit), state.outputs.values())
  const isCovered = secrecyIn(state).remoteStates !== undefined && remoteStates(state).length > 0
  setSecrecy(state, {
    hidden: [...hidden].filter((text) => !marked.areIn(text)).map(fingerprint),
    disclosed: Array.from(disclosed, fingerprint),
    remoteStates: isCovered ? remoteFingerprint(state) : undefined,
  })
  if (state.revision !== undefined) recordInOutputs(state)
}
