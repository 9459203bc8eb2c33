import type { Condition } from "@planwright/config"
import { error, evaluate, hasErrors, involvedValues, warning } from "@planwright/hcl"
import type { Diagnostic, Scope } from "@planwright/hcl"
import type { CheckStatus } from "@planwright/model"
import { boolType, convert, Mismatch, stringType } from "@planwright/values"

export interface Outcome {
  readonly status: CheckStatus
  readonly failures: ReadonlyArray<string>
  readonly diagnostics: ReadonlyArray<Diagnostic>
}

export const passed: Outcome = { status: "pass", failures: [], diagnostics: [] }

const SEVERITY: ReadonlyArray<CheckStatus> = ["pass", "unknown", "fail", "error"]

export const worst = (a: CheckStatus, b: CheckStatus): CheckStatus =>
  SEVERITY.indexOf(a) < SEVERITY.indexOf(b) ? b : a

export const combine = (a: Outcome, b: Outcome): Outcome => ({
  status: worst(a.status, b.status),
  failures: [...a.failures, ...b.failures],
  diagnostics: [...a.diagnostics, ...b.diagnostics],
})

const HIDDEN_MESSAGE = "The error message is hidden, because it holds a sensitive or ephemeral value."

const checkCondition = ({ condition, message }: Condition, scope: Scope, summary: string): Outcome => {
  const [tested, worded] = [evaluate(condition, scope), evaluate(message, scope)]
  const diagnostics = [...tested.diagnostics, ...worded.diagnostics]
  const broken = (...problems: Array<Diagnostic>): Outcome => ({
    status: "error",
    failures: [],
    diagnostics: [...diagnostics, ...problems],
  })
  if (hasErrors(diagnostics)) return broken()

  const result = convert(tested.value, boolType)
  if (result instanceof Mismatch || result.kind === "null") {
    return broken(error("Invalid condition result", "A condition must be true or false.", condition.range))
  }
  const text = convert(worded.value, stringType)
  if (text instanceof Mismatch)
    return broken(error("Invalid error message", "An error message must be a string.", message.range))
  if (result.kind !== "bool" || result.value)
    return { status: result.kind === "bool" ? "pass" : "unknown", failures: [], diagnostics }

  const failure =
    text.marks !== 0
      ? HIDDEN_MESSAGE
      : text.kind === "string"
        ? text.value.trim()
        : "The error message is not known yet."
  if (text.marks !== 0) {
    diagnostics.push(
      warning("Error message refers to a secret", "Leave sensitive and ephemeral values out of it.", message.range),
    )
  }
  diagnostics.push({ ...error(summary, failure, condition.range), values: involvedValues(condition, scope) })
  return { status: "fail", failures: [failure], diagnostics }
}

export const checkConditions = (conditions: ReadonlyArray<Condition>, scope: Scope, summary: string): Outcome =>
  conditions.map((condition) => checkCondition(condition, scope, summary)).reduce(combine, passed)
