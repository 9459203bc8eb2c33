import { readdirSync } from "node:fs"
import { definedFactory } from "@planwright/providers"
import { expect, test } from "vitest"
import { block, cloud, holds, REQUIRED, run, runFile } from "./cloud.ts"

const SERVER = `${REQUIRED}
variable "name" {}
resource "cloud_server" "a" {
  name = var.name
  lifecycle { prevent_destroy = true }
}
output "id" { value = cloud_server.a.id }
`
const FILES = { "main.tf": SERVER, "helper/main.tf": SERVER }
const REAL = block('provider "cloud"', 'region = "north"')
const HELPER = 'module { source = "./helper" }'
const PLAN = "command = plan"
const named = (name) => `variables { name = ${name} }`
const changes = (log) => log.filter((line) => !line.startsWith("configure"))

test("states are destroyed in reverse order of their last apply, after an error too", async () => {
  const { log, providers } = cloud()
  const text =
    REAL +
    run("a", HELPER, named('"a"')) +
    run("b", named('"b"')) +
    run("c", 'state_key = "own"', named('"c"')) +
    run("d", HELPER, named('"d"')) +
    run("e", PLAN, named('"e"')) +
    run("f")
  const { verdicts } = await runFile(text, FILES, { providers })
  expect(verdicts.at(-1)).toBe('error: No value for required variable "name"')
  expect(changes(log)).toEqual(["create a", "create b", "create c", "update d", "delete d", "delete c", "delete b"])
})

test("a run's variables see the file's", async () => {
  const { log, providers } = cloud()
  await runFile(REAL + block("variables", 'name = "file"') + run("a", named('"${var.name}-run"')), FILES, { providers })
  expect(changes(log)).toEqual(["create file-run", "delete file-run"])
})

test("modules with one state_key share their objects", async () => {
  const { log, providers } = cloud()
  const text = REAL + run("a", HELPER, 'state_key = "k"', named('"a"')) + run("b", 'state_key = "k"', named('"a"'))
  await runFile(text, FILES, { providers })
  expect(changes(log)).toEqual(["create a", "delete a"])
})

test("an interruption skips the rest, and still destroys", async () => {
  const stop = new AbortController()
  const { log, providers } = cloud((name) => {
    if (name === "b") stop.abort()
  })
  const text = REAL + run("a", HELPER, named('"a"')) + run("b", named('"b"')) + run("c", named('"c"'))
  const { verdicts, dir } = await runFile(text, FILES, { providers, signal: stop.signal })
  expect(verdicts).toEqual(["pass", "error: Apply was interrupted", "skip"])
  expect(changes(log)).toEqual(["create a", "create b", "delete b", "delete a"])
  expect(readdirSync(dir).filter((name) => name.endsWith(".tfstate"))).toEqual([])
})

test("a provider block can use an earlier run, and is evaluated only where it is needed", async () => {
  const { providers } = cloud()
  const text =
    block('provider "cloud"', 'region = "${run.setup.place}${var.suffix}"') +
    run("setup", 'module { source = "./setup" }') +
    run("a", named('"a"'), holds('output.id == "south2-a"'))
  const files = { ...FILES, "setup/main.tf": 'output "place" { value = "south" }' }
  expect((await runFile(text, files, { providers, variables: { suffix: 2 } })).verdicts).toEqual(["pass", "pass"])
})

test("an unknown output of a plan cannot be passed on", async () => {
  const text = REAL + run("a", PLAN, named('"a"')) + run("b", PLAN, named("run.a.id"))
  const { verdicts } = await runFile(text, FILES, { providers: cloud().providers })
  expect(verdicts).toEqual(["pass", "error: Reference to unknown value"])
})

test.for([
  ["a typed variable block", block('variable "n"', "type = list(string)"), "var.n[0]", 'n=["x"]', "pass"],
  ["its default", block('variable "n"', 'default = "x"'), "var.n", "other=1", "pass"],
  ["an undeclared flag", "", "var.n", "n=x", "pass"],
  ["the environment", "", "var.outside", "n=1", "pass"],
  ["the file over a flag", block("variables", 'n = "x"'), "var.n", "n=y", "pass"],
  ["another of the file's", block("variables", "n = var.m", 'm = "x"'), "var.n", "other=1", "pass"],
  ["nothing", "", "var.n", "other=1", "error: Reference to an unavailable variable"],
  ["a resource", "", "cloud_server.a.id", "other=1", "error: Invalid reference"],
])("a run's variable from %s", async ([, top, value, assignment, verdict]) => {
  const text = top + run("a", PLAN, named(value), holds('var.name == "x"'))
  const options = { variableSources: [{ assignment }], env: { TF_VAR_outside: "x" } }
  expect((await runFile(text, { "main.tf": 'variable "name" {}' }, options)).verdicts).toEqual([verdict])
})

