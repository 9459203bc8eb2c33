import { checked, emptyBody, error, hasErrors, simpleScope } from "@planwright/hcl"
import type { Checked, Diagnostic } from "@planwright/hcl"
import { ANY_KEY, formatKey, providerAddress } from "@planwright/model"
import type { InstanceKey, ProviderAddress, ProviderSchema, ProviderSource, ResourceMode } from "@planwright/model"
import { placed } from "@planwright/plan"
import { convert, Mismatch, stringType, unmarkDeep } from "@planwright/values"
import type { Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import { compileBody } from "../body/index.ts"
import type { ConfiguredProvider, Upstream } from "../desired.ts"
import type { Node, ProviderNode, ProviderUse } from "../program/node.ts"
import { findProvider } from "../tree/index.ts"
import type { Instance } from "./expansion.ts"
import type { Cell, Frame } from "./frame.ts"
import type { Walk } from "./walk.ts"

const NO_UPSTREAM: Upstream = { resource: undefined, inputs: [] }

const siteOf = ({ binding, body }: ProviderNode, address: ProviderAddress): Parameters<typeof placed>[1] => ({
  address,
  range: binding.block?.range,
  locate: (path) => body?.locate(path),
})

/** Evaluates a provider block, once for each key. Nothing is configured until it is used. */
export const providerConfigs: (walk: Walk, cell: Cell<ProviderNode>) => Effect.Effect<ReadonlyMap<InstanceKey, Value>> =
  Effect.fnUntracedEager(function* (walk, cell) {
    const { node, frame } = cell
    const { body, binding } = node
    const configs = new Map<InstanceKey, Value>()
    if (node.broken || !body) return configs
    const expression = binding.block?.forEach
    const { instances } = yield* walk.expand(cell, expression && { kind: "for_each", expression }, "error")
    for (const instance of instances) {
      const { value, diagnostics } = yield* walk.evaluator.run({ node, frame, instance }, (scope) =>
        body.evaluate(scope),
      )
      if (walk.report(diagnostics, cell)) continue
      configs.set(instance.key, unmarkDeep(value))
      // An empty block may leave everything to the environment, which validation does not look at.
      if (walk.phase.name !== "validate" || body.attributes.size + body.blocks.length === 0) continue
      const started = yield* walk.config.environment.providers.any(binding.address.source)
      const verdict = started.value ? yield* started.value.validateProvider(unmarkDeep(value)) : started.diagnostics
      walk.report(placed(verdict, siteOf(node, binding.address)), cell)
    }
    return configs
  })

const impliedConfig = (address: ProviderAddress, schema: ProviderSchema): Checked<Value> => {
  const nowhere = { file: { name: "", text: "" }, start: 0, end: 0 }
  const compiled = compileBody(emptyBody(nowhere), schema.provider)
  const { value, diagnostics } = compiled.value.evaluate(simpleScope(new Map(), () => undefined))
  const missing = [...compiled.diagnostics, ...diagnostics].map(({ detail }) => detail)
  if (missing.length === 0) return checked(value)
  return checked(value, [
    error("Provider needs a configuration", `Add a provider block for ${address.source}. ${missing.join(" ")}`),
  ])
}

/** The provider configurations of one walk. */
export class Providers {
  readonly #walk: Walk
  readonly #configured = new Map<string, Effect.Effect<Checked<ConfiguredProvider | undefined>>>()

  constructor(walk: Walk) {
    this.#walk = walk
  }

  validate(
    source: ProviderSource,
    mode: ResourceMode,
    type: string,
    config: Value,
  ): Effect.Effect<ReadonlyArray<Diagnostic>> {
    return Effect.flatMapEager(this.#walk.config.environment.providers.any(source), ({ value, diagnostics }) =>
      value ? value.validate(mode, type, unmarkDeep(config)) : Effect.succeed(diagnostics),
    )
  }

  /** The configuration that an instance uses, with its key if the block has `for_each`. */
  choose(
    { binding }: ProviderUse,
    node: Node,
    frame: Frame,
    instance: Instance,
  ): Effect.Effect<Checked<ProviderAddress>> {
    const { address, key } = binding
    if (!key) return Effect.succeed(checked(address))
    let called = frame
    while (key.call && called.module.config !== key.call) called = called.parent!
    const place = key.call
      ? { node, frame, module: called.module.parent, instance: called.instance }
      : { node, frame, instance }
    return Effect.mapEager(this.#walk.evaluator.expression(key.expression, place), ({ value, diagnostics }) => {
      const text = convert(value, stringType)
      const keyed = (chosen: InstanceKey): ProviderAddress =>
        providerAddress(address.module, address.source, address.alias, chosen)
      if (hasErrors(diagnostics)) return checked(address, diagnostics)
      if (!(text instanceof Mismatch) && text.kind === "string" && text.marks === 0)
        return checked(keyed(text.value), diagnostics)
      if (value.kind === "unknown" && instance.key === ANY_KEY) return checked(keyed(ANY_KEY))
      if (value.kind === "unknown" && this.#walk.phase.name === "validate") return checked(address)
      const detail = "The key must be a string that is known when planning, and neither sensitive nor ephemeral."
      return checked(address, [error("Invalid provider instance key", detail, key.expression.range)])
    })
  }

  at(address: ProviderAddress): Effect.Effect<Checked<ConfiguredProvider | undefined>> {
    const known = this.#configured.get(address.text)
    if (known) return known
    const binding = findProvider(this.#walk.config.tree, address)
    if (!binding) return Effect.succeed(checked(undefined, [this.#absent(address)]))
    const node = [...this.#walk.config.program.modules.get(binding.config.path)!.providers.values()].find(
      (candidate) => candidate.binding.block === binding.block,
    )
    const own = providerAddress(binding.address.module, binding.address.source, binding.address.alias, address.key)
    if (!node)
      return address.key === undefined
        ? this.#once(address, this.#configure(own, undefined))
        : Effect.succeed(checked(undefined, [this.#absent(address)]))
    return Effect.flatMapEager(this.#cellOf(node), (cell) => {
      if (!cell) {
        const detail = `The configuration of ${address.text} waits for the very object that needs it.`
        return Effect.succeed(checked(undefined, [error("Cycle", detail, binding.block?.range)]))
      }
      if (cell.failed) return Effect.succeed(checked(undefined))
      if (address.key !== ANY_KEY && !cell.result.has(address.key))
        return Effect.succeed(checked(undefined, [this.#absent(address)]))
      return this.#once(address, this.#configure(own, cell))
    })
  }

  #absent(address: ProviderAddress): Diagnostic {
    const what =
      address.key === undefined ? "provider block" : `key ${formatKey(address.key)} in the provider block's for_each`
    return error(
      "Provider configuration not present",
      `This object needs ${address.text}, but there is no such ${what}. An object can be read or deleted only through the configuration that made it, so keep that until the object is gone.`,
    )
  }

  #cellOf(node: ProviderNode): Effect.Effect<Cell<ProviderNode> | undefined> {
    const steps = node.module.config.path
      .split(".")
      .flatMap((name, index) => (index % 2 ? [{ name, key: undefined }] : []))
    return Effect.flatMapEager(this.#walk.frameAt({ steps, text: "", path: "" }), (frame) => {
      const cell = frame?.cell(node)
      return cell
        ? Effect.mapEager(this.#walk.scheduler.request([cell]), (done) => (done ? cell : undefined))
        : Effect.undefined
    })
  }

  #once(
    address: ProviderAddress,
    configure: Effect.Effect<ConfiguredProvider | undefined>,
  ): Effect.Effect<Checked<ConfiguredProvider | undefined>> {
    const known = this.#configured.get(address.text)
    if (known) return known
    const remembered = Effect.map(configure, (configured) => {
      this.#configured.set(address.text, Effect.succeed(checked(configured)))
      return checked(configured)
    })
    const shared = Effect.runSync(Effect.cached(remembered))
    this.#configured.set(address.text, shared)
    return shared
  }

  /** Reports to the walk, so that a failure shows once however many objects need the provider. */
  readonly #configure: (
    address: ProviderAddress,
    cell: Cell<ProviderNode> | undefined,
  ) => Effect.Effect<ConfiguredProvider | undefined> = Effect.fnUntraced(function* (
    this: Providers,
    address: ProviderAddress,
    cell: Cell<ProviderNode> | undefined,
  ) {
    const walk = this.#walk
    const pool = walk.config.environment.providers
    const site = cell ? siteOf(cell.node, address) : { address }
    const usable = <T>({ value, diagnostics }: Checked<T | undefined>): T | undefined =>
      walk.report(placed(diagnostics, site)) ? undefined : value
    const schema = usable(yield* pool.schema(address.source))
    if (!schema) return undefined
    // An instance that stands for unknown ones is planned, never applied, so any configuration will do for it.
    const key = address.key === ANY_KEY ? [...cell!.result.keys()][0] : address.key
    const config = cell ? cell.result.get(key) : usable(impliedConfig(address, schema))
    const options = { deferralAllowed: walk.phase.deferralAllowed ?? false }
    const running = providerAddress(address.module, address.source, address.alias, key)
    const provider = config && usable(yield* pool.configured(running, config, options))
    return provider && { address, provider, schema, upstream: cell ?? NO_UPSTREAM, deferred: cell?.deferred ?? false }
  })
}
