// State holds the outputs of a `terraform_remote_state` without their marks. Only a run that reads it sees them.
import { markCopies, markLike, Secrets, visitOpenTexts } from "@planwright/model"
import type { InstanceAddress, ResourceAddress } from "@planwright/model"
import { secrecyIn } from "@planwright/state"
import type { State, StoredObject } from "@planwright/state"
import { attribute, isMapping, mark, SENSITIVE } from "@planwright/values"
import type { Value } from "@planwright/values"
import { fingerprint } from "./fingerprints.ts"
import { looseValue } from "./stored.ts"

export const isRemoteState = ({ type }: ResourceAddress): boolean => type === "terraform_remote_state"

export const remoteStates = (state: State): ReadonlyArray<InstanceAddress> =>
  [...state.resourceProviders()]
    .filter(({ address }) => isRemoteState(address))
    .flatMap(({ address }) => state.instances(address))

const outputsOf = (object: StoredObject | undefined): ReadonlyMap<string, Value> => {
  const value = object && looseValue(object)
  const outputs = value && isMapping(value) ? attribute(value, "outputs") : undefined
  return outputs && isMapping(outputs) ? outputs.value : new Map()
}

export const remoteFingerprint = (state: State): string => {
  const texts = new Set<string>()
  for (const address of remoteStates(state)) {
    for (const output of outputsOf(state.object(address)).values()) visitOpenTexts(output, (text) => texts.add(text))
  }
  return fingerprint(JSON.stringify([...texts].sort()))
}

/** Not so if another engine wrote the state, or if a killed apply stored new outputs under the old record. */
export const recordsRemoteStates = (state: State): boolean =>
  remoteStates(state).length === 0 || secrecyIn(state).remoteStates === remoteFingerprint(state)

/** For a state that does not say which of them are sensitive. */
export const learnRemoteOutputs = (secrets: Secrets, state: State): void => {
  for (const address of remoteStates(state)) {
    for (const output of outputsOf(state.object(address)).values()) secrets.learn(mark(output, SENSITIVE))
  }
}

/** The old values of the outputs that hold a secret now. Those that are gone count too, unless `areRecorded`. */
export const formerRemoteSecrets = (
  previous: State,
  refreshed: State,
  current: Secrets,
  areRecorded: boolean,
): Secrets => {
  const former = new Secrets()
  for (const address of remoteStates(previous)) {
    const outputs = outputsOf(refreshed.object(address))
    for (const [name, old] of outputsOf(previous.object(address))) {
      const now = outputs.get(name)
      if (now) former.learn(markLike(old, markCopies(now, current)))
      else if (!areRecorded) former.learn(mark(old, SENSITIVE))
    }
  }
  return former
}
