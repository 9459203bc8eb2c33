// Several actors plan, wait and apply on one store, while the configuration moves on and their processes fail.
import { setImmediate as nextTurn } from "node:timers/promises"
import { memoryObjectStore } from "@planwright/state"
import type { State } from "@planwright/state"
import * as Effect from "effect/Effect"
import { generateScenario } from "../generate/scenario.ts"
import type { Round } from "../generate/scenario.ts"
import { leftOver, storedThing, stuckHolder } from "../invariants.ts"
import { Random } from "../random.ts"
import { Remote } from "../remote.ts"
import { Actor, WORKSPACE } from "./actor.ts"
import type { Job, World } from "./actor.ts"
import type { Venue } from "./client.ts"
import { Ledger } from "./ledger.ts"

const ROUNDS = 6
/** In milliseconds. No healthy run holds a lock for so long, even on a busy machine. */
const DEADLOCK = 600_000
/** A deposed object, or a delete that the remote system refused for want of an update, can take another apply. */
const LAST_APPLIES = 4

export const memoryVenue = (): Venue => {
  const store = memoryObjectStore()
  return {
    connect: () => store.connect(),
    pause: async (turns) => {
      for (let left = turns; left > 0; left--) await nextTurn()
    },
  }
}

const jobFor = (random: Random, round: Round): Job => {
  const { files, variables, faults, mode, refresh, replace, parallelism } = round
  const targets = random.percent(65) ? [random.pick(round.places) ?? []].flat() : round.targets
  const kind = random.pick(["kill", "kill", "disconnect", "disconnect", "lost answer"])
  // Tearing down what others are building on is what the shared locks and the check of dependents are for.
  const destroys = targets.length > 0 && random.percent(45)
  const circumstances = destroys ? { mode: "destroy" as const } : random.percent(50) ? { mode, refresh, replace } : {}
  return {
    request: {
      files,
      variables,
      parallelism,
      ...circumstances,
      targets,
      excludes: targets.length > 0 ? [] : round.excludes,
    },
    faults: random.percent(40) ? faults : [],
    delay: random.pick([0, 0, 20, 200]),
    lockTimeout: random.percent(50) ? DEADLOCK : 0,
    mishap: random.percent(30) ? { kind, after: random.below(random.pick([4, 16])) } : undefined,
  }
}

const storedState = async ({ venue }: World): Promise<State> => {
  const client = await venue.connect()
  const reading = Effect.gen(function* () {
    const view = yield* client.objects.view(WORKSPACE)
    return Object.assign(yield* view.whole(), { interrupted: [...view.interrupted, ...view.running] })
  })
  return Effect.runPromise(Effect.scoped(reading)).finally(() => client.close?.())
}

/** Answers with what is left to do, and with the holders that the last failed apply could not delete in time. */
const applyUntilDone = async (
  world: World,
  name: string,
  job: Job,
): Promise<Record<"left" | "holders", ReadonlyArray<string>>> => {
  let left: ReadonlyArray<string> = []
  let holders: ReadonlyArray<string> = []
  for (let tries = 0; tries <= LAST_APPLIES; tries++) {
    const { ending, planned, diagnostics } = await Actor.play(world, `${name}.${tries}`, job)
    left = [...leftOver(planned), ...(ending === "applied" ? [] : [`The last apply ended as ${ending}`])]
    if (left.length === 0) break
    holders = diagnostics.flatMap((diagnostic) => stuckHolder(planned.plan, diagnostic)?.text ?? [])
  }
  return { left, holders }
}

/**
 * Does what the warnings ask for, by deleting the objects that state lacks, and then applies until nothing is left. Where
 * no order works, it takes the way out that docs/planning.md gives.
 */
const converge = async (world: World, state: State, { files, variables }: Round): Promise<ReadonlyArray<string>> => {
  const { remote } = world
  const known = new Set(state.objects().map(({ object }) => storedThing(object).id))
  for (const id of remote.objects.keys()) if (!known.has(id)) remote.released.add(id)
  const job = { request: { files, variables }, faults: [], delay: 0, lockTimeout: DEADLOCK }
  const { left, holders } = await applyUntilDone(world, "last", job)
  if (left.length === 0 || holders.length === 0) return left
  world.ledger.counts.set("no order", 1)
  await Actor.play(world, "way out", { ...job, request: { ...job.request, mode: "destroy", targets: holders } })
  return (await applyUntilDone(world, "after", job)).left
}

/** Plays one seed. The ledger has the promises that were broken. */
export const playCompany = async (seed: number, venue: Venue = memoryVenue()): Promise<Ledger> => {
  const [random, ledger] = [new Random(~seed), new Ledger()]
  const world: World = { venue, remote: new Remote(seed), ledger, random }
  const { rounds } = generateScenario(seed, { rounds: ROUNDS })
  const [first] = rounds as [Round]
  if (random.percent(70)) {
    await Actor.play(world, "first", {
      request: { files: first.files, variables: first.variables },
      faults: [],
      delay: 0,
      lockTimeout: 0,
    })
  }
  let version = 0
  const team = async (name: string): Promise<void> => {
    for (let turn = 0; turn < 4 && ledger.violations.length === 0; turn++) {
      if (random.percent(45)) version = Math.min(version + 1, ROUNDS - 1)
      await Actor.play(world, `${name}.${turn}`, jobFor(random, rounds[version]!))
    }
  }
  await Promise.all(["a", "b", "c", "d"].slice(0, 2 + random.below(3)).map(team))
  const state = await storedState(world)
  ledger.violations.push(...ledger.disagreements(state, world.remote))
  if (ledger.violations.length > 0) return ledger
  ledger.violations.push(...(await converge(world, state, rounds[version]!)))
  ledger.violations.push(...ledger.disagreements(await storedState(world), world.remote))
  return ledger
}
