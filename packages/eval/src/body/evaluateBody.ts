import { distinct, take, type Problems } from "@planwright/config"
import { checked, error, hasErrors, type Checked, type Diagnostic } from "@planwright/diagnostics"
import { evaluate, type Expression, type Scope } from "@planwright/hcl"
import { isSingle, nestedBlockType } from "@planwright/model"
import {
  checkMadeElements,
  convert,
  describeType,
  formatPath,
  hasDynamic,
  holdsInfinity,
  isMapping,
  isSequence,
  LimitExceeded,
  listValue,
  mapValue,
  mark,
  Mismatch,
  numberValue,
  objectValue,
  setValue,
  sortedObjectValue,
  sizeOf,
  stringType,
  stringValue,
  tupleValue,
  unknownValue,
  withoutOptional,
} from "@planwright/values"
import type { MappingValue, Marks, SequenceValue, Value } from "@planwright/values"
import { cardinalityProblem, type Placed } from "./cardinality.ts"
import type { Argument, CompiledBody, Generator, BlockGroup, NestedBlock } from "./compiledBody.ts"

/** One block as the provider gets it. */
interface Generated extends Placed {
  readonly value: Value
}

const argumentValue = (argument: Argument, scope: Scope, report: Problems): Value => {
  const { name, expression, constraint } = argument
  const result = evaluate(expression, scope)
  const value = convert(take(result, report), constraint)
  if (value instanceof Mismatch) {
    const detail = `The value does not fit ${name}${formatPath(value.path)}: ${value.message}.`
    report.push(error(`Wrong type for "${name}"`, detail, expression.range))
  } else if (holdsInfinity(value)) {
    const detail = "It holds an infinite number, which state cannot store."
    report.push(error(`Invalid value for "${name}"`, detail, expression.range))
  } else {
    if (argument.constant && result.diagnostics.length === 0) argument.remembered = value
    return value
  }
  return unknownValue(withoutOptional(constraint))
}

const MAX_GENERATED_BLOCKS = 250_000

/** What a dynamic block has generated so far, with those inside it. They multiply, so they share one count. */
interface Totals {
  blocks: number
  elements: number
}

interface IteratorScope extends Scope {
  readonly totals: Totals
}

const withIterator = (outer: Scope, name: string, key: Value, value: Value, totals: Totals): IteratorScope => ({
  totals,
  function: (call) => outer.function(call),
  resolve: (traversal) => {
    if (traversal.root !== name) return outer.resolve(traversal)
    const [step] = traversal.steps
    if (step?.kind === "attribute" && step.name === "value") return { value, steps: 1 }
    return {
      value: objectValue([
        ["key", key],
        ["value", value],
      ]),
      steps: 0,
    }
  },
})

const entriesOf = (collection: SequenceValue | MappingValue): Array<readonly [Value, Value]> =>
  isMapping(collection)
    ? Array.from(collection.value, ([key, value]) => [stringValue(key), value])
    : collection.value.map((value, index) => [collection.kind === "set" ? value : numberValue(index), value])

/** Undefined when it is unknown, as it is after a mistake. */
const collectionOf = (
  forEach: Expression,
  scope: Scope,
  report: Problems,
): SequenceValue | MappingValue | undefined => {
  const value = take(evaluate(forEach, scope), report)
  if (isSequence(value) || isMapping(value)) return value
  const primitive = value.type.kind === "string" || value.type.kind === "number" || value.type.kind === "bool"
  if (value.kind === "unknown" && !primitive) return undefined
  const found = value.kind === "null" ? "null" : `a ${describeType(value.type)}`
  const detail = `A dynamic block needs a collection to go through, not ${found}. An empty one generates no blocks.`
  report.push(error("Invalid for_each in a dynamic block", detail, forEach.range))
  return undefined
}

const labelOf = (label: Expression, scope: Scope, allowed: Marks, report: Problems): string | undefined => {
  const result = evaluate(label, scope)
  const value = convert(take(result, report), stringType)
  if (!(value instanceof Mismatch) && value.kind === "string" && (value.marks & ~allowed) === 0) return value.value
  const detail = "A label must be a string that is known, and neither null, sensitive nor ephemeral."
  if (!hasErrors(result.diagnostics)) report.push(error("Invalid label in a dynamic block", detail, label.range))
  return undefined
}