const refusing = (kind, condition) => block(kind, `condition = ${condition}`, 'error_message = "Same words."')
const GUARDED =
  block('variable "a"', "default = 0", refusing("validation", "var.a == 0")) +
  block('variable "b"', "default = 0", refusing("validation", "var.b == 0")) +
  'variable "limit" { default = 9 }\n' +
  block(
    'resource "terraform_data" "r"',
    "count = 3",
    block("lifecycle", refusing("precondition", "count.index < var.limit")),
  )

test.for([
  ["a = 1\nb = 1", "var.a, var.b", "pass"],
  ["a = 1\nb = 1", "var.a", "error: Invalid value for variable"],
  ["limit = 1", "terraform_data.r", "pass"],
  ["limit = 2", "terraform_data.r[2]", "pass"],
  ["limit = 1", "terraform_data.r[2]", "error: Resource precondition failed"],
  ["limit = 2", "terraform_data.r, terraform_data.r[0]", "error: Missing expected failure"],
  ['limit = "x"', "terraform_data.r", expect.stringMatching(/^error/)],
])("with %j, expecting [%s]", async ([values, expected, verdict]) => {
  const text = run("a", PLAN, block("variables", values), `expect_failures = [${expected as string}]`)
  expect((await runFile(text, { "main.tf": GUARDED })).verdicts).toEqual([verdict])
})

test("a failure that an apply lacks fails the run, and the file goes on", async () => {
  const { verdicts } = await runFile(run("a", "expect_failures = [var.a]") + run("b"), { "main.tf": GUARDED })
  expect(verdicts).toEqual(["fail: Missing expected failure", "pass"])
})

test("a check block of a called module fails a run", async () => {
  const files = {
    "main.tf": block('module "m"', 'source = "./m"'),
    "m/main.tf": block('check "c"', refusing("assert", 'path.module == ""')),
  }
  expect((await runFile(run("a"), files)).verdicts).toEqual(["error: Check block assertion failed"])
})

test("assertions see the very values that were applied", async () => {
  const main = `locals { id = uuid() }\nresource "terraform_data" "a" { input = local.id }\noutput "id" { value = local.id }`
  const text = run("a", holds("output.id == terraform_data.a.output"), holds("local.id == terraform_data.a.output"))
  expect((await runFile(text, { "main.tf": main })).verdicts).toEqual(["pass"])
})

test("assertions see the outputs that each module instance had in the apply", async () => {
  const child = `variable "given" {}
    locals { own = uuid() }
    output "all" { value = [uuid(), local.own, var.given] }`
  const main = `${block('module "m"', 'source = "./child"', "count = 2", "given = uuid()")}
    resource "terraform_data" "a" { input = module.m[*].all }
    output "first" { value = module.m[0].all }`
  const conditions = [
    "jsonencode(module.m[*].all) == jsonencode(terraform_data.a.output)",
    "module.m[0].all == output.first",
    "length(distinct(flatten(module.m[*].all))) == 6",
  ]
  const text = ["a", "b"].map((name) => run(name, ...conditions.map((each) => holds(each)))).join("")
  expect((await runFile(text, { "main.tf": main, "child/main.tf": child })).verdicts).toEqual(["pass", "pass"])
})

test.for([
  ["terraform_data.a", "pass"],
  ["terraform_data.a[0], terraform_data.a[1]", "pass"],
  ["terraform_data.a[0]", "error: Resource precondition failed"],
  ["terraform_data.a[1]", "error: Resource precondition failed"],
])("two instances fail alike, and %s is expected to", async ([expected, verdict]) => {
  const rule = block("precondition", "condition = count.index > 1", 'error_message = "No."')
  const main = block('resource "terraform_data" "a"', "count = 3", block("lifecycle", rule))
  const { verdicts } = await runFile(run("a", PLAN, `expect_failures = [${expected}]`), { "main.tf": main })
  expect(verdicts).toEqual([verdict])
})

test("the clean-up spares an object that the test imported", async () => {
  const { log, providers } = cloud()
  const main = `${SERVER}
    ${block("import", "to = cloud_server.a", 'id = "north-live"')}
    resource "cloud_server" "b" { name = "on \${cloud_server.a.name}" }`
  const { status } = await runFile(REAL + run("a", named('"live"')), { "main.tf": main }, { providers })
  expect([status, ...changes(log)]).toEqual(["pass", "create on live", "delete on live"])
})

