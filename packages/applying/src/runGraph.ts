import { remainingPathLengths } from "@planwright/plan"
import type { ExecutionGraph } from "@planwright/plan"
import * as Effect from "effect/Effect"
import { ReadyQueue } from "./readyQueue.ts"

export type Outcome = "done" | "failed" | "skipped"

export interface Runner {
  readonly parallelism: number
  /** Answers whether the operation succeeded. */
  readonly perform: (index: number) => Effect.Effect<boolean>
  /** Told of every operation, before anything that waits for it starts. */
  readonly ended: (index: number, outcome: Outcome) => void
  /** Once this is true, nothing new starts. */
  readonly isHalted: () => boolean
}

/** Runs each operation when all before it are done. A failure skips its descendants, and nothing else. */
export const runGraph = (
  graph: ExecutionGraph,
  { parallelism, perform, ended, isHalted }: Runner,
): Effect.Effect<void> => {
  const successors: Array<Array<number> | undefined> = Array.from(graph, () => undefined)
  for (const [index, { after }] of graph.entries())
    for (const earlier of after) (successors[earlier] ??= []).push(index)
  const waitingFor = Uint32Array.from(graph, ({ after }) => after.length)
  const doomed = new Uint8Array(graph.length)
  const ready = new ReadyQueue(remainingPathLengths(graph))
  const sleepers: Array<() => void> = []
  let unfinished = graph.length

  const finish = (first: number, firstOutcome: Outcome): void => {
    const finished: Array<readonly [number, Outcome]> = [[first, firstOutcome]]
    for (const [index, outcome] of finished) {
      unfinished--
      ended(index, outcome)
      for (const next of successors[index] ?? []) {
        if (outcome !== "done") doomed[next] = 1
        if (--waitingFor[next]! > 0) continue
        if (doomed[next]) finished.push([next, "skipped"])
        else if (graph[next]!.kind === "join") finished.push([next, "done"])
        else ready.push(next)
      }
    }
  }

  // A worker is a permit. One with nothing to do sleeps, so none is ever held while waiting for a dependency.
  const worker = Effect.gen(function* () {
    while (unfinished > 0) {
      const index = ready.pop()
      if (index === undefined) {
        yield* Effect.callback<void>((resume) => void sleepers.push(() => resume(Effect.void)))
        yield* Effect.yieldNow
        continue
      }
      finish(index, isHalted() ? "skipped" : (yield* perform(index)) ? "done" : "failed")
      if (unfinished === 0 || ready.size > 1) for (const wake of sleepers.splice(0)) wake()
    }
  })

  for (const [index, { after }] of graph.entries()) if (after.length === 0) ready.push(index)
  const workers = Array.from({ length: Math.min(parallelism, graph.length) }, () => Effect.uninterruptible(worker))
  return Effect.all(workers, { concurrency: "unbounded", discard: true })
}
