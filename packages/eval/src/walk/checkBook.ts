import { within } from "@planwright/model"
import type { CheckResult } from "@planwright/model"
import { compareStrings } from "@planwright/values"
import type { Node, Program } from "../program/node.ts"
import { worst } from "./conditions.ts"
import type { Outcome } from "./conditions.ts"

type CheckedObject = NonNullable<CheckResult["objects"]>[number]

/** How a node with conditions is named in results. */
export const checkable = (node: Node): { readonly kind: CheckResult["kind"]; readonly local: string } | undefined => {
  switch (node.kind) {
    case "validation":
      return { kind: "var", local: `var.${node.of.variable.name}` }
    case "output":
      return node.output.preconditions.length > 0 ? { kind: "output", local: `output.${node.output.name}` } : undefined
    case "check":
      return { kind: "check", local: `check.${node.check.name}` }
    case "resource": {
      const { preconditions, postconditions } = node.resource.lifecycle
      if (preconditions.length + postconditions.length === 0) return undefined
      return { kind: "resource", local: node.block.slice(node.module.config.path.length).replace(/^\./, "") }
    }
    default:
      return undefined
  }
}

/** Collects the outcome of conditions, object by object. */
export class CheckBook {
  readonly #objects = new Map<string, Map<string, CheckedObject>>()

  /** An apply starts from the plan's results, and replaces those that it works out again. */
  constructor(earlier: ReadonlyArray<CheckResult> = []) {
    for (const { block, objects } of earlier) {
      if (objects) this.#objects.set(block, new Map(objects.map((object) => [object.address, object])))
    }
  }

  record(node: Node, address: string, { status, failures }: Pick<Outcome, "status" | "failures">): void {
    const name = checkable(node)
    if (!name) return
    const block = within(node.module.config.path, name.local)
    const objects = this.#objects.get(block) ?? new Map()
    this.#objects.set(block, objects.set(address, { address, status, failures }))
  }

  /** `walked` says of a node without any outcome whether that is because it has no instances. */
  results({ order }: Program, walked: (node: Node) => boolean): Array<CheckResult> {
    const results = order.flatMap((node): Array<CheckResult> => {
      const name = checkable(node)
      if (!name) return []
      const block = within(node.module.config.path, name.local)
      const recorded = this.#objects.get(block)
      if (!recorded && !walked(node)) return [{ kind: name.kind, block, status: "unknown", objects: undefined }]
      const objects = [...(recorded?.values() ?? [])].sort((a, b) => compareStrings(a.address, b.address))
      return [{ kind: name.kind, block, status: objects.map(({ status }) => status).reduce(worst, "pass"), objects }]
    })
    return results.sort((a, b) => compareStrings(a.block, b.block))
  }
}
