import { checked, type Checked } from "@planwright/diagnostics"
import type { ApplyOracle } from "@planwright/eval"
import type { InstanceAddress, ProviderAddress, ResourceAddress } from "@planwright/model"
import { type Plan, routeOf, type Route } from "@planwright/plan"
import * as Effect from "effect/Effect"
import type { Results } from "./results.ts"
import type { StateWriter } from "./stateWriter.ts"

/** What the operations of one apply share. */
export interface Execution {
  readonly plan: Plan
  readonly oracle: ApplyOracle
  readonly results: Results
  readonly state: StateWriter
  readonly signal: AbortSignal
  readonly createsBeforeDestroy: (resource: ResourceAddress) => boolean
  /** Something stands between the executor and its own glue, and may ask for final configurations. */
  readonly isWrapped?: boolean
  /** For `local-exec`. */
  readonly env: Readonly<Record<string, string | undefined>>
}

/** Once this is true, nothing new starts. */
export const isHalted = ({ signal, state }: Execution): boolean => signal.aborted || state.failure !== undefined

/** The provider and the schema of an object or an action. The provider is configured when it is first asked for. */
export const routeTo = (
  { oracle }: Execution,
  { address, provider }: { readonly address: InstanceAddress; readonly provider: ProviderAddress },
): Effect.Effect<Checked<Route | undefined>> =>
  Effect.mapEager(oracle.provider(provider), (answer) => {
    if (answer.outcome === "failed") return checked(undefined, answer.diagnostics)
    return routeOf(answer.value, address, oracle.lifecycle(address.resource).providerMeta, false)
  })
