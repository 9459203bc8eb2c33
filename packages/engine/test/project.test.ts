import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { memoryStore } from "@planwright/state"
import { scratchFolder, writeFiles } from "@planwright/tooling"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { describe, expect, onTestFinished, test } from "vitest"
import { ExactNumber, openProject, ProjectError, scopedProject, Sensitive, Unknown } from "../src/index.ts"

const open = async (options) => {
  const project = await openProject({ env: { PATH: process.env.PATH }, ...options })
  onTestFinished(() => project.close())
  return project
}

const failure = async (promise) => {
  const cause = await promise.then(
    () => undefined,
    (thrown) => thrown,
  )
  expect(cause).toBeInstanceOf(ProjectError)
  return cause
}

const summaries = async (promise) => (await failure(promise)).diagnostics.map(({ summary }) => summary)

const SIZED = `
variable "size" { type = number }
resource "terraform_data" "a" { input = var.size }
output "size" { value = terraform_data.a.output }
`

describe("plan and apply", () => {
  test("a configuration in memory, with plain values in and out", async () => {
    const project = await open({ files: { "main.tf": SIZED }, variables: { size: 2n ** 70n } })
    const events = []
    project.events.subscribe((event) => events.push(event.type === "phase" ? event.name : event.type))
    const plan = await project.plan()
    expect(plan.summary).toEqual({ add: 1, change: 0, remove: 0, import: 0, invocations: 0 })
    expect(plan.changes).toMatchObject([
      { address: "terraform_data.a", action: "create", before: null, after: { id: expect.any(Unknown) } },
    ])
    expect(plan.toJSON()).toMatchObject({ format_version: "1.2", resource_changes: [{ address: "terraform_data.a" }] })
    expect(plan.toText()).toContain("Plan: 1 to add, 0 to change, 0 to destroy.")

    const outputs = { size: new ExactNumber(2n ** 70n) }
    expect(await project.apply(plan)).toMatchObject({ approved: true, summary: { add: 1 }, outputs })
    expect(await project.outputs()).toEqual(outputs)
    expect(events).toEqual(expect.arrayContaining(["parse", "plan", "apply_start", "apply_complete", "apply", "save"]))
    expect((await project.plan()).applyable).toBe(false)
    expect((await project.plan({ replace: ["terraform_data.a"] })).changes[0].reason).toBe("replace_by_request")
  })

  test("a sensitive value comes back wrapped", async () => {
    const text = 'variable "a" {}\noutput "a" {\n value = var.a\n sensitive = true\n}'
    const project = await open({ files: { "main.tf": text }, variables: { a: new Sensitive("hush") } })
    const result = await project.planAndApply()
    expect(result.outputs.a.value).toBe("hush")
    expect(JSON.stringify(result)).not.toContain("hush")
  })

  test("an error comes with its place and with what was planned", async () => {
    const text =
      'resource "terraform_data" "a" {}\noutput "b" {\n  value = tonumber(upper("x${var.n}"))\n}\nvariable "n" {}'
    const project = await open({ files: { "main.tf": text }, variables: { n: 1 } })
    const error = await failure(project.plan())
    expect(error.diagnostics).toMatchObject([{ severity: "error", place: { file: "main.tf", line: 3 } }])
    expect(error.message).toMatch(/^main\.tf:3: /)
    expect(error.plan.errored).toBe(true)
    expect(await summaries(project.apply(error.plan))).toEqual(["Cannot apply incomplete plan"])
  })

  test.for([
    [{ mode: "sideways" }, "Invalid mode"],
    [{ parallelism: 0 }, "Invalid parallelism"],
    [{ target: ["a b"] }, 'Invalid address "a b"'],
    [{ target: [] }, "Invalid target"],
    [{ replace: "a.b" }, "Invalid replace"],
    [{ targets: ["a.b"] }, "Unknown option"],
    [{ destroy: true }, "Unknown option"],
    [{ signal: AbortSignal.abort() }, "Operation cancelled"],
  ])("refuses %o", async ([options, summary]) => {
    const project = await open({ files: { "main.tf": "" } })
    expect(await summaries(project.plan(options))).toEqual([summary])
  })

  test.for([
    [{ workspce: "live" }, 'Did you mean "workspace"?'],
    [{ files: { "main.tf": 1 } }, "Invalid files"],
    [{ state: "terraform.tfstate" }, "Invalid state"],
    [{ lockTimeout: "5s" }, "Invalid lockTimeout"],
  ])("does not open with %o", async ([options, words]) => {
    expect((await failure(open({ files: {}, ...options }))).message).toContain(words)
  })

  test("validate answers with mistakes, and needs no variables", async () => {
    expect(await (await open({ files: { "main.tf": SIZED } })).validate()).toEqual([])
    const broken = await open({ files: { "main.tf": 'output "a" { value = var.b }' } })
    expect(await broken.validate()).toMatchObject([{ severity: "error", place: { line: 1 } }])
  })

  test("a missing variable is asked for", async () => {
    const project = await open({ files: { "main.tf": SIZED }, askVariable: async ({ name }) => `${name.length}` })
    expect((await project.planAndApply()).outputs).toEqual({ size: 4 })
    const silent = await open({ files: { "main.tf": SIZED } })
    expect(await summaries(silent.plan())).toEqual(['No value for required variable "size"'])
  })

  test("the lock is held while a plan awaits approval", async () => {
    const options = { files: { "main.tf": SIZED }, variables: { size: 1 }, state: memoryStore() }
    const [first, second] = [await open(options), await open(options)]
    let refusal
    const approve = async () => void (refusal = await summaries(second.plan()))
    expect(await first.planAndApply({ approve })).toMatchObject({ approved: false, summary: { add: 0 } })
    expect(refusal).toEqual(["Error acquiring the state lock"])
    expect((await second.plan()).summary.add).toBe(1)
  })

  test("converge plans again until nothing is deferred, and replaces only once", async () => {
    const dir = scratchFolder({ "main.tf": 'resource "terraform_data" "a" {}' })
    const project = await open({ dir })
    await project.planAndApply()
    writeFiles(dir, {
      "b.tf":
        'resource "terraform_data" "b" { count = length(terraform_data.a.id) > 0 ? length(split("-", terraform_data.a.id)) : 0 }',
    })
    const deferred = []
    const approve = (plan) => deferred.push(plan.deferred.length) > 0
    const result = await project.planAndApply({ converge: true, replace: ["terraform_data.a"], approve })
    expect(deferred).toEqual([1, 0])
    expect(result.summary).toMatchObject({ add: 6, remove: 1 })
  })

  test("converge stops when a round makes no progress", async () => {
    const project = await open({
      files: { "main.tf": 'resource "terraform_data" "b" { count = length(split("-", uuid())) }' },
    })
    expect((await failure(project.planAndApply({ converge: true }))).message).toContain("terraform_data.b[*]")
  })
})

