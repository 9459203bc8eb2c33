import { rmSync } from "node:fs"
import { join } from "node:path"
import type { SavedPlan } from "@planwright/plan"
import { scratchFolder, writeFiles } from "@planwright/tooling"
import { describe, expect, onTestFinished, test } from "vitest"
import { openProject } from "../src/index.ts"
import { mismatches } from "../src/savedPlan.ts"

describe("a saved plan is bound to what it was made with", () => {
  const versions = (version: string | undefined) => new Map([["example.test/demo/lab", version]])
  const bound = { workspace: "default", backend: "a", lineage: "line", serial: 4, extensions: ["policy"] }
  const saved = { ...bound, providers: versions("1.0.0"), plan: { errored: false } } as unknown as SavedPlan

  test.for([
    [{ providers: versions("1.0.1") }, ["Saved plan is for another provider version"]],
    [{ providers: versions(undefined) }, []],
    [{ workspace: "other" }, ["Saved plan is for another workspace"]],
    [{ backend: "b" }, ["Saved plan is for another backend"]],
    [{ extensions: [] }, ["Saved plan needs the same extensions"]],
    [{ lineage: "other" }, ["Saved plan does not match the given state"]],
    [{ serial: 5 }, ["Saved plan is stale"]],
    [{ ...bound, providers: versions("1.0.0") }, []],
  ] as const)("%o gives %j", ([now, summaries]) => {
    expect(mismatches(saved, now).map(({ summary }) => summary)).toEqual(summaries)
  })

  test.for([
    ["a", "a at x", 0],
    ["a at x", "a at x", 0],
    ["a at x", "a at y", 1],
    ["a at x", "a", 1],
  ] as const)("a plan for the backend %j, applied on %j, has %i refusals", ([planned, backend, count]) => {
    expect(mismatches({ ...saved, backend: planned }, { backend })).toHaveLength(count)
  })

  test("the refusal of another provider version names both", () => {
    expect(mismatches(saved, { providers: versions("2.0.0") })[0]!.detail).toMatch(/lab 1\.0\.0, but 2\.0\.0 is/)
  })
})

test.for([
  ['for_each = fileset("in", "*")', (dir: string) => rmSync(join(dir, "in/a")), "Configuration changed during apply"],
  [
    'input = file("in/a")',
    (dir: string) => writeFiles(dir, { "in/a": "2" }),
    "Provider produced inconsistent final plan",
  ],
] as const)("an apply creates nothing when a file that %s reads has changed", async ([argument, edit, summary]) => {
  const dir = scratchFolder({ "main.tf": `resource "terraform_data" "a" {\n${argument}\n}`, "in/a": "1" })
  const project = await openProject({ dir })
  onTestFinished(() => project.close())
  const plan = await project.plan()
  edit(dir)
  await expect(project.apply(plan)).rejects.toMatchObject({ diagnostics: [{ summary }] })
  writeFiles(dir, { "in/a": "1" })
  expect((await project.plan()).changes.map(({ action }) => action)).toEqual(["create"])
})
