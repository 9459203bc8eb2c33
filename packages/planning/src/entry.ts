import type { Upstream } from "@planwright/eval"
import type { DeferralReason } from "@planwright/model"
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
