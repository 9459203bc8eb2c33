import { unknownVariable } from "@planwright/config"
import { error, once, placed } from "@planwright/diagnostics"
import type { Diagnostic } from "@planwright/diagnostics"
import { dynamicValue, unknownValue } from "@planwright/values"
import * as Effect from "effect/Effect"
import { triggerCondition } from "../../blocks/actions.ts"
import { importTargets } from "../../blocks/imports.ts"
import { BlockInstance, unknownObject } from "../../blocks/instance.ts"
import { lifecycleOf } from "../../blocks/lifecycle.ts"
import { openWalk } from "../../blocks/openWalk.ts"
import type { BlockContext, OpenPhase, OpenWalk } from "../../blocks/openWalk.ts"
import { providerConfigs, providerSite } from "../../blocks/providers.ts"
import type { PreparedConfig } from "../../environment.ts"
import { isUnusedProvider } from "../../program/node.ts"
import type { Node, ProviderNode } from "../../program/node.ts"
import { checkAlternatives } from "../../program/provisionerSchemas.ts"
import { wordings } from "../../walk/conditions.ts"
import type { Phase, Rule } from "../../walk/context.ts"
import { variableValue } from "../../walk/namedValues.ts"
import { inputsWithoutBody, resourceRule } from "../../walk/rules.ts"
import { force } from "../../walk/walk.ts"

const validateAction: (block: BlockInstance) => Effect.Effect<void> = Effect.fnUntraced(function* (action) {
  const callers = [...action.node.callers].filter(({ definition }) => definition)
  for (const caller of callers.length > 0 ? callers.map(unknownObject) : [undefined]) {
    action.context.report((yield* action.evaluateAndValidate(action.seeing(caller))).diagnostics)
  }
})

const validateBlock: (block: BlockInstance, planned: boolean) => Effect.Effect<void> = Effect.fnUntraced(
  function* (block, planned) {
    const { context, cell, node, frame } = block
    const self = unknownObject(node)
    for (const { provisioner, evaluate } of node.provisioners) {
      const { value, diagnostics } = yield* context.evaluator.run(block.seeing(self), evaluate)
      context.report(placed([...diagnostics, ...checkAlternatives(provisioner, value.config)], block))
    }
    if (planned && !node.doubtful) return
    context.report(yield* block.checkPreconditions(), cell)
    // After a plan the provider and the extensions have seen the real values, and are not asked about unknown ones.
    const config = planned ? context.evaluator.run(block, node.definition!.body.evaluate) : block.evaluateAndValidate()
    context.report(placed((yield* config).diagnostics, block), cell)
    context.report((yield* block.chooseProvider()).diagnostics, cell)
    context.report(yield* block.checkPostconditions(self), cell)
    context.report((yield* lifecycleOf(context, node, frame)).diagnostics, cell)
    for (const trigger of node.resource.lifecycle.actionTriggers) {
      context.report((yield* triggerCondition(block, trigger, self)).diagnostics, cell)
    }
  },
)

/** An empty block may leave everything to the environment, which validation does not look at. */
const validateProvider: Rule<ProviderNode, BlockContext> = Effect.fnUntracedEager(function* (context, cell) {
  const { body, binding } = cell.node
  const configs = yield* providerConfigs(context, cell)
  if (!body || body.malformed || body.attributes.size + body.blocks.length === 0) return configs
  for (const config of configs.values()) {
    const started = yield* context.session.unconfigured(binding.address.source)
    const verdict = started.value ? yield* started.value(undefined).validateProvider(config) : started.diagnostics
    context.report(placed(verdict, providerSite(cell.node, binding.address)), cell)
  }
  return configs
})

/** Only a variable's own rules see what a call gives it: that very value may disable the block that uses it. */
const hideVariables: Phase["override"] = (reference, { node: user }) => {
  if (reference.kind !== "node") return undefined
  const node = reference.node.kind === "validation" ? reference.node.of : reference.node
  const isOwnRule = user.kind === "validation" && user.of === node
  return node.kind === "variable" && !isOwnRule ? unknownVariable(node.variable) : undefined
}

