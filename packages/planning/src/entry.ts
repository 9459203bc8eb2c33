import type { Upstream } from "@planwright/eval"
import { moduleAddress } from "@planwright/model"
import type { DeferralReason, ModuleAddress } from "@planwright/model"
import type { Invocation, ResourceChange } from "@planwright/plan"

export interface PlannedInvocation {
  readonly invocation: Invocation
  /** What its provider's configuration is evaluated from. */
  readonly provider: Upstream
}

/** A planned change, with what it takes to put it in order. */
export interface Entry {
  change: ResourceChange
  /** What its configuration is evaluated from. Absent when it is only deleted. */
  readonly upstream: Upstream | undefined
  /** What its provider's configuration is evaluated from. */
  readonly provider: Upstream
  /** The blocks that the existing object depends on. The remote system holds it to these. */
  readonly storedDependencies: ReadonlyArray<string>
  /** The blocks that its configuration depends on, which may contradict those. */
  readonly dependencies: ReadonlyArray<string>
  /** Its old object is deleted only after whatever replaces it, or lets go of it, is in place. */
  deletesLast: boolean
  invocations: ReadonlyArray<PlannedInvocation>
  deferred: DeferralReason | undefined
  readonly inCheck?: boolean | undefined
}

export const deletes = ({ action }: ResourceChange): boolean =>
  action === "delete" || action === "delete-then-create" || action === "create-then-delete"

/** How many module calls a module instance has in common with a block. */
export const sharedDepth = ({ steps }: ModuleAddress, block: string): number => {
  let offset = 0
  for (const [depth, { name }] of steps.entries()) {
    if (!block.startsWith(`module.${name}.`, offset)) return depth
    offset += `module.${name}.`.length
  }
  return steps.length
}

export const ancestorText = (module: ModuleAddress, depth: number): string =>
  depth >= module.steps.length ? module.text : moduleAddress(module.steps.slice(0, depth)).text

/**
 * A set of resources, asked about by block. A dependency on a block means only its instances under the same module
 * instances as the dependent: the instances of one call do not depend on each other.
 */
export class BlockSet {
  readonly #scoped = new Set<string>()

  add({ module, block, text }: ResourceChange["address"]["resource"]): void {
    if (this.#scoped.has(text)) return
    this.#scoped.add(text)
    for (let depth = 0; depth <= module.steps.length; depth++)
      this.#scoped.add(`${block} ${ancestorText(module, depth)}`)
  }

  has(block: string, from: ModuleAddress): boolean {
    return this.#scoped.has(`${block} ${ancestorText(from, sharedDepth(from, block))}`)
  }
}
