import { markCopies, Secrets } from "@planwright/model"
import { secrecyIn, storedValue } from "@planwright/state"
import type { State, StateEntry } from "@planwright/state"
import { mark, Mismatch, deepMarks } from "@planwright/values"
import type { Value } from "@planwright/values"
import { resourceSchema } from "../schemas.ts"
import type { Schemas } from "../schemas.ts"
import { recall } from "./fingerprints.ts"
import { learnOutput } from "./ofOutput.ts"
import { learnRemoteOutputs, recordsRemoteStates } from "./remoteStates.ts"
import { looseValue, visitObjects, visitOutputs } from "./stored.ts"

/** Learns what a state marks in its objects. */
export const learnMarks = (secrets: Secrets, entries: Iterable<StateEntry>): void => {
  for (const { object } of entries) if (object.sensitivePaths.length > 0) secrets.learn(looseValue(object))
}

/** `added` narrows it to the objects that have been fetched since the rest of the state was learnt. */
export const learnState = (secrets: Secrets, state: State, added?: Iterable<StateEntry>): void => {
  const entries = added ?? state.objects()
  if (!added) for (const output of state.outputs.values()) learnOutput(secrets, output)
  learnMarks(secrets, entries)
  recall(secrets, secrecyIn(state), (visit) => {
    visitObjects(entries, visit)
    visitOutputs(state, visit)
  })
}

/** All the outputs of its remote states, if the engine that wrote a state did not record which are sensitive. */
export const doubtfulSecrets = (state: State): Secrets => {
  const secrets = new Secrets()
  if (!recordsRemoteStates(state)) learnRemoteOutputs(secrets, state)
  return secrets
}

/** The schemas matter for a state from an engine that stored only the marks of the configuration. */
export const secretsOfState = (state: State, schemas: Schemas): Secrets => {
  const secrets = doubtfulSecrets(state)
  learnState(secrets, state)
  for (const { address, object } of state.objects()) {
    const schema = resourceSchema(schemas, object.provider.source, address.resource)
    const value = schema && storedValue(object, schema)
    if (value && !(value instanceof Mismatch)) secrets.learn(value)
  }
  return secrets
}

/** The outputs, with marks on the copies of secrets. One that is sensitive in part is marked as a whole. */
export const shownOutputs = (state: State, secrets: Secrets = new Secrets()): ReadonlyMap<string, Value> => {
  if (state.outputs.size === 0) return state.outputs
  learnState(secrets, state)
  return new Map(
    Array.from(state.outputs, ([name, value]) => [name, markCopies(mark(value, deepMarks(value)), secrets)]),
  )
}
