import { isError } from "@planwright/diagnostics"
import type { Diagnostic } from "@planwright/diagnostics"
import type { Plan } from "@planwright/plan"
import { readerOfView, StalePlan, transactOnObjects } from "@planwright/state"
import type { ObjectStore, StateError, Transaction } from "@planwright/state"
import * as Effect from "effect/Effect"
import { forgottenIds } from "../invariants.ts"
import { savedAndRestored } from "../play.ts"
import { labFactory } from "../provider.ts"
import type { RemoteApi } from "../provider.ts"
import type { Random } from "../random.ts"
import { INJECTED, REFUSED } from "../remote.ts"
import type { Fault, Remote } from "../remote.ts"
import { describeDiagnostic, Workbench } from "../workbench.ts"
import type { Planned, PlanRequest } from "../workbench.ts"
import type { Client, Venue } from "./client.ts"
import { idsIn } from "./ledger.ts"
import type { Attempt, Ledger } from "./ledger.ts"

export const WORKSPACE = "default"

/** What the actors of one seed share. */
export interface World {
  readonly venue: Venue
  readonly remote: Remote
  readonly ledger: Ledger
  readonly random: Random
}

export type Mishap = "kill" | "disconnect" | "lost answer"

export interface Job {
  readonly request: PlanRequest
  readonly faults: ReadonlyArray<Fault>
  /** Between the plan and its apply. */
  readonly delay: number
  /** In milliseconds. A wait that lasts so long is a deadlock. */
  readonly lockTimeout: number
  /** It happens after so many steps of the apply, if there are that many. */
  readonly mishap?: { readonly kind: Mishap; readonly after: number } | undefined
}

export type Ending = "applied" | "failed" | "stale" | "locked out" | "not planned"

export interface Played {
  readonly ending: Ending
  readonly planned: Planned
  /** Those of the apply. */
  readonly diagnostics: ReadonlyArray<Diagnostic>
}

/** The ways in which a run learns that it has been killed or cut off. */
const STORE_FAILURES =
  /^(Failed to (save|read|open) state|The run has lost its locks|Error acquiring the state lock|Apply was interrupted)$/
const PLAN_MISTAKES = ["Moved objects are left out by targeting", "Provider configuration not present"]

/** One process, which plans once and applies that plan. */
export class Actor {
  readonly #world: World
  readonly #client: Client
  readonly #job: Job
  readonly #attempt: Attempt
  readonly #bench: Workbench
  #steps = 0
  #diagnostics: ReadonlyArray<Diagnostic> = []
  #isApplying = false
  /** Makes what is left of a killed process give up on the store. */
  readonly #death = new AbortController()
  #outage: Promise<void> | undefined

