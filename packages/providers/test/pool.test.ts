import { readFileSync } from "node:fs"
import { join } from "node:path"
import { toPlain, Unknown } from "@planwright/model"
import { scratchFolder } from "@planwright/tooling"
import { stringValue } from "@planwright/values"
import { expect, test } from "vitest"
import { definedFactory } from "../src/index.ts"
import { depot } from "./fixtures/depot.ts"
import { ok, open, run, valueOf } from "./support.ts"

/** Stands for a plugin whose schema is not cached. */
const start = async () => {
  const folder = scratchFolder({ log: "" })
  const opened = await open({ ...definedFactory(depot), inProcess: false, knownSchema: () => undefined })
  const labelled = (label, alias) => opened.configure({ folder, label }, alias)
  return { ...opened, folder, labelled, log: () => readFileSync(join(folder, "log"), "utf8") }
}

test("one configuration adopts the first launch, and keeps it while its value stays", async () => {
  const { pool, source, schema, labelled, launches, calls, folder } = await start()
  await run(pool.warm(source))
  expect(launches()).toBe(1)
  const config = valueOf((await schema()).provider, { folder, label: "a" })
  await run((await ok(pool.any(source))).validateProvider(config))
  const [first, second] = await Promise.all([labelled("a"), labelled("a")])
  expect([second, await labelled("a")].every((provider) => provider === first)).toBe(true)
  await ok(pool.any(source))
  expect([launches(), calls()]).toEqual([1, ["ValidateProviderConfig", "ConfigureProvider"]])
})

test("each configuration has its own launch, and they close in reverse order", async () => {
  const { labelled, launches, close, log, pool, source } = await start()
  for (const label of ["a", "b", "c"]) await labelled(label, label)
  await close()
  expect(log()).toBe("closed c\nclosed b\nclosed a\n")
  expect((await run(pool.any(source))).diagnostics[0].summary).toBe("Provider closed")
  expect(launches()).toBe(3)
})

test("a changed value gets a fresh launch, and the old one closes once nothing is open in it", async () => {
  const { pool, source, schema, labelled, launches, log } = await start()
  const old = await labelled("a")
  const any = await ok(pool.any(source))
  const config = valueOf((await schema()).resource("ephemeral", "depot_pass").block, { name: "p" })
  const lease = await ok(old.open({ type: "depot_pass", config }))
  await labelled(new Unknown())
  await labelled("b")
  expect([launches(), log()]).toEqual([3, ""])
  await run(old.close("depot_pass", lease))
  await expect.poll(log).toBe("close p\nclosed a\n")
  expect(toPlain((await run(any.callFunction("echo", [stringValue("still")]))).value)).toBe("still")
})

test("a stopped provider is not reused", async () => {
  const { pool, labelled, launches, calls } = await start()
  await labelled("a")
  await run(pool.stop)
  await labelled("a")
  expect(launches()).toBe(2)
  expect(calls()).toEqual(["ValidateProviderConfig", "ConfigureProvider", "StopProvider", "ConfigureProvider"])
})

test("a failed configuration is tried afresh, and warnings are repeated", async () => {
  const { tryConfigure, launches, folder } = await start()
  for (const expected of [1, 2]) {
    const refused = await tryConfigure({ label: "refused" })
    expect(refused).toMatchObject({ value: undefined, diagnostics: [{ summary: "No entry" }] })
    expect(launches()).toBe(expected)
  }
  await tryConfigure({ folder, label: "odd" })
  expect((await tryConfigure({ folder, label: "odd" })).diagnostics).toMatchObject([{ summary: "Odd label" }])
  await tryConfigure({ folder })
})
