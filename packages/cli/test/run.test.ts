import { statSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { shell } from "./shell.ts"

const MAIN = `
variable "word" { description = "Any word." }
resource "terraform_data" "a" { input = var.word }
resource "terraform_data" "b" { input = terraform_data.a.id }
output "word" { value = var.word }
output "hidden" {
  value     = "hush"
  sensitive = true
}
`

const messages = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line))

test("apply asks for variables, then for approval", async () => {
  const { run, ok } = shell({ "main.tf": MAIN })
  expect(await run("apply", { stdin: "x\nno\n" })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("Apply cancelled."),
  })
  const printed = await ok("apply", { stdin: "x\r\nyes" })
  expect(printed).toMatch(/^var\.word\n {2}Any word\.[^]*Plan: 2 to add[^]*Only 'yes'[^]*terraform_data\.a: Creating/)
  expect(printed).toContain(
    'Apply complete! Resources: 2 added, 0 changed, 0 destroyed.\n\nOutputs:\n\nhidden = <sensitive>\nword = "x"\n',
  )
  expect(await ok("apply -var word=x")).toContain("0 added")
  expect(await ok("output -raw hidden")).toBe("hush")
  expect(await ok("show")).not.toContain("hush")
  expect(await ok("show -show-sensitive")).toContain("hush")
  expect(await ok("destroy -var word=x", { stdin: "yes\n" })).toContain("Destroy complete! Resources: 2 destroyed.")
})

test.for([
  ["plan -input=false", {}],
  ["plan", { TF_INPUT: "0" }],
])("%s asks nothing", async ([line, env]) => {
  expect(await shell({ "main.tf": MAIN }).refused(line, { stdin: "x\n", env })).toContain(
    "No value for required variable",
  )
})

test("a saved plan is private, and applies once", async () => {
  const { dir, run, ok, refused } = shell({ "main.tf": MAIN })
  expect((await run("plan -var word=x -out=p -detailed-exitcode")).status).toBe(2)
  expect(statSync(join(dir, "p")).mode & 0o777).toBe(0o600)
  expect(JSON.parse(await ok("show -json p")).variables).toEqual({ word: { value: "x" } })
  expect(await ok("graph -plan=p")).toContain('[label="create terraform_data.a"]')
  expect(await refused("apply -destroy p")).toContain("Cannot use -destroy")
  const summaries = messages(await ok("apply -json p")).filter(({ type }) => type === "change_summary")
  expect(summaries).toMatchObject([{ changes: { operation: "apply" } }])
  expect(await refused("apply p")).toContain("Saved plan is stale")
  await ok("plan -var word=x -detailed-exitcode")
})

test("-json prints nothing but messages, and -json-into copies them to a file", async () => {
  const { run, ok, read } = shell({ "main.tf": MAIN })
  const refusal = await run("apply -json")
  expect(messages(refusal.stdout).map(({ type }) => type)).toEqual(["version", "diagnostic"])
  const printed = await ok("apply -json -auto-approve -var word=x")
  expect(printed).not.toContain("hush")
  expect(messages(printed).slice(-2)).toMatchObject([{ changes: { add: 2, operation: "apply" } }, { type: "outputs" }])
  expect(await ok("plan -json-into=log -var word=y")).toContain("Plan: 0 to add, 1 to change")
  expect(messages(read("log")).map(({ type }) => type)).toContain("planned_change")
})

test("targets come from flags and files, and an empty file is not everything", async () => {
  const { ok, refused } = shell({
    "main.tf": MAIN,
    "terraform.tfvars": 'word = "x"',
    some: "\ufeff# Mine.\r\n\r\nterraform_data.a\r\n",
    none: "",
  })
  expect(await ok("plan -target-file=some")).toContain("Plan: 1 to add")
  expect(await ok("plan -exclude=terraform_data.b")).toContain("Plan: 1 to add")
  expect(await refused("plan -target-file=none")).toContain("lists no address")
})

test("TF_IN_AUTOMATION leaves out the advice", async () => {
  const { ok } = shell({ "main.tf": MAIN })
  expect(await ok("plan -var word=x")).toContain("This plan was not saved")
  expect(await ok("plan -var word=x", { env: { TF_IN_AUTOMATION: "1" } })).toMatch(/word +?= "x"\n$/)
})