describe("saved plans", () => {
  const saved = async (files, options = {}) => {
    const dir = scratchFolder(files)
    return { dir, bytes: (await (await open({ dir, ...options })).plan()).toBytes() }
  }
  const applying = async (bytes, options) => {
    const project = await open(options)
    return project.apply(await project.loadPlan(bytes))
  }

  test("hold their own configuration, and go stale", async () => {
    const files = { "main.tf": `${SIZED}\nmodule "m" { source = "./m" }`, "m/notes.txt": "" }
    const { dir, bytes } = await saved(files, { variables: { size: 3 } })
    writeFiles(dir, { "main.tf": "not valid {" })
    expect((await applying(bytes, { dir })).outputs).toEqual({ size: 3 })
    expect(await summaries(applying(bytes, { dir }))).toEqual(["Saved plan is stale"])
  })

  test("are bound to their workspace and variables", async () => {
    const { dir, bytes } = await saved({ "main.tf": SIZED }, { variables: { size: 3 } })
    expect(await summaries(applying(bytes, { dir, workspace: "b" }))).toEqual(["Saved plan is for another workspace"])
    expect(await summaries(applying(bytes, { dir, variables: { size: 4 } }))).toEqual([
      "Cannot change a variable when applying a saved plan",
    ])
    const result = await applying(bytes, { dir, env: { TF_VAR_size: "4" } })
    expect(result).toMatchObject({ outputs: { size: 3 }, warnings: [{ severity: "warning" }] })
  })

  test("are bound to their backend", async () => {
    const { dir, bytes } = await saved({ "main.tf": SIZED }, { variables: { size: 3 } })
    writeFiles(dir, { ".terraform/terraform.tfstate": '{"backend": {"type": "local", "config": {"path": "b"}}}' })
    expect((await summaries(applying(bytes, { dir })))[0]).toContain("Backend initialization required")
  })

  test("need ephemeral variables again", async () => {
    const variables = { key: "never-stored" }
    const { dir, bytes } = await saved({ "main.tf": 'variable "key" { ephemeral = true }' }, { variables })
    expect(await summaries(applying(bytes, { dir }))).toEqual(['No value for ephemeral variable "key"'])
    expect((await applying(bytes, { dir, variables: { key: "another" } })).approved).toBe(true)
  })
})

