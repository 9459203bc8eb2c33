export type CheckStatus = "pass" | "fail" | "error" | "unknown"

/** The outcome of the conditions of one block, for each of its instances. */
export interface CheckResult {
  readonly kind: "resource" | "output" | "check" | "var"
  /** Without keys: `module.m.output.url`, `module.m.var.size`, `check.health`, `data.a.b`. */
  readonly block: string
  readonly status: CheckStatus
  /** Undefined when the instances are not known. */
  readonly objects:
    | ReadonlyArray<{
        readonly address: string
        readonly status: CheckStatus
        readonly failures: ReadonlyArray<string>
      }>
    | undefined
}
