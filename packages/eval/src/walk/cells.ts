import { constrain, explainMismatch, finalValue } from "@planwright/config"
import { error, formatRange } from "@planwright/hcl"
import type { Range } from "@planwright/hcl"
import { resourceAddress, within } from "@planwright/model"
import { asWarnings } from "@planwright/plan"
import {
  dynamicValue,
  EPHEMERAL,
  mark,
  Mismatch,
  objectValue,
  SENSITIVE,
  unknownValue,
  withoutOptional,
} from "@planwright/values"
import type { Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import type {
  CallNode,
  CheckNode,
  CompletionNode,
  ExpansionNode,
  LocalNode,
  Node,
  OutputNode,
  ResourceNode,
  ValidationNode,
  VariableNode,
  ViewNode,
} from "../program/node.ts"
import { checkConditions } from "./conditions.ts"
import { aggregate } from "./expansion.ts"
import { Frame } from "./frame.ts"
import type { Cell, Result } from "./frame.ts"
import { importTargets } from "./imports.ts"
import { providerConfigs } from "./providers.ts"
import type { Walk } from "./walk.ts"

type Rule<N extends Node> = (walk: Walk, cell: Cell<N>) => Effect.Effect<Result<N>>

const variable: Rule<VariableNode> = Effect.fnUntracedEager(function* (walk, cell) {
  const { node, frame } = cell
  const { variable: declared, input } = node
  const marks = (declared.sensitive ? SENSITIVE : 0) | (declared.ephemeral ? EPHEMERAL : 0)
  const unknown = (): Value => mark(unknownValue(withoutOptional(declared.type)), marks)
  const validating = walk.phase.name === "validate"
  if (node.broken || (validating && !input)) return unknown()

  let given = frame.parent ? undefined : walk.config.environment.inputs.get(declared.name)
  if (input) {
    const { range } = input.expression
    const place = { node, frame, module: node.module.parent, instance: frame.instance }
    const { value, diagnostics } = yield* walk.evaluator.expression(input.expression, place)
    if (walk.report(diagnostics, cell)) return unknown()
    if (value.holds & EPHEMERAL && !declared.ephemeral) {
      const detail = `The value is ephemeral, so the variable "${declared.name}" must have ephemeral = true.`
      walk.report([error("Ephemeral value not allowed", detail, range)], cell)
      return unknown()
    }
    given = { value, range }
  }
  const { value, diagnostics } = finalValue(declared, given)
  walk.report(diagnostics, cell)
  return value
})

const ruleNote = (rule: Range | undefined): string => `The rule is at ${formatRange(rule!)}.`

const validation: Rule<ValidationNode> = Effect.fnUntracedEager(function* (walk, cell) {
  const { node, frame } = cell
  const { variable: declared, input } = node.of
  const { result } = frame.cell(node.of)
  if (cell.failed) return result
  const summary = "Invalid value for variable"
  const outcome = yield* walk.evaluator.run({ node, frame }, (scope) =>
    checkConditions(declared.validations, scope, summary),
  )
  walk.checks.record(node, within(frame.address.text, `var.${declared.name}`), outcome)
  const given = frame.parent ? input?.expression.range : walk.config.environment.inputs.get(declared.name)?.range
  const diagnostics = outcome.diagnostics.map((diagnostic) =>
    diagnostic.summary === summary
      ? {
          ...diagnostic,
          detail: `${diagnostic.detail}\n\n${ruleNote(diagnostic.range)}`,
          range: given ?? declared.range,
        }
      : diagnostic,
  )
  return walk.report(diagnostics, cell) ? mark(unknownValue(result.type), result.marks) : result
})

const local: Rule<LocalNode> = (walk, cell) => {
  const { node, frame } = cell
  if (node.broken) return Effect.succeed(dynamicValue)
  return Effect.mapEager(walk.evaluator.expression(node.local.expression, { node, frame }), ({ value, diagnostics }) =>
    walk.report(diagnostics, cell) ? dynamicValue : value,
  )
}

const output: Rule<OutputNode> = Effect.fnUntracedEager(function* (walk, cell) {
  const { node, frame } = cell
  const declared = node.output
  if (node.broken) return dynamicValue
  if (declared.preconditions.length > 0) {
    const outcome = yield* walk.evaluator.run({ node, frame }, (scope) =>
      checkConditions(declared.preconditions, scope, "Module output value precondition failed"),
    )
    walk.checks.record(node, within(frame.address.text, `output.${declared.name}`), outcome)
    if (walk.report(walk.phase.lenient ? asWarnings(outcome.diagnostics) : outcome.diagnostics, cell))
      return dynamicValue
  }

  const evaluated = yield* walk.evaluator.expression(declared.value, { node, frame })
  if (walk.report(evaluated.diagnostics, cell)) return dynamicValue
  const refuse = (summary: string, detail: string, range = declared.value.range): Value => {
    walk.report([error(summary, detail, range)], cell)
    return dynamicValue
  }
  const { holds } = evaluated.value
  const value = declared.constraint ? constrain(evaluated.value, declared.constraint) : evaluated.value
  if (value instanceof Mismatch) {
    const secret = declared.sensitive || (holds & (SENSITIVE | EPHEMERAL)) !== 0
    return refuse("Invalid output value", explainMismatch(value, declared.constraint!.type, secret))
  }
  if (holds & EPHEMERAL && !declared.ephemeral) {
    const advice = frame.parent ? "Set ephemeral = true on the output." : "The outputs of the root module are stored."
    return refuse("Ephemeral value not allowed", `The value of "${declared.name}" is ephemeral. ${advice}`)
  }
  if (holds & SENSITIVE && !declared.sensitive && !frame.parent) {
    const detail = `To confirm that "${declared.name}" is meant to export sensitive data, set sensitive = true on it.`
    return refuse("Output refers to sensitive values", detail, declared.range)
  }
  return mark(value, (declared.sensitive ? SENSITIVE : 0) | (declared.ephemeral ? EPHEMERAL : 0))
})

const expansion: Rule<ExpansionNode> = (walk, cell) => walk.expand(cell, cell.node.of.resource.repetition)

const resource: Rule<ResourceNode> = (walk, cell) => {
  const { node, frame } = cell
  if (node.broken) return Effect.succeed(dynamicValue)
  cell.resource ??= resourceAddress(frame.address, node.resource)
  const instances = walk.expansionOf(cell)
  return Effect.mapEager(walk.phase.resource(walk, cell, instances), (values) => aggregate(instances, values))
}

const call: Rule<CallNode> = (walk, cell) => {
  const { child } = cell.node
  return Effect.mapEager(walk.expand(cell, child.config.call!.repetition), (instances) => ({
    expansion: instances,
    frames: new Map(
      instances.instances.map((instance) => [instance.key, new Frame(walk, child, cell.frame, instance)]),
    ),
  }))
}

/** Waits for what a cell gathers from each instance of its call. */
const gather = (walk: Walk, cell: Cell<ViewNode | CompletionNode>): Effect.Effect<ReadonlyArray<Frame>> => {
  const frames = [...cell.frame.cell(cell.node.call).result.frames.values()]
  const nodes: ReadonlyArray<Node> = cell.node.gathers
  const cells = frames.flatMap((frame) => nodes.map((node) => frame.cell(node)))
  return Effect.mapEager(walk.scheduler.wait(cells, cell), () => {
    cell.inherit(cells)
    cell.inputs = cell.inputs.concat(cells)
    return frames
  })
}

const view: Rule<ViewNode> = (walk, cell) => {
  const { node, frame } = cell
  if (node.broken) return Effect.succeed(dynamicValue)
  const outputsOf = (child: Frame): Value =>
    objectValue(node.gathers.map((each) => [each.output.name, child.cell(each).result]))
  return Effect.mapEager(gather(walk, cell), (frames) =>
    aggregate(frame.cell(node.call).result.expansion, frames.map(outputsOf)),
  )
}

const completion: Rule<CompletionNode> = Effect.fnUntracedEager(function* (walk, cell) {
  if (cell.node.broken) return undefined
  yield* gather(walk, cell)
  if (walk.phase.expanded) yield* walk.phase.expanded(walk, cell.frame.cell(cell.node.call), cell)
  return undefined
})

const check: Rule<CheckNode> = Effect.fnUntracedEager(function* (walk, cell) {
  const { node, frame } = cell
  if (cell.failed) return undefined
  const address = within(frame.address.text, `check.${node.check.name}`)
  const unread = cell.inputs.flatMap((input) => walk.checkErrors.get(input) ?? [])
  if (unread.length > 0) {
    walk.checks.record(node, address, { status: "fail", failures: unread.map(({ summary }) => summary) })
    return undefined
  }
  const summary = "Check block assertion failed"
  const outcome = yield* walk.evaluator.run({ node, frame }, (scope) =>
    checkConditions(node.check.asserts, scope, summary),
  )
  walk.checks.record(node, address, outcome)
  const softened = outcome.diagnostics.flatMap((diagnostic) =>
    diagnostic.summary === summary ? asWarnings([diagnostic]) : [diagnostic],
  )
  walk.report(softened, cell)
  return undefined
})

const RULES: { readonly [Kind in Node["kind"]]: Rule<Extract<Node, { kind: Kind }>> } = {
  variable,
  validation,
  local,
  output,
  expansion,
  resource,
  call,
  view,
  completion,
  check,
  provider: providerConfigs,
  import: importTargets,
  removed: () => Effect.succeed(undefined),
}

export const computeCell = (walk: Walk, cell: Cell): Effect.Effect<void> => {
  if (cell.node.kind !== "resource") walk.visited.add(cell.node)
  const rule = RULES[cell.node.kind] as unknown as Rule<Node>
  return Effect.mapEager(rule(walk, cell), (result) => {
    cell.result = result
  })
}