describe("stopping", () => {
  const CHAIN = `
resource "terraform_data" "a" {}
resource "terraform_data" "b" {
  input = terraform_data.a.id
  provisioner "local-exec" { command = "echo started; exec sleep 60" }
}
resource "terraform_data" "c" { input = terraform_data.b.id }
`
  const midway = (project) =>
    new Promise((resolve) =>
      project.events.subscribe(
        (event) => event.type === "provision_progress" && event.output === "started" && resolve(),
      ),
    )
  const stored = (dir) =>
    JSON.parse(readFileSync(join(dir, "terraform.tfstate"), "utf8")).resources.map(({ name }) => name)

  test.for(["signal", "close"])("by %s saves what was done, and unlocks", async (way) => {
    const dir = scratchFolder({ "main.tf": CHAIN })
    const project = await open({ dir })
    const stop = new AbortController()
    const failed = failure(project.planAndApply({ signal: stop.signal }))
    await midway(project)
    if (way === "signal") stop.abort()
    else await project.close()
    await failed
    expect(stored(dir)).toEqual(["a", "b"])
    expect(readdirSync(dir).filter((name) => /lock|journal/.test(name))).toEqual([])
  })

  test("by interrupting the Effect does the same", async () => {
    const dir = scratchFolder({ "main.tf": CHAIN })
    const program = Effect.gen(function* () {
      const project = yield* scopedProject({ dir })
      const started = midway(project)
      const fiber = yield* Effect.forkChild(project.planAndApply())
      yield* Effect.promise(() => started)
      yield* Fiber.interrupt(fiber)
      return stored(dir)
    })
    expect(await Effect.runPromise(Effect.scoped(program))).toEqual(["a", "b"])
  })

  test("a closed project has no folder left, and refuses more work", async () => {
    const project = await open({ files: { "main.tf": 'output "dir" { value = abspath(path.root) }' } })
    const { outputs } = await project.planAndApply()
    await project.close()
    expect(existsSync(outputs.dir)).toBe(false)
    expect(await summaries(project.plan())).toEqual(["The project is closed"])
  })
})

test("a backend block needs no init, unless that would leave a local state behind", async () => {
  const backend = { "backend.tf": 'terraform {\n backend "local" { path = "kept.tfstate" }\n}' }
  const fresh = scratchFolder({ "main.tf": SIZED, ...backend })
  await (await open({ dir: fresh, variables: { size: 1 } })).planAndApply()
  expect(readdirSync(fresh).filter((name) => name.endsWith(".tfstate"))).toEqual(["kept.tfstate"])

  const dir = scratchFolder({ "main.tf": SIZED })
  const project = await open({ dir, variables: { size: 1 } })
  await project.planAndApply()
  writeFiles(dir, backend)
  expect((await summaries(project.plan()))[0]).toContain("Backend initialization required")
})

test("many projects run at once, and one project's operations take turns", async () => {
  const round = async (size) => {
    const project = await open({ files: { "main.tf": SIZED }, variables: { size } })
    const [result, after] = await Promise.all([project.planAndApply(), project.plan()])
    return [result.outputs.size, after.applyable]
  }
  const sizes = Array.from({ length: 20 }, (_, i) => i)
  expect(await Promise.all(sizes.map(round))).toEqual(sizes.map((size) => [size, false]))
})
