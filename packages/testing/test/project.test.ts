import { readdirSync, readFileSync, rmSync, statSync } from "node:fs"
import { dirname } from "node:path"
import { scratchFolder } from "@planwright/tooling"
import { describe, expect } from "vitest"
import { LeftoverError, openTestProject } from "../src/index.ts"
import type { TestProject } from "../src/index.ts"
import { box, onFake, test } from "./support.ts"

test("edits lie over a folder, which stays as it is", async ({ open }) => {
  const dir = scratchFolder({
    "a.tf": 'variable "text" { default = "none" }\nresource "terraform_data" "a" { input = var.text }',
    "b.tf": 'resource "terraform_data" "b" {}',
  })
  const project = await open({ dir, variables: { text: "first" } })
  await project.planAndApply()
  project.edit({ files: { "b.tf": null, "c.tf": 'resource "terraform_data" "c" {}' }, variables: { text: undefined } })
  const plan = await project.plan()
  expect(plan).toUpdate("terraform_data.a", { input: "none" })
  expect(plan).toDelete("terraform_data.b")
  expect(plan).toCreate("terraform_data.c")
  expect(readdirSync(dir)).toEqual(["a.tf", "b.tf"])
})

describe("however a test ends, its objects are destroyed", () => {
  const failed = onFake(box("a"))
  const late = onFake(box("a") + box("b", "note = yard_box.a.id"))

  test.fails("a failure, with the files left broken", async ({ open }) => {
    const project = await open(failed.options)
    await project.planAndApply()
    project.edit({ files: { "main.tf": "resource {" } })
    await project.plan()
  })

  describe("a time-out", () => {
    let project: TestProject
    test.beforeEach(async ({ open }) => {
      project = await open(late.options)
      await project.planAndApply({ target: ["yard_box.a"] })
      late.yard.delay("yard_box.b", "create", Infinity)
    })
    test.fails("during an apply", { timeout: 200 }, async () => {
      await project.planAndApply().catch(() => {})
    })
  })

  test("leaves nothing", () => {
    for (const { yard } of [failed, late])
      expect(yard.history.map(({ operation }) => operation)).toEqual(["create", "delete"])
  })
})

test.for(["fails", "hangs"])("what cannot be destroyed is reported, with its state: a delete that %s", async (how) => {
  const { yard, options } = onFake(box("a") + (how === "fails" ? box("b") : ""), {
    destroyTimeout: how === "hangs" ? 200 : undefined,
  })
  const project = await openTestProject(options)
  await project.planAndApply()
  if (how === "hangs") yard.delay("yard_box.a", "delete", Infinity)
  else yard.fail("yard_box.a", "delete", { times: Infinity })
  const leftover = (await project.close().catch((problem: unknown) => problem)) as LeftoverError
  expect(leftover).toBeInstanceOf(LeftoverError)
  expect(leftover.addresses).toEqual(["yard_box.a"])
  expect(leftover.message).toContain(leftover.stateFile)
  expect(statSync(leftover.stateFile).mode & 0o777).toBe(0o600)
  expect(JSON.parse(readFileSync(leftover.stateFile, "utf8")).resources).toMatchObject([{ name: "a" }])
  rmSync(dirname(leftover.stateFile), { recursive: true })
  await expect(project.plan()).toRaise("The project is closed")
})

test("an operation runs with the variables that there were when it was asked for", async ({ open }) => {
  const project = await open(
    onFake(`variable "note" {}\n${box("a", "note = var.note")}`, { variables: { note: "early" } }).options,
  )
  const planning = project.plan()
  project.edit({ variables: { note: "late" } })
  expect(await planning).toCreate("yard_box.a", { note: "early" })
  await project.apply(await planning)
  expect(await project.plan()).toUpdate("yard_box.a", { note: "late" })
})

test("an object that cannot be read is destroyed all the same", async ({ open }) => {
  const { yard, options } = onFake(box("a"))
  const project = await open(options)
  await project.planAndApply()
  yard.fail("yard_box", "read", { times: Infinity })
  await project.close()
  expect(yard.objects()).toEqual([])
})

describe("a seed", () => {
  const SEEDS = [1, 2, 3, 4, 5, 6]
  const chain =
    box("a") + box("b", "note = yard_box.a.id") + box("c", "note = yard_box.b.id") + box("free", "count = 3")

  test("chooses one order, whatever the timing, and keeps to the graph", async ({ open }) => {
    const order = async (seed: number, slow?: string) => {
      const { yard, options } = onFake(chain, { seed })
      if (slow) yard.delay(slow, "create", 2)
      const project = await open(options)
      await project.apply(await project.plan())
      return yard.history.map(({ address }) => address).join(" ")
    }
    const orders = await Promise.all(SEEDS.map((seed) => order(seed)))
    expect(await Promise.all(SEEDS.map((seed) => order(seed, "yard_box.a")))).toEqual(orders)
    expect(new Set(orders).size).toBeGreaterThan(3)
    for (const each of orders) expect(each).toMatch(/box\.a.*box\.b.*box\.c/)
  })

  test("exposes a missing depends_on", async ({ open }) => {
    const succeeds = async (dependency: string, seed?: number) => {
      const { yard, options } = onFake(chain + box("permit") + box("user", `note = yard_box.c.id\n${dependency}`), {
        seed,
        types: {
          yard_box: {
            refuse: ({ operation, address }): string | undefined =>
              operation === "create" && address === "yard_box.user" && yard.objects("yard_box.permit").length === 0
                ? "No permit"
                : undefined,
          },
        },
      })
      return (await open(options)).planAndApply().then(
        () => true,
        () => false,
      )
    }
    expect(await succeeds("")).toBe(true)
    expect(await Promise.all(SEEDS.map((seed) => succeeds("", seed)))).toContain(false)
    expect(await Promise.all(SEEDS.map((seed) => succeeds("depends_on = [yard_box.permit]", seed)))).not.toContain(
      false,
    )
  })

  test("starts nothing that was waiting when the apply is stopped", async ({ open }) => {
    const { yard, options } = onFake(box("a", "count = 5"), { seed: 1 })
    const project = await open(options)
    const stop = new AbortController()
    project.events.subscribe(({ type }) => type === "apply_complete" && stop.abort())
    await expect(project.planAndApply({ signal: stop.signal })).toRaise({ severity: "error" })
    expect(yard.objects()).toHaveLength(1)
  })
})
