import * as Effect from "effect/Effect"
import { isExit } from "effect/Exit"

/** How long an urgent call waits for a turn before it goes ahead without one. */
const PATIENCE = 1000

/**
 * An urgent call is served first, and exceeds the limit rather than wait behind a slow call. The wait of a withdrawable
 * one ends on an interruption, even where the call itself cannot be interrupted. A patient one is served last.
 */
export type Waiting = "urgent" | "withdrawable" | "patient"

/** Lets so many calls run at once, and the others in the order of their arrival. */
export class Limit {
  #free: number
  readonly #waiting = new Set<() => void>()
  readonly #urgent = new Set<() => void>()
  readonly #patient = new Set<() => void>()

  constructor(size: number) {
    this.#free = size
  }

  /** Use it inside a running effect. `call` may answer at once, and then takes no turn, but must start no work itself. */
  run<A>(call: () => Effect.Effect<A>, waiting?: Waiting): Effect.Effect<A> {
    if (this.#free <= 0 || waiting === "withdrawable") return this.#inTurn(call, waiting)
    const answering = call()
    return isExit(answering) ? answering : this.#inTurn(() => answering, waiting)
  }

  #inTurn<A>(call: () => Effect.Effect<A>, waiting: Waiting | undefined): Effect.Effect<A> {
    const urgent = waiting === "urgent"
    const queue = urgent ? this.#urgent : waiting === "patient" ? this.#patient : this.#waiting
    let wake: (() => void) | undefined
    let timer: NodeJS.Timeout | undefined
    let admitted = false
    const admit = (): void => {
      queue.delete(admit)
      clearTimeout(timer)
      admitted = true
      this.#free--
      wake?.()
    }
    const start = (): Effect.Effect<A> => {
      if (this.#free > 0) admit()
      else queue.add(admit)
      if (admitted && waiting !== "withdrawable") return call()
      if (urgent) timer = setTimeout(admit, PATIENCE)
      const turn = Effect.callback<void>((resume) => {
        if (admitted) return resume(Effect.void)
        // Waking in a later tick keeps a long queue of instant calls off the stack.
        wake = () => queueMicrotask(() => resume(Effect.void))
      })
      return Effect.flatMap(waiting === "withdrawable" ? Effect.interruptible(turn) : turn, call)
    }
    // The turn is taken inside the finalizer's reach, so that no interruption can lose it.
    return Effect.onExitPrimitive(Effect.suspend(start), (): undefined => {
      queue.delete(admit)
      clearTimeout(timer)
      if (admitted) this.#release()
    })
  }

  #release(): void {
    if (++this.#free <= 0) return
    const [next] = this.#urgent.size > 0 ? this.#urgent : this.#waiting.size > 0 ? this.#waiting : this.#patient
    next?.()
  }
}