type Planned = Pick<OpenWalk, "evaluated" | "validatedProviders">

/** The phase in which variables and resources are unknown, and each block is evaluated once for all its instances. */
const validatePhase = (wanted: ReadonlySet<Node>, plan: Planned | undefined): OpenPhase => ({
  unknownExpansion: "placeholder",
  unexpanded: true,
  toleratesUnknowns: true,
  configure: "never",
  // A block may turn out to have no instances, so only the mistakes in its conditions count, and not their results.
  wordings: { ...wordings(error), precondition: {}, postcondition: {}, check: {} },
  override: hideVariables,
  inputsOf: (node) => (wanted.has(node) ? node.inputs : inputsWithoutBody(node)),
  rules: {
    variable: (context, cell) =>
      cell.node.module.parent ? variableValue(context, cell) : Effect.succeed(unknownVariable(cell.node.variable)),
    view: (_, { node }) => Effect.succeed(node.broken ? dynamicValue : unknownValue(node.type)),
    // An import that a plan has left out may have done its work, and must not stop that plan.
    ...(plan ? {} : { import: importTargets() }),
    // The AWS provider can take seconds over its block, so it is not asked twice.
    provider: (context, cell) =>
      (plan?.validatedProviders.has(cell.node) ? providerConfigs : validateProvider)(context, cell),
    resource: resourceRule((context, cell, { instances }) => {
      const { node } = cell
      const values = [unknownObject(node)]
      if (!wanted.has(node)) return Effect.succeed(values)
      const block = new BlockInstance(context, cell, instances[0]!)
      switch (node.resource.mode) {
        case "action":
          return Effect.as(validateAction(block), values)
        case "managed":
        case "data":
        case "ephemeral":
        case "list":
          return Effect.as(validateBlock(block, plan?.evaluated.has(node) ?? false), values)
      }
    }),
  },
})

/** What a plan does not evaluate even where there are instances: it runs at apply, or only if a trigger fires. */
const hasUnplannedParts = (node: Node): boolean =>
  node.kind === "resource" && (node.provisioners.length > 0 || node.resource.mode === "action")

/** A block is validated once for all of its instances, so it is named as a block. */
const withoutKeys = (diagnostic: Diagnostic): Diagnostic =>
  diagnostic.address ? { ...diagnostic, address: diagnostic.address.replaceAll("[*]", "") } : diagnostic

/** Evaluates once, with unknown inputs, whatever is not among the nodes that a plan has evaluated with real ones. */
export const validateRest = (config: PreparedConfig, plan?: Planned): Effect.Effect<ReadonlyArray<Diagnostic>> => {
  const isPlanned = (node: Node): boolean => plan?.evaluated.has(node) === true && !node.doubtful
  const wanted = new Set<Node>()
  for (const node of config.program.order) {
    const isConnector = ["view", "completion", "importGroup", "removed"].includes(node.kind)
    if (isConnector || isUnusedProvider(node) || (isPlanned(node) && !hasUnplannedParts(node))) continue
    wanted.add(node)
    for (let { call } = node.module; call && !wanted.has(call); call = call.module.call) wanted.add(call)
  }
  if (wanted.size === 0) return Effect.succeed([])

  const phase = validatePhase(wanted, plan)
  const walked = Effect.tap(openWalk(config, phase), (walk) => force(walk, (node) => wanted.has(node)))
  return Effect.map(Effect.scoped(walked), ({ diagnostics }) => diagnostics.map(withoutKeys))
}

/** Finds the mistakes that show whatever the variables and the state are. */
export const validateConfig = (config: PreparedConfig): Effect.Effect<ReadonlyArray<Diagnostic>> =>
  Effect.map(validateRest(config), (diagnostics) => once([...config.diagnostics, ...diagnostics]))