test.for([
  ["an unset variable", block("variables", "name = var.unset"), ["pass", "skip", "skip"], "unavailable variable"],
  ["a cycle", block("variables", "name = var.m", "m = var.name"), ["pass", "skip", "skip"], "Cycle"],
  ["one that no run uses", block("variables", 'name = "x"', "m = 1 + true"), ["pass", "pass", "pass"], "operand"],
])("%s in the file's variables fails the file, and skips the runs that need it", async ([, top, wanted, words]) => {
  const text = top + run("a", PLAN, named('"a"')) + run("b", PLAN) + run("c", PLAN, named('"c"'))
  const { status, verdicts, diagnostics } = await runFile(text, { "main.tf": 'variable "name" {}' })
  expect([status, verdicts]).toEqual(["error", wanted])
  expect(diagnostics.map(({ summary }) => summary)).toEqual([expect.stringContaining(words)])
})

test("runs may share a name, which then means the latest", async () => {
  const files = { "main.tf": 'variable "name" {}\noutput "name" { value = var.name }' }
  const text = run("a", named("1")) + run("a", named("run.a.name + 1")) + run("b", named("0"), holds("run.a.name == 2"))
  expect((await runFile(text, files)).verdicts).toEqual(["pass", "pass", "pass"])
})

test("an ephemeral output reaches assertions and later runs, and no plan or state", async () => {
  const main =
    block('variable "name"', "ephemeral = true") + block('output "text"', 'value = "${var.name}!"', "ephemeral = true")
  const text =
    run("a", PLAN, named('"plum"'), holds('output.text == "plum!"')) +
    run("b", named("run.a.text"), holds('output.text == "plum!!"'))
  const kept: Array<string> = []
  const onEvent = ({ work }) => {
    if (work) kept.push(...work.plan.outputs.map(({ after }) => after.kind), ...(work.state?.outputs.keys() ?? []))
  }
  expect((await runFile(text, { "main.tf": main }, { onEvent })).verdicts).toEqual(["pass", "pass"])
  expect(kept).toEqual(["null", "null"])
})

test.for([
  ["var.low", "pass"],
  ["var.low[0]", "pass"],
  ["var.low, var.high", "error: Missing expected failure"],
])("a rule that uses a refused variable is not judged, expecting [%s]", async ([expected, verdict]) => {
  const main =
    block('variable "low"', "default = [9]", refusing("validation", "var.low[0] < 5")) +
    block('variable "high"', "default = 2", refusing("validation", "var.high > 2 && var.high > var.low[0]"))
  const { verdicts } = await runFile(run("a", PLAN, `expect_failures = [${expected}]`), { "main.tf": main })
  expect(verdicts).toEqual([verdict])
})

test("a helper module's source can come from the run's variables", async () => {
  const files = {
    "main.tf": "",
    "helper/main.tf": 'variable "name" { const = true }\nmodule "m" { source = var.name }',
    "inner/main.tf": 'output "a" { value = 1 }',
  }
  expect((await runFile(run("a", HELPER, named('"../inner"'), holds("module.m.a == 1")), files)).verdicts).toEqual([
    "pass",
  ])
})

test("so can a source in the configuration itself", async () => {
  const files = {
    "main.tf": block('variable "name"', "const = true", 'default = "./one"') + 'module "m" { source = var.name }',
    "one/main.tf": 'output "a" { value = 1 }',
    "two/main.tf": 'output "a" { value = 2 }',
  }
  const text = run("a", named('"./two"'), holds("module.m.a == 2")) + run("b", holds("module.m.a == 1"))
  expect((await runFile(text, files)).verdicts).toEqual(["pass", "pass"])
})

test("a state is destroyed before one whose outputs it uses", async () => {
  const { log, providers } = cloud()
  const text = REAL + run("a", HELPER, named('"a"')) + run("b", named("run.a.id")) + run("c", HELPER, named('"a"'))
  await runFile(text, FILES, { providers })
  expect(changes(log).slice(2)).toEqual(["delete north-a", "delete a"])
})

test.for([
  ["expect_failures = [var.size]", false],
  ["", true],
])("with %j, whether a failed plan puts the schemas in doubt is %s", async ([line, isDoubted]) => {
  const doubts: Array<number> = []
  const doubtSchema = (since) => doubts.push(since) < 0
  const providers = { "acme/cloud": { ...definedFactory(cloud().providers["acme/cloud"]), doubtSchema } }
  const variable = block(
    'variable "size"',
    "default = 0",
    block("validation", "condition = var.size > 0", 'error_message = "No."'),
  )
  const files = { "main.tf": REQUIRED + variable + block('resource "cloud_server" "a"', 'name = "a"') }
  await runFile('mock_provider "cloud" {}\n' + run("a", "command = plan", line), files, { providers })
  expect(doubts.some(Number.isFinite)).toBe(isDoubted)
})
