import type { Performed } from "@planwright/applying"
import type { Plan as PublicPlan, Project } from "@planwright/engine"
import { planContents } from "@planwright/engine/internal"
import type { Hooks } from "@planwright/engine/internal"
import type { EngineEvent } from "@planwright/model"
import { describeOperation } from "@planwright/plan"
import type { Operation, Plan } from "@planwright/plan"
import { compareStrings } from "@planwright/values"
import * as Effect from "effect/Effect"
import { digest } from "./digest.ts"

/**
 * Takes the operations in random order, each after what it waits for. Choosing at random among those that are ready
 * would almost never run a long chain before a short one.
 */
const shuffledOrder = (plan: Plan, seed: number): ReadonlyArray<number> => {
  const { graph } = plan
  const lots = graph.map((operation) => digest(seed, describeOperation(plan, operation)))
  const drawn = (indexes: Iterable<number>): Array<number> =>
    [...indexes].sort((a, b) => compareStrings(lots[a]!, lots[b]!) || a - b)
  const order = new Set<number>()
  const entered = new Set<number>()
  const pending = drawn(graph.keys())
  for (let index = pending.pop(); index !== undefined; index = pending.pop()) {
    if (entered.has(index)) {
      order.add(index)
      continue
    }
    entered.add(index)
    pending.push(index)
    for (const earlier of drawn(graph[index]!.after)) if (!entered.has(earlier)) pending.push(earlier)
  }
  return [...order]
}

/** Lets the operations of one apply go one at a time. */
class Turns {
  readonly #order: ReadonlyArray<number>
  readonly #signal: AbortSignal | undefined
  /** For each change and invocation, its operations by kind. */
  readonly #indexes = new Map<object, Map<Operation["kind"], number>>()
  readonly #ended = new Set<number>()
  readonly #waiting = new Map<number, () => void>()
  #position = 0

  constructor(plan: Plan, seed: number, signal: AbortSignal | undefined) {
    this.#order = shuffledOrder(plan, seed)
    this.#signal = signal
    for (const [index, operation] of plan.graph.entries()) {
      if (operation.kind === "join") continue
      const subject =
        operation.kind === "invoke" ? plan.invocations[operation.invocation]! : plan.changes[operation.change]!
      this.#indexes.set(subject, (this.#indexes.get(subject) ?? new Map()).set(operation.kind, index))
    }
  }

  end(index: number): void {
    this.#ended.add(index)
    while (this.#ended.has(this.#order[this.#position]!)) this.#position++
    const next = this.#order[this.#position]!
    const wake = this.#waiting.get(next)
    // The executor has yet to finish its own account of the operation that ended.
    if (wake && this.#waiting.delete(next)) queueMicrotask(wake)
  }

  take(subject: object, kind: Operation["kind"], work: () => Effect.Effect<Performed>): Effect.Effect<Performed> {
    const index = this.#indexes.get(subject)!.get(kind)!
    const turn = Effect.callback<void>((resume) => {
      if (this.#order[this.#position] === index) resume(Effect.void)
      else this.#waiting.set(index, () => resume(Effect.void))
    })
    return Effect.flatMap(turn, () =>
      this.#signal?.aborted ? Effect.succeed({ diagnostics: [], failed: true }) : work(),
    )
  }
}

/** Runs each apply in an order that its graph allows, chosen by a seed. */
export class Shuffler {
  readonly #seed: number
  #turns: Turns | undefined

  constructor(seed: number) {
    if (!Number.isSafeInteger(seed)) throw new TypeError(`The seed must be a whole number, not ${String(seed)}.`)
    this.#seed = seed
  }

  drive(project: Project): Pick<Project, "apply" | "planAndApply"> {
    // An operation that waits for its turn holds a permit.
    const parallelism = Number.MAX_SAFE_INTEGER
    const begin = (plan: PublicPlan, signal: AbortSignal | undefined): void => {
      this.#turns = new Turns(planContents(plan).saved.plan, this.#seed, signal)
    }
    return {
      apply: async (plan, run) => {
        begin(plan, run?.signal)
        return project.apply(plan, { ...run, parallelism })
      },
      planAndApply: (run) => {
        const approve = (plan: PublicPlan): boolean | Promise<boolean> => {
          begin(plan, run?.signal)
          return run?.approve ? run.approve(plan) : true
        }
        return project.planAndApply({ ...run, parallelism, approve })
      },
    }
  }

  observe(event: EngineEvent): void {
    if (event.type === "operation_end") this.#turns!.end(event.index)
  }

  around(hooks: Hooks): Hooks {
    return {
      ...hooks,
      wrapApplyGlue: (own, oracle) => {
        const [glue, turns] = [hooks.wrapApplyGlue?.(own, oracle) ?? own, this.#turns!]
        return {
          applyChange: (change, step) => turns.take(change, step, () => glue.applyChange(change, step)),
          invokeAction: (invocation) => turns.take(invocation, "invoke", () => glue.invokeAction(invocation)),
        }
      },
    }
  }
}
