// The places where a run meets secrets: in expressions, and in what it exchanges with providers.
import { checked } from "@planwright/diagnostics"
import type { Environment } from "@planwright/eval"
import { followSteps } from "@planwright/hcl"
import type { Scope } from "@planwright/hcl"
import { markBySchema } from "@planwright/model"
import type { Answer, Provider, ProviderFor, ProviderPool, ProviderSchema, ProviderSource } from "@planwright/model"
import type { ResourceMode } from "@planwright/model"
import { deepMarks } from "@planwright/values"
import type { Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import type { SecretKeeper } from "./keeper.ts"

type Watcher = NonNullable<Environment["watcher"]>

/** These can be nested, which no list of a secret's spellings could cover. Calls in a template file are not seen. */
const RECODERS = [
  "base64decode",
  "base64encode",
  "base64gunzip",
  "base64gzip",
  "textdecodebase64",
  "textencodebase64",
  "urldecode",
  "urlencode",
]

type Learner = (keeper: SecretKeeper, given: Value | undefined, result: Value) => void

const LEARNERS: ReadonlyArray<readonly [name: string, learn: Learner]> = [
  ["sensitive", (keeper, _, result) => keeper.learn(result)],
  [
    "nonsensitive",
    (keeper, given, result) => {
      keeper.learn(given!)
      keeper.disclose(result)
    },
  ],
  ...RECODERS.map((name): [string, Learner] => [name, (keeper, given, result) => keeper.learnRecoded(given, result)]),
]

const WATCHED_FUNCTIONS = new Map(
  LEARNERS.flatMap(([name, learn]) => [[name, learn] as const, [`core::${name}`, learn]]),
)

const watchedScope = (scope: Scope, keeper: SecretKeeper): Scope => ({
  resolve: (traversal) => {
    const found = scope.resolve(traversal)
    // Only the part that is used: a sensitive object may hold ids and names that are no secret.
    if ("value" in found && deepMarks(found.value) !== 0) {
      keeper.learn(followSteps(found.value, traversal.steps.slice(found.steps)).value)
    }
    return found
  },
  function: (call) => {
    const found = scope.function(call)
    // Loops call functions millions of times, so most are let through on the cheapest test.
    const learn = WATCHED_FUNCTIONS.get(call.name)
    if (!learn || !("call" in found)) return found
    const watched = (args: ReadonlyArray<Value>): Value => {
      const result = found.call(args)
      learn(keeper, args[0], result)
      return result
    }
    return { ...found, call: watched }
  },
})

export const watchingEvaluation = (keeper: SecretKeeper, other: Watcher | undefined): Watcher => ({
  scope: (scope) => watchedScope(other?.scope(scope) ?? scope, keeper),
  config: (config, address) => {
    keeper.learn(config)
    other?.config(config, address)
  },
})

const watchedProviders = (providerFor: ProviderFor, schema: ProviderSchema, keeper: SecretKeeper): ProviderFor => {
  const learn = (mode: ResourceMode, type: string, value: Value): void => {
    const block = schema.resource(mode, type)?.block
    if (block) keeper.learn(markBySchema(block, value))
  }
  const learning = <A extends { readonly value: Value }>(
    mode: ResourceMode,
    type: string,
    answer: Answer<A>,
  ): Answer<A> =>
    Effect.map(answer, (given) => {
      if (given.value) learn(mode, type, given.value.value)
      return given
    })
  const watched: { readonly [Name in keyof Provider]?: (provider: Provider) => Provider[Name] } = {
    validateProvider: (provider) => (config) => {
      keeper.learn(markBySchema(schema.provider, config))
      return provider.validateProvider(config)
    },
    validate: (provider) => (mode, type, config) => {
      learn(mode, type, config)
      return provider.validate(mode, type, config)
    },
    read: (provider) => (request) => learning("managed", request.type, provider.read(request)),
    apply: (provider) => (request) => learning("managed", request.type, provider.apply(request)),
    readData: (provider) => (request) => learning("data", request.type, provider.readData(request)),
    open: (provider) => (request) => learning("ephemeral", request.type, provider.open(request)),
  }
  // Each instance gets a provider of its own, and copying all its methods would take 5% of a plan.
  const handler: ProxyHandler<Provider> = {
    get: (provider, name: keyof Provider) => (Object.hasOwn(watched, name) ? watched[name]!(provider) : provider[name]),
  }
  return (address) => new Proxy(providerFor(address), handler)
}

/** Learns what only a schema calls sensitive, such as a password that is written into the configuration. */
export const watchingProviders = (keeper: SecretKeeper, pool: ProviderPool): ProviderPool => {
  const watched = (source: ProviderSource, starting: Answer<ProviderFor>, config?: Value): Answer<ProviderFor> =>
    Effect.flatMapEager(pool.schema(source), ({ value: schema }) => {
      if (!schema) return starting
      if (config) keeper.learn(markBySchema(schema.provider, config))
      return Effect.mapEager(starting, ({ value: providerFor, diagnostics }) =>
        checked(providerFor && watchedProviders(providerFor, schema, keeper), diagnostics),
      )
    })
  return {
    ...pool,
    session: (...settings) =>
      Effect.map(pool.session(...settings), (session) => ({
        ...session,
        unconfigured: (source) => watched(source, session.unconfigured(source)),
        configure: (address, config, options) =>
          watched(address.source, session.configure(address, config, options), config),
      })),
  }
}