/** Adds what a dynamic block generates. False when that is not known. */
const generate = (
  { body, header }: NestedBlock,
  { forEach, iterator, label, misfits, unresolved }: Generator,
  scope: Scope,
  marksBlocks: boolean,
  into: Array<Generated>,
  report: Problems,
): boolean => {
  const collection = collectionOf(forEach, scope, report)
  const entries = collection && entriesOf(collection)
  if (entries?.length === 0) return true
  report.push(...misfits)
  if (!collection || !entries) return false
  report.push(...unresolved)
  const { marks } = collection
  const totals = (scope as Partial<IteratorScope>).totals ?? { blocks: 0, elements: 0 }
  if ((totals.blocks += entries.length) > MAX_GENERATED_BLOCKS) {
    const most = MAX_GENERATED_BLOCKS.toLocaleString("en-US")
    throw new LimitExceeded(`A dynamic block can generate at most ${most} blocks, with those inside it.`)
  }
  for (const [key, element] of entries) {
    const inner = withIterator(scope, iterator, mark(key, marks), mark(element, marks), totals)
    const labels = label ? [labelOf(label, inner, marks, report)] : []
    if (!labels.every((each) => each !== undefined)) return false
    const before = totals.elements
    const value = objectOf(body, inner, marks, report)
    checkMadeElements((totals.elements = before + sizeOf(value)))
    into.push({ header, labels, value: marksBlocks ? mark(value, marks) : value })
  }
  return true
}

/** The reference engines take a single block over an unknown collection to exist, with unknown arguments. */
const placeholder = (body: CompiledBody): Value => {
  const entries = new Map(body.absent)
  for (const { name, constraint } of body.arguments) entries.set(name, unknownValue(withoutOptional(constraint)))
  for (const [type, { schema }] of body.groups) entries.set(type, unknownValue(nestedBlockType(schema)))
  return objectValue(entries)
}

const collect = ({ schema: { nesting, block } }: BlockGroup, generated: ReadonlyArray<Generated>): Value => {
  const values = generated.map(({ value }) => value)
  if (nesting === "set") return setValue(block.type, values)
  if (nesting === "list") return hasDynamic(block.type) ? tupleValue(values) : listValue(block.type, values)
  if (nesting !== "map") return values[0]!
  const entries = generated.map(({ labels, value }) => [labels[0]!, value] as const)
  return hasDynamic(block.type) ? objectValue(entries) : mapValue(block.type, entries)
}

/** Undefined when no block of the type comes about. */
const groupValue = (
  type: string,
  group: BlockGroup,
  parent: CompiledBody,
  scope: Scope,
  report: Problems,
): Value | undefined => {
  const { schema } = group
  const single = isSingle(schema)
  const generated: Array<Generated> = []
  let unknown: NestedBlock | undefined
  let dynamic = false
  for (const block of group.blocks) {
    const { generator, header, labels, body } = block
    dynamic ||= generator !== undefined
    if (!generator) generated.push({ header, labels, value: objectOf(body, scope, 0, report) })
    else if (!generate(block, generator, scope, !single, generated, report)) unknown ??= block
  }
  if (unknown && !single) return unknownValue(nestedBlockType(schema))
  if (unknown && generated.length === 0) return placeholder(unknown.body)
  const problem = dynamic ? cardinalityProblem(type, schema, generated, parent.range) : undefined
  if (!problem) return generated.length === 0 ? undefined : collect(group, generated)
  report.push(problem)
  return unknownValue(nestedBlockType(schema))
}

/** `marks` are those of the collection that the body was generated from. */
const objectOf = (body: CompiledBody, scope: Scope, marks: Marks, report: Problems): Value => {
  const entries = new Map(body.absent)
  for (const argument of body.arguments) {
    entries.set(argument.name, mark(argument.remembered ?? argumentValue(argument, scope, report), marks))
  }
  for (const [type, group] of body.groups) {
    const value = groupValue(type, group, body, scope, report)
    if (value) entries.set(type, value)
  }
  return sortedObjectValue(entries)
}

export const evaluateBody = (body: CompiledBody, scope: Scope): Checked<Value> => {
  const report: Array<Diagnostic> = []
  try {
    const value = objectOf(body, scope, 0, report)
    // A mistake in a dynamic block is met once for each element.
    return checked(value, report.length > 1 ? distinct(report) : report)
  } catch (thrown) {
    if (!(thrown instanceof LimitExceeded)) throw thrown
    const unknown = objectValue(Array.from(body.absent, ([name, { type }]) => [name, unknownValue(type)] as const))
    return checked(unknown, [error("Limit exceeded", thrown.message, body.range)])
  }
}
