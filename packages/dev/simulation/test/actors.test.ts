import { peers, requires, scratchFolder, startPostgres } from "@planwright/tooling"
import { expect, onTestFinished, test } from "vitest"
import { playCompany } from "../src/actors/company.ts"
import { postgresVenue } from "../src/actors/postgres.ts"

const seeds = (count) => Array.from({ length: count }, (_, index) => index + 1)

/** Gives what came up. */
const play = async (some, venueOf = () => undefined) => {
  const ledgers = await Promise.all(some.map((seed) => playCompany(seed, venueOf(seed))))
  ledgers.forEach(({ violations, trace }, i) => expect(violations, `seed ${some[i]}\n${trace.join("\n")}`).toEqual([]))
  return ledgers.flatMap(({ counts }) => [...counts.keys()])
}

test("several actors on one store lose nothing, and a last apply converges", async () => {
  const seen = await play(seeds(4))
  expect(seen).toContain("applied")
  expect(seen).not.toContain("no order")
})

test("an old object gains no dependency on a new block that rests on it, so deposed objects can be deleted", async () => {
  expect(await play([2331])).not.toContain("no order")
})

test("where no order of deletes works, a targeted destroy of the holder is the way out", async () => {
  expect(await play([1062])).toContain("no order")
})

test("also when they wait, are killed and lose their connections", { tags: ["long"] }, async () => {
  const wanted = ["waited", "locked out", "kill", "disconnect", "lost answer", "create", "update", "delete"]
  const seen = await play(seeds(30))
  expect(seen).toEqual(expect.arrayContaining(wanted))
  expect(seen).not.toContain("no order")
})

test.runIf(requires("PostgreSQL", peers.program("postgres")))("and on PostgreSQL", { tags: ["long"] }, async () => {
  const server = await startPostgres()
  onTestFinished(() => server.stop())
  const dir = scratchFolder({})
  expect(await play(seeds(4), (seed) => postgresVenue(server.url, `seed_${seed}`, dir))).toContain("applied")
})
