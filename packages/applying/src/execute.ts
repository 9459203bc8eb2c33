import { type Diagnostic, error, hasErrors } from "@planwright/diagnostics"
import { option, readArgument } from "@planwright/model"
import { describeOperation } from "@planwright/plan"
import * as Effect from "effect/Effect"
import { expectedCalls } from "./calls.ts"
import { type Execution, isHalted } from "./execution.ts"
import type { Performed } from "./glue.ts"
import { Operations } from "./operations.ts"
import type { ExecutorOptions } from "./options.ts"
import { ChosenQueue } from "./scheduler/chosenQueue.ts"
import { runGraph } from "./scheduler/runGraph.ts"

const GLUE = option.having("a whole glue", "applyChange", "invokeAction")

/** Runs the operations of a plan's graph. It knows the configuration only through the oracle. */
export const execute = (
  execution: Execution,
  { parallelism = 10, wrapGlue }: Pick<ExecutorOptions, "parallelism" | "wrapGlue">,
): Effect.Effect<ReadonlyArray<Diagnostic>> => {
  const { plan, oracle, state, signal } = execution
  const { emit } = oracle
  const operations = new Operations({ ...execution, isWrapped: wrapGlue !== undefined }, (glue, finalConfig) =>
    wrapGlue ? readArgument("applyPlan", "result of wrapGlue", GLUE, wrapGlue(glue, { ...oracle, finalConfig })) : glue,
  )
  const { scheduler } = operations.glue
  const halted = (): boolean => crashed || chosen?.failure !== undefined || isHalted(execution)
  const chosen: ChosenQueue | undefined = scheduler && new ChosenQueue(plan, scheduler, halted)
  const diagnostics: Array<Diagnostic> = []
  let crashed = false
  // A bug must not take down the calls in flight, whose results are yet to be recorded.
  const crash = (index: number, defect: unknown): Performed => {
    crashed = true
    const detail = `This is a bug in Planwright, met at: ${describeOperation(plan, plan.graph[index]!)}\n${defect instanceof Error ? defect.stack : String(defect)}`
    return { diagnostics: [error("Internal error", detail)], failed: true }
  }
  const running = runGraph(plan, {
    parallelism,
    ready: chosen,
    isHalted: halted,
    run: (index) => {
      emit?.({ type: "operation_start", index, time: performance.now() })
      return Effect.suspend(() => operations.run(plan.graph[index]!)).pipe(
        Effect.catchDefect((defect) => Effect.succeed(crash(index, defect))),
        Effect.map((performed) => {
          diagnostics.push(...performed.diagnostics)
          return performed.failed || hasErrors(performed.diagnostics) ? "failed" : "done"
        }),
      )
    },
    ended: (index, outcome) => {
      if (outcome !== "done") operations.abandon(plan.graph[index]!)
      emit?.({ type: "operation_end", index, time: performance.now(), outcome })
    },
  })
  // If this fails the apply is halted, and every operation is skipped.
  const announcing = state.expect({ calls: () => expectedCalls(plan), interrupted: plan.interrupted ?? [], signal })
  return Effect.map(Effect.andThen(Effect.ignore(announcing), running), () =>
    [...diagnostics, chosen?.failure ?? [], state.failure ?? []].flat(),
  )
}
