import type { Config, InputValue } from "@planwright/config"
import type { Checked, Diagnostic } from "@planwright/diagnostics"
import type { FileReader, Scope } from "@planwright/hcl"
import type { Emit, InstanceAddress, ProviderPool } from "@planwright/model"
import type { Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import type { Scope as EffectScope } from "effect/Scope"
import type { LastingValues } from "./blocks/lasting.ts"
import type { DesiredResourceInstance } from "./desired.ts"
import type { CellMemory } from "./phases/plan/reuse/memory.ts"
import { Dependencies } from "./program/dependencies.ts"
import type { Surroundings } from "./program/names.ts"
import type { Program } from "./program/node.ts"
import { compileProgram } from "./program/program.ts"

/** Changes the configuration of a managed resource's instance. It runs at plan and again at apply. */
export type AdjustConfig = (
  instance: Pick<DesiredResourceInstance, "address" | "config" | "schema" | "range" | "locate">,
) => Checked<Value>

/** Sees values while they still have their marks, which providers never do. */
interface Watcher {
  /** Given the scope of every evaluation. Answers with the one to use. */
  readonly scope: (scope: Scope) => Scope
  /** Given each evaluated body. That of a provider block has no address. */
  readonly config: (config: Value, address?: InstanceAddress) => void
}

/** All that evaluation knows of the world outside the configuration. */
export interface Environment extends Surroundings {
  readonly rootDir: string
  readonly homeDir: string | undefined
  readonly files: FileReader
  readonly providers: ProviderPool
  readonly inputs: ReadonlyMap<string, InputValue>
  readonly emit?: Emit | undefined
  readonly adjust?: AdjustConfig | undefined
  readonly watcher?: Watcher | undefined
  /** @internal */
  readonly lasting?: LastingValues | undefined
  /** Has a plan reuse the cells of those that had this memory before. The result is only good for a preview. */
  readonly memory?: CellMemory | undefined
}

const PREPARED: unique symbol = Symbol("Configuration")

/** A module tree with its variables, linked against its providers' schemas. It can be evaluated any number of times. */
export interface Configuration {
  readonly [PREPARED]: true
}

/** What a `Configuration` holds. Planners and executors never look inside one: they ask their oracles. */
export interface PreparedConfig extends Configuration {
  readonly tree: Config
  readonly environment: Environment
  readonly program: Program
  readonly dependencies: Dependencies
  /** The mistakes that show without evaluation. Every walk reports them. */
  readonly diagnostics: ReadonlyArray<Diagnostic>
}

export const DEFAULT_PARALLELISM = 10

/** Until the scope closes, the walks over the result share one session: the same processes, under one limit. */
export const withSession = (
  config: PreparedConfig,
  parallelism: number = DEFAULT_PARALLELISM,
): Effect.Effect<PreparedConfig, never, EffectScope> =>
  Effect.map(config.environment.providers.session(parallelism), (session) => {
    const providers = { ...config.environment.providers, session: () => Effect.succeed(session) }
    return { ...config, environment: { ...config.environment, providers } }
  })

export const prepareConfig = (tree: Config, environment: Environment): Effect.Effect<PreparedConfig> =>
  Effect.map(
    compileProgram(tree, environment.providers, environment, environment.memory?.bodies),
    ({ value: program, diagnostics }) => ({
      [PREPARED]: true,
      tree,
      environment,
      program,
      dependencies: new Dependencies(program),
      diagnostics,
    }),
  )

export const prepared = (configuration: Configuration): PreparedConfig => {
  if ((configuration as Configuration | undefined)?.[PREPARED]) return configuration as PreparedConfig
  throw new TypeError("Expected a configuration from loadConfiguration().")
}