test("import, by command and by a block whose configuration is generated", async () => {
  const { ok, read, refused, write } = shell({ "main.tf": 'resource "terraform_data" "a" {}' })
  expect(await ok("import terraform_data.a found")).toContain("Import successful!")
  expect(await ok("state list -id=found")).toBe("terraform_data.a\n")
  write({ "import.tf": 'import {\n to = terraform_data.b\n id = "b"\n}' })
  await ok("plan -generate-config-out=new.tf")
  expect(read("new.tf")).toContain('resource "terraform_data" "b" {')
  expect(await refused("plan -generate-config-out=new.tf")).toContain("already exists")
  expect(await ok("apply -auto-approve")).toContain("1 imported")
})

test("console, graph, providers and validate", async () => {
  const { ok, run } = shell({ "main.tf": MAIN })
  const stdin = 'upper("a")\n[1,\n 2][1]\nvar.word\ntype("a")\nsensitive(1)\nexit\n3\n'
  expect(await ok("console", { stdin })).toBe('"A"\n2\n(known after apply)\nstring\n(sensitive value)\n')
  expect((await run("console", { stdin: "var.absent" })).status).toBe(1)
  expect(await ok("graph")).toContain('"terraform_data.b" -> "terraform_data.a";')
  expect(await ok("providers")).toContain("└── provider[terraform.io/builtin/terraform]")
  expect(JSON.parse(await ok("metadata functions -json")).function_signatures.upper.return_type).toBe("string")
  expect(await ok("validate")).toContain("Success!")
})

test("console -plan sees the planned values, and writes nothing", async () => {
  const { ok, refused, read } = shell({
    "main.tf": `
      variable "v" {}
      resource "terraform_data" "a" { input = var.v }
      resource "terraform_data" "b" { input = sensitive(var.v) }`,
  })
  await ok("apply -auto-approve -var=v=old")
  const before = read("terraform.tfstate")
  const stdin = "terraform_data.a.input\nterraform_data.a.output\nterraform_data.b.input"
  expect(await ok("console -var=v=new", { stdin })).toBe('"old"\n"old"\n(sensitive value)\n')
  expect(await ok("console -plan -var=v=new", { stdin })).toBe('"new"\n(known after apply)\n(sensitive value)\n')
  expect(await refused("console -plan", { stdin })).toContain("No value for required variable")
  expect(read("terraform.tfstate")).toBe(before)
})

test("import -config reads another folder, and keeps the state here", async () => {
  const { ok, refused, read } = shell({
    "code/main.tf": 'module "m" { source = "./m" }',
    "code/m/main.tf": 'resource "terraform_data" "a" {}',
  })
  await refused("import -config=absent module.m.terraform_data.a x")
  await ok("import -config=code module.m.terraform_data.a x")
  expect(JSON.parse(read("terraform.tfstate")).resources).toMatchObject([{ module: "module.m", name: "a" }])
})

test("graph -draw-cycles prints the graph, or names the cycle", async () => {
  const { ok, refused, write } = shell({
    "a.tf": 'resource "terraform_data" "a" { input = local.b }',
    "b.tf": "locals { b = 1 }",
  })
  expect(await ok("graph -draw-cycles -module-depth=-1")).toBe(await ok("graph"))
  write({ "b.tf": "locals { b = terraform_data.a.id }" })
  expect(await refused("graph -draw-cycles")).toMatch(/Cycle.*local\.b/)
})

test("fmt", async () => {
  const { ok, run, read } = shell({ "a.tf": "a=1\n", "good.tf": "", "sub/b.tfvars": "b=1\n", ".hidden/c.tf": "c=1\n" })
  expect(await run("fmt -check -recursive")).toEqual({ status: 3, stdout: "a.tf\nsub/b.tfvars\n", stderr: "" })
  expect(await ok("fmt -diff")).toBe("a.tf\n--- old/a.tf\n+++ new/a.tf\n@@ -1 +1 @@\n-a=1\n+a = 1\n")
  expect([read("a.tf"), read("sub/b.tfvars")]).toEqual(["a = 1\n", "b=1\n"])
  expect(await ok("fmt -", { stdin: "x=2\n" })).toBe("x = 2\n")
  expect((await run("fmt -", { stdin: "x = {" })).status).toBe(2)
})