  static async play(world: World, name: string, job: Job): Promise<Played> {
    const actor = new Actor(world, await world.venue.connect(), name, job)
    try {
      const planned = await actor.#plan()
      const ending = planned.plan.errored ? "not planned" : await actor.#apply(planned)
      world.ledger.note(actor.#attempt, ending)
      return { ending, planned, diagnostics: actor.#diagnostics }
    } finally {
      await actor.#outage
      await actor.#bench.close()
      actor.#client.close?.()
    }
  }

  private constructor(world: World, client: Client, name: string, job: Job) {
    this.#world = world
    this.#client = client
    this.#job = job
    this.#attempt = { name, viewed: 0, run: undefined, faulty: false }
    this.#bench = new Workbench(labFactory(this.#hands()))
  }

  /** The remote system as this process reaches it. A call of a killed process that has not arrived never does. */
  #hands(): RemoteApi {
    const { remote, ledger } = this.#world
    const took = (call: string, id: string): void => {
      ledger.touched(this.#attempt, call, id)
      this.#step()
    }
    return {
      faults: [],
      objects: remote.objects,
      log: [],
      begin: async (call, name) => {
        this.#step()
        await remote.pause(call, name)
        const kind = this.#isApplying && this.#job.faults.find((each) => each.call === call && each.name === name)?.kind
        if (kind === "error" || this.#death.signal.aborted) throw new Error(INJECTED, { cause: `${call} ${name}` })
        return kind || undefined
      },
      create: (thing) => {
        const id = remote.create(thing)
        took("create", id)
        return id
      },
      update: (thing) => {
        remote.update(thing)
        took("update", thing.id)
      },
      delete: (id) => {
        remote.delete(id)
        took("delete", id)
      },
    }
  }

  #step(): void {
    const { mishap } = this.#job
    if (!this.#isApplying || this.#steps++ !== mishap?.after) return
    const { ledger, venue, random } = this.#world
    ledger.note(this.#attempt, mishap.kind)
    this.#attempt.faulty = true
    if (mishap.kind === "kill") {
      this.#client.kill()
      return this.#death.abort()
    }
    if (mishap.kind === "lost answer") return this.#client.loseNextAnswer()
    this.#client.disconnect()
    this.#outage = venue.pause(random.pick([1, 50, 400])).then(() => this.#client.reconnect())
  }

  async #plan(): Promise<Planned> {
    const { ledger } = this.#world
    const planning = Effect.gen({ self: this }, function* () {
      const view = yield* this.#client.objects.view(WORKSPACE)
      this.#attempt.viewed = ledger.now()
      const reader = yield* readerOfView(view)
      return yield* Effect.promise(() => this.#bench.plan(this.#job.request, reader))
    })
    const planned = await Effect.runPromise(Effect.scoped(planning))
    const { files: _, ...request } = this.#job.request
    const changes = planned.plan.changes.map(({ action, address }) => `${action} ${address.text}`)
    ledger.note(
      this.#attempt,
      "planned",
      JSON.stringify([request, changes.filter((each) => !each.startsWith("no-op"))]),
    )
    this.#judge(planned.diagnostics, PLAN_MISTAKES)
    return planned
  }

  async #apply(planned: Planned): Promise<Ending> {
    const { venue, ledger, random } = this.#world
    const { delay, lockTimeout, request } = this.#job
    await venue.pause(delay)
    const plan = random.percent(30) ? savedAndRestored(planned.plan) : planned.plan
    const { objects } = this.#client
    const store: ObjectStore = {
      ...objects,
      begin: (...given) => Effect.tap(objects.begin(...given), ({ id }) => Effect.sync(() => this.#began(id))),
    }
    const emit = (event: { readonly type: string; readonly status?: string }): void => {
      if (event.status === "waiting") ledger.note(this.#attempt, "waited")
    }
    const applying = transactOnObjects(
      store,
      WORKSPACE,
      { operation: "apply", lockTimeout, emit, signal: this.#death.signal },
      plan,
      (transaction) =>
        Effect.promise(async () => {
          const options = { transaction: this.#watched(transaction, plan), parallelism: request.parallelism }
          const diagnostics = await this.#bench.apply({ ...planned, plan }, { ...options, repeatInterrupted: true })
          ledger.left(this.#attempt)
          return diagnostics
        }),
    )
    this.#isApplying = true
    return Effect.runPromise(
      Effect.match(applying, {
        onSuccess: (diagnostics) => {
          this.#diagnostics = diagnostics
          for (const diagnostic of diagnostics) ledger.refused(this.#attempt, diagnostic)
          this.#judge(diagnostics, [INJECTED, REFUSED])
          return diagnostics.some(isError) ? "failed" : "applied"
        },
        onFailure: (failure) => this.#notStarted(failure),
      }),
    )
  }

  #began(run: string): void {
    this.#attempt.run = run
    this.#world.ledger.note(this.#attempt, "locked", run)
    this.#step()
  }

  #watched(transaction: Transaction, plan: Plan): Transaction {
    const { ledger, remote } = this.#world
    for (const id of forgottenIds(plan)) remote.released.add(id)
    return {
      state: transaction.state,
      intend: (intent) =>
        Effect.suspend(() => {
          ledger.entered(this.#attempt, intent.address.resource.text)
          this.#step()
          return transaction.intend(intent)
        }),
      record: (writes, settles) =>
        Effect.suspend(() => {
          ledger.recording(this.#attempt, idsIn(writes, transaction.state))
          return Effect.tap(
            transaction.record(writes, settles),
            Effect.sync(() => this.#step()),
          )
        }),
      conclude: (settle) =>
        transaction.conclude!((present) =>
          Effect.tap(
            settle(present),
            Effect.sync(() => this.#step()),
          ),
        ),
    }
  }

  #notStarted(failure: StateError): Ending {
    if (failure instanceof StalePlan) return "stale"
    const { diagnostic } = failure
    if (diagnostic.detail.startsWith("Other runs hold locks") && this.#job.lockTimeout === 0) return "locked out"
    this.#judge([diagnostic], [])
    return "failed"
  }

  #judge(diagnostics: ReadonlyArray<Diagnostic>, excused: ReadonlyArray<string>): void {
    const { name, faulty } = this.#attempt
    for (const diagnostic of diagnostics.filter(isError)) {
      if (excused.includes(diagnostic.summary) || (faulty && STORE_FAILURES.test(diagnostic.summary))) continue
      this.#world.ledger.violations.push(`${name}: ${describeDiagnostic(diagnostic)}`)
    }
  }
}
