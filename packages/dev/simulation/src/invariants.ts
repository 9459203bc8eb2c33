import { hasErrors, isError } from "@planwright/diagnostics"
import type { Diagnostic } from "@planwright/diagnostics"
import { toPlain } from "@planwright/model"
import type { EngineEvent, InstanceAddress, Trigger } from "@planwright/model"
import { printGraph } from "@planwright/plan"
import type { Plan, ResourceChange } from "@planwright/plan"
import type { State } from "@planwright/state"
import { getPath, isWhollyKnown, unmarkDeep } from "@planwright/values"
import type { Value } from "@planwright/values"
import { INJECTED, REFUSED } from "./remote.ts"
import type { Remote, RemoteThing } from "./remote.ts"
import { describeDiagnostic } from "./workbench.ts"
import type { Planned } from "./workbench.ts"

export interface ObservedApply {
  readonly plan: Plan
  readonly diagnostics: ReadonlyArray<Diagnostic>
  readonly events: ReadonlyArray<EngineEvent>
  readonly calls: ReadonlyArray<string>
  readonly state: State
  readonly remote: Remote
  /** The plan was made without sight of everything, so the remote system may object to it. */
  readonly mayBeRefused: boolean
}

const textAt = (object: Value, name: string): string | undefined => {
  const value = object.kind === "object" ? getPath(object, [name]) : undefined
  return value?.kind === "string" ? value.value : undefined
}

const unexpected = (diagnostics: ReadonlyArray<Diagnostic>, excused: ReadonlyArray<string>): Array<string> =>
  diagnostics.filter((each) => isError(each) && !excused.includes(each.summary)).map(describeDiagnostic)

/** Takes one of `from` away for each of `taken`. */
const without = (from: ReadonlyArray<string>, taken: ReadonlyArray<string>): Array<string> => {
  const left = [...from]
  for (const item of taken) if (left.includes(item)) left.splice(left.indexOf(item), 1)
  return left
}

export const forgottenIds = ({ changes }: Plan): Array<string> =>
  changes.flatMap(({ action, before }) => (action.endsWith("forget") ? [textAt(before, "id")!] : []))

/** A valid configuration can be planned. */
export const planViolations = ({ diagnostics }: Planned): Array<string> =>
  unexpected(diagnostics, ["Moved objects are left out by targeting"])

const summaryOf = ({ plan }: Planned): ReadonlyArray<string> => [
  ...printGraph(plan),
  ...[...plan.changes, ...plan.drift].map(
    ({ action, address, after }) => `${action} ${address.text} ${JSON.stringify(toPlain(unmarkDeep(after)))}`,
  ),
  ...plan.outputs.map(({ action, name, after }) => `${action} ${name} ${JSON.stringify(toPlain(unmarkDeep(after)))}`),
  ...plan.basis!.writes.map(
    ({ address, object }) => `write ${address.text} ${JSON.stringify([object?.attributes, object?.dependencies])}`,
  ),
]

/** A plan that fetches only what it needs is the one that the whole state gives. */
export const partViolations = (whole: Planned, part: Planned): Array<string> => [
  ...without(summaryOf(whole), summaryOf(part)).map((line) => `Only with the whole state: ${line}`),
  ...without(summaryOf(part), summaryOf(whole)).map((line) => `Only with a reader: ${line}`),
]

/** After a clean apply, the same plan again has nothing to do. */
export const leftOver = (next: Planned): Array<string> => [
  ...planViolations(next),
  ...[...next.plan.changes, ...next.plan.drift]
    .filter(({ action, previousAddress }) => action !== "no-op" || previousAddress)
    .map(({ action, address }) => `The next plan has ${action} ${address.text}`),
  // A refresh cannot settle an output that depends on an object that does not exist.
  ...next.plan.outputs
    .filter(({ action, after }) => action !== "no-op" && (next.plan.mode === "normal" || isWhollyKnown(after)))
    .map(({ action, name }) => `The next plan has ${action} ${name}`),
]

