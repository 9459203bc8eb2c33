import type { InstanceAddress } from "@planwright/model"

export interface Operation {
  readonly kind: string
  readonly address: InstanceAddress
  readonly after: ReadonlyArray<number>
}

export type ExecutionGraph = ReadonlyArray<Operation>
