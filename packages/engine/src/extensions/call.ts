import { AsyncLocalStorage } from "node:async_hooks"
import type * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type { Pending } from "./api.ts"
import { isThenable, Misuse } from "./findings.ts"

const CurrentCall = Context.Reference<Call | undefined>("planwright/ExtensionCall", { defaultValue: () => undefined })

/** Does for an extension's promises what a fiber's context does for its Effects: says which call they belong to. */
export type CallStorage = AsyncLocalStorage<Call | undefined>

export const callStorage = (): CallStorage => new AsyncLocalStorage()

/** One call of a method of an extension, and the engine's work that it has started. */
export class Call {
  /** A bug of ours in that work, for which the extension is not to blame. */
  defect: Cause.Cause<never> | undefined
  open = true
  readonly #storage: CallStorage
  /** The evaluator finds in it who is asking, and so can refuse a wait that would never end. */
  readonly #context: Context.Context<never>
  readonly #fibers: Array<Fiber.Fiber<unknown>> = []

  constructor(storage: CallStorage, context: Context.Context<never>) {
    this.#storage = storage
    this.#context = context
  }

  /** Runs the extension's code. */
  run(code: () => unknown): Effect.Effect<unknown, unknown> {
    return Effect.provideService(
      eventually(() => this.#storage.run(this, code)),
      CurrentCall,
      this,
    )
  }

  /** Starts work that goes on even if the extension stops waiting for it. */
  fork<A>(work: Effect.Effect<A>): Fiber.Fiber<A> {
    // The work may wake other calls, which must not be taken for this one.
    const fiber = this.#storage.run(undefined, () => Effect.runForkWith(this.#context)(work))
    this.#fibers.push(fiber)
    fiber.addObserver((exit) => {
      if (Exit.isFailure(exit) && this.open) this.defect ??= exit.cause
    })
    return fiber
  }

  readonly close: Effect.Effect<void> = Effect.suspend(() => {
    this.open = false
    return Fiber.interruptAll(this.#fibers)
  })
}

/** Takes a plain result, a promise or an Effect. */
export const eventually = (code: () => unknown): Effect.Effect<unknown, unknown> =>
  Effect.suspend(() => {
    const result = code()
    if (Effect.isEffect(result)) return result as Effect.Effect<unknown, unknown>
    return isThenable(result) ? Effect.promise(() => result) : Effect.succeed(result)
  })

const thenable = <A>(effect: Effect.Effect<A>, awaited: () => Effect.Effect<A>): Pending<A> => {
  const then: PromiseLike<A>["then"] = (resolve, reject) => Effect.runPromise(awaited()).then(resolve, reject)
  // oxlint-disable-next-line unicorn/no-thenable
  return Object.assign(effect, { then })
}

/** Work that is started once, however often it is awaited. */
export const pendingOnce = <A>(start: () => Fiber.Fiber<A>): Pending<A> => {
  let fiber: Fiber.Fiber<A> | undefined
  const joined = Effect.suspend(() => Fiber.join((fiber ??= start())))
  return thenable(joined, () => joined)
}

/** A question that is asked anew by each call that waits for it, so that every waiter is known. */
export const question = <A, B>(storage: CallStorage, work: Effect.Effect<A>, read: (answer: A) => B): Pending<B> => {
  const author = storage.getStore() ?? Fiber.getCurrent()?.getRef(CurrentCall)
  const ask = (call = author): Effect.Effect<B> =>
    call?.open
      ? Effect.map(Fiber.join(call.fork(work)), read)
      : Effect.die(new Misuse("The oracle answers only while a method of the glue is waiting for it."))
  return thenable(Effect.flatMap(CurrentCall, ask), () => ask(storage.getStore()))
}
