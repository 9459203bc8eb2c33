import type * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"

interface Wait {
  readonly tasks: ReadonlyArray<Task>
  readonly owner: Task | undefined
  remaining: number
  readonly resume: (completed: boolean) => void
}

/** Work that is done at most once, on demand, after its prerequisites. */
export abstract class Task {
  status: "idle" | "started" | "done" = "idle"
  waiters: Array<Wait> | undefined = undefined

  abstract prerequisites(): ReadonlyArray<Task>
  /** May do its work at once and return an `Exit`, which saves a fiber. */
  abstract compute(): Effect.Effect<void>
}

const CurrentTask = Context.Reference<Task | undefined>("planwright/CurrentTask", { defaultValue: () => undefined })

const DEADLOCK_CHECK_MS = 50

/** Runs tasks from one flat queue, so that no chain of dependencies, however long, deepens the stack. */
export class Scheduler {
  readonly #context: Context.Context<never>
  readonly #fibers = new Set<Fiber.Fiber<void>>()
  readonly #waits = new Set<Wait>()
  /** Waits that the glue asked for. Unlike the others, they were not checked for cycles in advance. */
  readonly #requests = new Set<Wait>()
  readonly #idlers: Array<() => void> = []
  #queue: Array<() => void> = []
  #draining = false
  #watchdog: NodeJS.Timeout | undefined
  #stopped = false
  readonly #blocked = new Set<(failure: Effect.Effect<never>) => void>()
  #defect: Cause.Cause<never> | undefined

  constructor(context: Context.Context<never>) {
    this.#context = context
  }

  /** Runs `body` with this scheduler. Its end interrupts all tasks. */
  supervise<A>(body: Effect.Effect<A>): Effect.Effect<A> {
    const stop = Effect.suspend(() => {
      this.#stopped = true
      clearTimeout(this.#watchdog)
      return Fiber.interruptAll([...this.#fibers])
    })
    return Effect.ensuring(body, stop)
  }

  demand(task: Task): void {
    if (task.status !== "idle") return
    task.status = "started"
    this.enqueue(() => this.when(task.prerequisites(), () => this.#compute(task), task))
  }

  /** Demands the tasks, and calls back once they are done. */
  when(tasks: ReadonlyArray<Task>, resume: (completed: boolean) => void, owner?: Task): Wait | undefined {
    let remaining = 0
    for (const task of tasks) if (task.status !== "done") remaining++
    if (remaining === 0) {
      resume(true)
      return undefined
    }
    const wait = { tasks, owner, remaining, resume }
    this.#waits.add(wait)
    for (const task of tasks) if (task.status !== "done") (task.waiters ??= []).push(wait)
    for (const task of tasks) this.demand(task)
    return wait
  }

  wait(tasks: ReadonlyArray<Task>, owner?: Task): Effect.Effect<void> {
    if (tasks.every(({ status }) => status === "done")) return Effect.void
    return this.#block((resume) => this.when(tasks, () => resume(), owner))
  }

  /** Waits on behalf of the glue. Answers false if the tasks turn out to wait for the one that is asking. */
  request(tasks: ReadonlyArray<Task>): Effect.Effect<boolean> {
    if (tasks.every(({ status }) => status === "done")) return Effect.succeed(true)
    return Effect.flatMap(CurrentTask, (owner) =>
      this.#block<boolean>((resume) => {
        const wait = this.when(tasks, resume, owner)
        if (!wait || !owner || wait.remaining === 0) return
        this.#requests.add(wait)
        this.#watch()
      }),
    )
  }

  /** Runs work that only `idle` waits for, or that belongs to `task`. */
  spawn(effect: Effect.Effect<void>, task?: Task): void {
    const settle = (exit: Exit.Exit<void>): void => {
      if (Exit.isFailure(exit)) return this.#crash(exit.cause)
      this.enqueue(() => task && this.#finish(task))
    }
    if (Exit.isExit(effect)) return settle(effect as Exit.Exit<void>)
    const fiber = Effect.runForkWith(Context.add(this.#context, CurrentTask, task))(effect)
    this.#fibers.add(fiber)
    fiber.addObserver((exit) => {
      this.#fibers.delete(fiber)
      settle(exit)
    })
  }

  /** Starts some work, and ends when nothing at all is left to do. */
  exhaust(start: () => void): Effect.Effect<void> {
    return this.#block((resume) => {
      this.#idlers.push(resume)
      this.enqueue(start)
    })
  }

  #block<A = void>(register: (resume: (value: A) => void) => void): Effect.Effect<A> {
    return Effect.callback((resume) => {
      if (this.#defect) return resume(Effect.failCause(this.#defect))
      this.#blocked.add(resume)
      register((value) => this.#blocked.delete(resume) && resume(Effect.succeed(value)))
    })
  }

  /** After a defect some task will never be done, so everyone who waits gets that defect. */
  #crash(defect: Cause.Cause<never>): void {
    if (this.#stopped) return
    this.#stopped = true
    this.#defect = defect
    const blocked = [...this.#blocked]
    this.#blocked.clear()
    for (const resume of blocked) resume(Effect.failCause(defect))
  }

  #compute(task: Task): void {
    this.spawn(task.compute(), task)
  }

  #finish(task: Task): void {
    task.status = "done"
    for (const wait of task.waiters ?? []) if (--wait.remaining === 0) this.#release(wait, true)
    task.waiters = undefined
  }

  #release(wait: Wait, completed: boolean): void {
    if (!this.#waits.delete(wait)) return
    this.#requests.delete(wait)
    this.enqueue(() => wait.resume(completed))
  }

  /** Runs a job after those that are waiting already. */
  enqueue(job: () => void): void {
    this.#queue.push(job)
    if (this.#draining) return
    this.#draining = true
    try {
      while (this.#queue.length > 0 && !this.#stopped) {
        const jobs = this.#queue
        this.#queue = []
        for (const next of jobs) next()
      }
    } catch (defect) {
      this.spawn(Effect.die(defect))
    } finally {
      this.#draining = false
    }
    if (this.#fibers.size === 0 && this.#waits.size === 0) for (const idler of this.#idlers.splice(0)) idler()
  }

  /** A loop of waits can close long after the request that is part of it, so this looks again from time to time. */
  #watch(): void {
    if (this.#stopped || this.#requests.size === 0) return
    this.#watchdog ??= setTimeout(() => {
      this.#watchdog = undefined
      const waitsOf = new Map<Task | undefined, Array<Wait>>()
      for (const wait of this.#waits) {
        if (waitsOf.has(wait.owner)) waitsOf.get(wait.owner)!.push(wait)
        else waitsOf.set(wait.owner, [wait])
      }
      const stuck = [...this.#requests].filter((request) => {
        const reached = new Set(request.tasks)
        for (const task of reached)
          for (const wait of waitsOf.get(task) ?? []) for (const next of wait.tasks) reached.add(next)
        return reached.has(request.owner!)
      })
      for (const request of stuck) this.#release(request, false)
      this.#watch()
    }, DEADLOCK_CHECK_MS)
  }
}
