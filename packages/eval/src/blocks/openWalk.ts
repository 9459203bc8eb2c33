import type {
  Answer,
  CheckResult,
  ProviderAddress,
  ProviderFor,
  ProviderSession,
  ProviderSource,
} from "@planwright/model"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { ProviderAnswer } from "../answers.ts"
import { DEFAULT_PARALLELISM, type PreparedConfig } from "../environment.ts"
import type { Node } from "../program/node.ts"
import type { PhaseWithRules, RuleContext } from "../walk/context.ts"
import { Scheduler } from "../walk/scheduler.ts"
import { startWalk, type Walk } from "../walk/walk.ts"
import { allFunctions, type FunctionSettings } from "./functions.ts"
import { withLastingValues } from "./lasting.ts"

/** What it takes to evaluate a block whose inputs are done, and to have a provider validate it. */
export interface BlockContext extends RuleContext, Pick<Walk, "evaluated"> {
  readonly config: PreparedConfig
  readonly session: ProviderSession
}

/** A walk that can call providers, and so holds things that must be closed. */
export interface OpenWalk extends Walk, BlockContext {
  /** The providers that are configured, or are being configured, by address. */
  readonly providers: Map<string, Effect.Effect<ProviderAnswer>>
  /** The provider blocks whose real values their providers have seen. */
  readonly validatedProviders: Set<Node>
  /** Closes the ephemeral resources. */
  readonly leases: Scope.Scope
}

export interface OpenPhase extends PhaseWithRules<OpenWalk>, FunctionSettings {
  /** How to configure a provider, for the functions that its schema lacks. With "never" those give unknowns. */
  readonly configure?: ((walk: OpenWalk, address: ProviderAddress) => Effect.Effect<ProviderAnswer>) | "never"
}

/** Every instance asks for an unconfigured provider, and a session's first good answer holds for as long as it lasts. */
const askingOnce = (session: ProviderSession): ProviderSession => {
  const answers = new Map<ProviderSource, Answer<ProviderFor>>()
  const unconfigured: ProviderSession["unconfigured"] = (source) =>
    answers.get(source) ??
    Effect.map(session.unconfigured(source), (answer) => {
      if (answer.value) answers.set(source, Effect.succeed(answer))
      return answer
    })
  return { ...session, unconfigured }
}

/** The walk lasts until the scope closes, which stops its tasks, closes its ephemeral resources, then its providers. */
export const openWalk: (
  config: PreparedConfig,
  phase: OpenPhase,
  checks?: ReadonlyArray<CheckResult>,
) => Effect.Effect<OpenWalk, never, Scope.Scope> = Effect.fnUntraced(function* (config, phase, checks) {
  const { inputs, watcher, lasting, providers: pool } = config.environment
  const scheduler = new Scheduler(yield* Effect.context<never>())
  const session = askingOnce(yield* pool.session(DEFAULT_PARALLELISM))
  const leases = yield* Scope.fork(yield* Effect.scope)
  // Some calls are always waited for, so after an interruption their providers are asked to cut them short.
  const cutShort = Effect.all([scheduler.stop, session.stop], { concurrency: "unbounded" })
  yield* Effect.addFinalizer((exit) => (Exit.hasInterrupts(exit) ? cutShort : scheduler.stop))
  const { configure } = phase
  const functions = allFunctions(
    config,
    session,
    phase,
    typeof configure === "function" ? (address) => configure(walk, address) : configure,
  )
  const options = { root: config.program.root, inputs, scheduler, checks, functions, watch: watcher?.scope }
  const ruled = lasting ? { ...phase, rules: withLastingValues(phase.rules, lasting) } : phase
  const walk: OpenWalk = startWalk(options, ruled, {
    config,
    session,
    leases,
    providers: new Map(),
    validatedProviders: new Set(),
  })
  return walk
})
