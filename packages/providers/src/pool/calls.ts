import { checked, error } from "@planwright/diagnostics"
import type { Checked, Diagnostic } from "@planwright/diagnostics"
import type { Emit, InstanceAddress, Provider, ProviderSource, ReadRequest } from "@planwright/model"
import * as Effect from "effect/Effect"
import { isExit } from "effect/Exit"
import { constVoid } from "effect/Function"
import type { RunningProvider } from "../factory.ts"
import { Validate } from "../wire/messages.ts"
import type { Copy } from "./copy.ts"
import type { Limit, Waiting } from "./limit.ts"

type Diagnostics = ReadonlyArray<Diagnostic>

/** Where one session's calls to one provider go. */
export interface Route {
  readonly source: ProviderSource
  readonly limit: Limit
  readonly emit: Emit | undefined
  /** Asked for each call. */
  readonly copy: () => Copy
  /** Whether the session has been asked to stop. */
  readonly isStopped: () => boolean
}

const WAITING: Partial<Record<string, Waiting>> = {
  RenewEphemeralResource: "urgent",
  OpenEphemeralResource: "withdrawable",
}

const NOT_OPENED = error("Ephemeral resource not opened", "The run was stopped first.")

const NO_LISTS = Effect.succeed([error("Lists are not supported", "This provider cannot list objects.")])

const verdict = (diagnostics: Diagnostics): Diagnostics => diagnostics
const answer = (diagnostics: Diagnostics): Checked<undefined> => checked(undefined, diagnostics)
const functionError = (diagnostics: Diagnostics): { error: string } => ({
  error: diagnostics.map(({ detail }) => detail).join("\n"),
})

/** The path of every provider call: it waits for the launch, then for its turn, and is reported with its address. */
export const routed = (
  { source, limit, emit, copy, isStopped }: Route,
  address: InstanceAddress | undefined,
): Provider => {
  /** `method` is the name in protocol 6. `fail` is that call's way of saying that the provider did not start. */
  const send = <A>(
    method: string,
    { type, onStart, isAhead }: Partial<Pick<ReadRequest, "type" | "onStart" | "isAhead">>,
    call: (provider: Provider) => Effect.Effect<A>,
    fail: (diagnostics: Diagnostics) => NoInfer<A>,
  ): Effect.Effect<A> =>
    Effect.suspend(() => {
      const sendTo = (running: RunningProvider): Effect.Effect<A> => {
        const reported = (): Effect.Effect<A> => {
          if (method === "OpenEphemeralResource" && isStopped()) return Effect.succeed(fail([NOT_OPENED]))
          onStart?.()
          const time = performance.now()
          const report = (): undefined => {
            const elapsed = performance.now() - time
            emit?.({ type: "provider_call", provider: source, method, resourceType: type, address, time, elapsed })
          }
          const answering = call(running.providerFor(address))
          if (!isExit(answering)) return Effect.onExitPrimitive(answering, report)
          report()
          return answering
        }
        return method === "StopProvider" ? reported() : limit.run(reported, isAhead ? "patient" : WAITING[method])
      }
      const { running, started } = copy()
      if (running) return sendTo(running)
      return Effect.flatMap(started, ({ value, diagnostics }) =>
        value ? sendTo(value) : Effect.succeed(fail(diagnostics)),
      )
    })

  return {
    validateProvider: (config) => send("ValidateProviderConfig", {}, (p) => p.validateProvider(config), verdict),
    configure: (config, options) => send("ConfigureProvider", {}, (p) => p.configure(config, options), verdict),
    validate: (mode, type, config) =>
      send(Validate[mode].name, { type }, (p) => p.validate(mode, type, config), verdict),
    upgradeState: (type, stored) => send("UpgradeResourceState", { type }, (p) => p.upgradeState(type, stored), answer),
    upgradeIdentity: (type, version, json) =>
      send("UpgradeResourceIdentity", { type }, (p) => p.upgradeIdentity(type, version, json), answer),
    read: (request) => send("ReadResource", request, (p) => p.read(request), answer),
    plan: (request) => send("PlanResourceChange", request, (p) => p.plan(request), answer),
    apply: (request) => send("ApplyResourceChange", request, (p) => p.apply(request), answer),
    import: (request) => send("ImportResourceState", request, (p) => p.import(request), answer),
    move: (request) => send("MoveResourceState", request, (p) => p.move(request), answer),
    readData: (request) => send("ReadDataSource", request, (p) => p.readData(request), answer),
    open: (request) => send("OpenEphemeralResource", request, (p) => p.open(request), answer),
    renew: (type, lease) => send("RenewEphemeralResource", { type }, (p) => p.renew(type, lease), answer),
    close: (type, lease) => send("CloseEphemeralResource", { type }, (p) => p.close(type, lease), verdict),
    planAction: (request) => send("PlanAction", request, (p) => p.planAction(request), answer),
    invoke: (request, progress) => send("InvokeAction", request, (p) => p.invoke(request, progress), verdict),
    list: (request, found) => send("ListResource", request, (p) => p.list?.(request, found) ?? NO_LISTS, verdict),
    callFunction: (name, args) => send("CallFunction", {}, (p) => p.callFunction(name, args), functionError),
    functions: () => send("GetFunctions", {}, (p) => p.functions?.() ?? Effect.succeed(checked(new Map())), answer),
    simulates: (object) => copy().running?.providerFor(address).simulates?.(object) ?? false,
    stop: send("StopProvider", {}, (p) => p.stop, constVoid),
  }
}