const plannedCalls = ({ action, before, after }: ResourceChange): Array<string> => [
  ...(action.includes("create") ? [`create ${textAt(after, "name")}`] : []),
  ...(action === "update" ? [`update ${textAt(before, "id")}`] : []),
  ...(action.includes("delete") ? [`delete ${textAt(before, "id")}`] : []),
  ...(action === "read" ? [`data ${textAt(after, "name")}`] : []),
]

/** An update need not reach the remote system if it had unknowns, or was only of sensitivity. */
const mayBeIdle = ({ action, before, after }: ResourceChange): boolean =>
  action === "update" && (!isWhollyKnown(after) || before.holds !== after.holds)

const invocationText = ({ address, trigger }: { address: InstanceAddress; trigger: Trigger | undefined }): string =>
  `invoke ${address.text} ${trigger?.event} ${trigger?.resource.text}`

const departures = ({ plan, calls, events, diagnostics }: ObservedApply): Array<string> => {
  const done = [
    ...calls.flatMap((call) => (call.startsWith("invoke") ? [] : [call.replace(/^(create .*)-\d+$/, "$1")])),
    ...events.flatMap((event) => (event.type === "action_start" ? [invocationText(event)] : [])),
  ]
  const idle = plan.changes.filter((change) => mayBeIdle(change) && !done.includes(plannedCalls(change)[0]!))
  const planned = [
    ...plan.changes.filter((change) => !idle.includes(change)).flatMap(plannedCalls),
    ...plan.invocations
      .filter(
        ({ trigger }) => hasErrors(diagnostics) || !idle.some(({ address }) => address.text === trigger?.resource.text),
      )
      .map(invocationText),
  ]
  return [
    ...without(done, planned).map((call) => `Done, but not planned: ${call}`),
    ...(hasErrors(diagnostics) ? [] : without(planned, done).map((call) => `Planned, but not done: ${call}`)),
  ]
}

export const storedThing = ({ attributes }: { readonly attributes: unknown }): RemoteThing =>
  JSON.parse(attributes as string) as RemoteThing

/** What the plan showed as known is what the remote system got. */
const wrongValues = ({ plan, state, remote, calls }: ObservedApply): Array<string> =>
  plan.changes.flatMap(({ address, after, action }) => {
    const stored = after.kind === "object" && action !== "read" && state.object(address)
    const id = stored && storedThing(stored).id
    if (!id || !(calls.includes(`create ${id}`) || calls.includes(`update ${id}`))) return []
    return (["name", "key", "value"] as const)
      .filter((name) => ![undefined, remote.objects.get(id)?.[name]].includes(textAt(after, name)))
      .map((name) => `${address.text}.${name} is not as planned`)
  })

const lostObjects = ({ state, remote }: ObservedApply): Array<string> => {
  const known = state
    .objects()
    .flatMap(({ address, object }) => (address.resource.mode === "managed" ? [storedThing(object).id] : []))
  return [
    ...[...remote.objects.keys()].flatMap((id) =>
      known.includes(id) || remote.released.has(id) ? [] : [`${id} is not in state`],
    ),
    ...without(known, [...new Set(known)]).map((id) => `${id} is in state twice`),
  ]
}

/**
 * No order works if a holder can be deleted only through a provider that is configured from what replaces the held
 * object. This finds that holder. Only an alias is configured from resources.
 */
export const stuckHolder = ({ changes }: Plan, { summary, detail }: Diagnostic): InstanceAddress | undefined =>
  summary === REFUSED && changes.some(({ action }) => action === "delete-then-create")
    ? changes.find(
        ({ provider, before }) => provider.alias !== undefined && detail.endsWith(`held by ${textAt(before, "id")}.`),
      )?.address
    : undefined

export const applyViolations = (outcome: ObservedApply): Array<string> => [
  ...unexpected(
    outcome.diagnostics.filter((diagnostic) => !stuckHolder(outcome.plan, diagnostic)),
    outcome.mayBeRefused ? [INJECTED, REFUSED] : [INJECTED],
  ),
  ...departures(outcome),
  ...wrongValues(outcome),
  ...lostObjects(outcome),
]
