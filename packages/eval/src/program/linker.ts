import { calls, children, didYouMean, error, references, warning } from "@planwright/hcl"
import type { Call, Diagnostic, Expression, Traversal } from "@planwright/hcl"
import type { Condition } from "@planwright/config"
import type { ProviderSchema } from "@planwright/model"
import type { CompiledBody } from "../body/compiledBody.ts"
import { completionOf, viewOf } from "./declare.ts"
import { resolveName } from "./names.ts"
import type { Context, Surroundings } from "./names.ts"
import type { ModuleNodes, Node, Reference, ViewNode } from "./node.ts"

/** A use of a whole module call, which waits for all of it as it does in the reference engines. */
export interface WholeModuleUse {
  readonly user: Node
  readonly traversal: Traversal
  readonly view: ViewNode
  /** The one output that is taken from it, as in `module.m[k].out`, if that is all it is used for. */
  readonly output: string | undefined
}

const expressionsOf = (body: CompiledBody): Array<Expression> => [
  ...[...body.attributes.values()].map(({ expression }) => expression),
  ...body.blocks.flatMap((block) => [...(block.forEach ? [block.forEach] : []), ...expressionsOf(block.body)]),
]

const outputTaken = (roots: ReadonlyArray<Expression>, traversal: Traversal): string | undefined => {
  const pending = [...roots]
  for (let expression = pending.pop(); expression; expression = pending.pop()) {
    const access =
      expression.kind === "splat" && expression.source === traversal
        ? expression.each.kind === "access" && expression.each.source.kind === "splatItem" && expression.each
        : expression.kind === "access" &&
          expression.source.kind === "index" &&
          expression.source.source === traversal &&
          expression
    if (access) return access.steps[0]?.kind === "attribute" ? access.steps[0].name : undefined
    for (const child of children(expression)) pending.push(child)
  }
  return undefined
}

/** Splits `provider::NAME::FUNCTION`, which may have an alias after the name. */
export const providerFunctionName = (
  name: string,
): { readonly provider: string; readonly name: string } | undefined => {
  const parts = name.split("::")
  return parts[0] === "provider" && (parts.length === 3 || parts.length === 4)
    ? { provider: parts[1]!, name: parts.at(-1)! }
    : undefined
}

/** Resolves the names in expressions, and records them as the inputs of nodes. */
export class Linker {
  readonly diagnostics: Array<Diagnostic> = []
  readonly wholeModuleUses: Array<WholeModuleUse> = []
  readonly schemas: ReadonlyMap<string, ProviderSchema>
  readonly #surroundings: Surroundings

  constructor(schemas: ReadonlyMap<string, ProviderSchema>, surroundings: Surroundings) {
    this.schemas = schemas
    this.#surroundings = surroundings
  }

  readonly report = (diagnostic: Diagnostic): void => {
    this.diagnostics.push(diagnostic)
  }

  take<T>(result: { readonly value: T; readonly diagnostics: ReadonlyArray<Diagnostic> }): T {
    result.diagnostics.forEach(this.report)
    return result.value
  }

  expression(node: Node, expression: Expression | undefined, context: Context): void {
    if (expression) this.#link(node, references(expression), calls(expression), context, () => [expression])
  }

  body(node: Node, body: CompiledBody, context: Context): void {
    this.#link(node, body.references, body.calls, context, () => expressionsOf(body))
  }

  conditions(node: Node, conditions: ReadonlyArray<Condition>, context: Context): void {
    for (const { condition, message } of conditions) {
      this.expression(node, condition, context)
      this.expression(node, message, context)
    }
  }

  /** Returns the nodes that are named. */
  dependsOn(node: Node, traversals: ReadonlyArray<Traversal>, context: Context): Array<Node> {
    const named: Array<Node> = []
    for (const traversal of traversals) {
      const reference = resolveName(traversal, context, this.#surroundings, this.report)
      if (reference.kind !== "node") continue
      const target = reference.node
      const whole = target.kind === "view" && target === target.call.child.views.get(undefined)
      named.push(whole ? completionOf(target.call) : target)
    }
    for (const target of named) node.inputs.push(target)
    return named
  }

  /** Lets a use of a whole module depend only on the outputs that it takes. */
  narrow({ user, traversal, view, output }: WholeModuleUse): void {
    const narrower = output === undefined ? view : viewOf(view.call, output)
    user.references.set(traversal, { kind: "node", node: narrower, steps: 1 })
    user.inputs.splice(user.inputs.indexOf(view), 1, narrower)
    user.inputs.splice(user.inputs.indexOf(completionOf(view.call)), 1)
  }

  #link(
    node: Node,
    traversals: ReadonlyArray<Traversal>,
    called: ReadonlyArray<Call>,
    context: Context,
    roots: () => ReadonlyArray<Expression>,
  ): void {
    for (const traversal of traversals) {
      const reference: Reference = resolveName(traversal, context, this.#surroundings, this.report)
      node.references.set(traversal, reference)
      if (reference.kind !== "node") continue
      node.inputs.push(reference.node)
      if (reference.node.kind === "view") this.#moduleUse(node, traversal, reference.node, context, roots)
    }
    for (const call of called) this.#checkProviderFunction(call, context.module)
  }

  #moduleUse(
    user: Node,
    traversal: Traversal,
    view: ViewNode,
    context: Context,
    roots: () => ReadonlyArray<Expression>,
  ): void {
    const { child } = view.call
    let used = view.gathers[0]
    if (view === child.views.get(undefined)) {
      used = child.outputs.get(outputTaken(roots(), traversal) ?? "")
      user.inputs.push(completionOf(view.call))
      this.wholeModuleUses.push({ user, traversal, view, output: used?.output.name })
    }
    if (used?.output.deprecated === undefined || context.deprecated) return
    for (let module: ModuleNodes | undefined = context.module; module; module = module.parent) {
      if (module.config.call?.ignoreNestedDeprecations) return
    }
    const detail = `The output "${used.output.name}" of ${child.config.path} is deprecated: ${used.output.deprecated}`
    this.report(warning("Deprecated value used", detail, traversal.range))
  }

  #checkProviderFunction(call: Call, { config }: ModuleNodes): void {
    const wanted = providerFunctionName(call.name)
    if (!wanted) return
    if (!config.module.requiredProviders.has(wanted.provider)) {
      const detail = `To call its functions, name "${wanted.provider}" in this module's required_providers block.`
      return this.report(error("Unknown provider in a function call", detail, call.nameRange))
    }
    const source = config.providerSource(wanted.provider)
    const schema = this.schemas.get(source)
    if (!schema || schema.function(wanted.name)) return
    const detail = `${source} has no function "${wanted.name}".${didYouMean(wanted.name, schema.functionNames())}`
    this.report(error("Unknown provider function", detail, call.nameRange))
  }
}
