import { readFileSync } from "node:fs"
import { definedFactory } from "@planwright/providers"
import { defineProvider } from "@planwright/providers/authoring"
import { diagnosticsText } from "@planwright/render"
import { expect, onTestFinished, test } from "vitest"
import { openProject } from "../src/index.ts"
import { sourceDiagnostic } from "../src/internal.ts"
import { after, thing, World } from "./actionsWorld.ts"

const rule = (block, condition) => `${block} {;condition = ${condition};error_message = "No.";};`
const statuses = ({ json }) => json.checks.map(({ address, status }) => `${address.to_display} ${status}`)

test("a validation that fails at apply stops what uses the variable, and nothing else", async () => {
  const run = await new World().apply({
    "main.tf": `${thing("a")}module "m" {;source = "./m";v = t_thing.a.id;}`,
    "m/main.tf": `variable "v" {;${rule("validation", 'var.v == ""')}};${thing("uses", "value = var.v")}${thing("free")}`,
  })
  expect([run.errors, run.log.toSorted()]).toEqual([["v = t_thing.a.id"], ["create a", "create free"]])
})

test("an output's precondition that fails at apply stops what uses the output", async () => {
  const run = await new World().apply({
    "main.tf": `module "m" { source = "./m" };${thing("b", "value = module.m.o")}`,
    "m/main.tf": `${thing("a")}output "o" {;value = 1;${rule("precondition", 't_thing.a.id == ""')}}`,
  })
  expect(run).toMatchObject({ errors: ['condition = t_thing.a.id == ""'], log: ["create a"] })
})

test("a secret that fails validation is blamed on its line, which is quoted without the value", async () => {
  const files = {
    "main.tf": `variable "v" {\nsensitive = true\n${rule("validation", 'var.v == ""').replaceAll(";", "\n")}}`,
    "terraform.tfvars": '\nv = "hunter"',
  }
  const project = await openProject({ files, env: {} })
  onTestFinished(() => project.close())
  const { diagnostics } = await project.plan().catch((thrown) => thrown)
  expect(diagnostics).toMatchObject([{ place: { file: "terraform.tfvars", line: 2 } }])
  const shown = diagnosticsText(diagnostics.map(sourceDiagnostic), { color: false, width: 78 }).errors
  expect(shown).toContain("v = (not shown)")
  expect(shown).not.toContain("hunter")
})

test("check results are unknown until their values are, and in a destroy plan", async () => {
  const config = `${thing("a", "", rule("postcondition", 'self.id != ""'))}check "c" {;${rule("assert", 't_thing.a.id == ""')}}`
  const world = new World()
  const first = await world.apply(config)
  expect(statuses(first)).toEqual(["check.c unknown", "t_thing.a unknown"])
  expect(first.diagnostics.map(({ summary }) => summary)).toEqual([
    "Check block assertion known after apply",
    "Check block assertion failed",
  ])
  expect(statuses(await world.plan(config))).toEqual(["check.c fail", "t_thing.a pass"])
  expect(statuses(await world.plan(config, { mode: "destroy" }))).toEqual(["check.c unknown", "t_thing.a unknown"])
})

test("an impure function is evaluated once at apply", async () => {
  const config = `locals { u = uuid() };${thing("a", "value = local.u")}output "o" { value = [t_thing.a.value, local.u] }`
  const [stored, evaluated] = (await new World().apply(config)).result.outputs.o
  expect(stored).toMatch(/^[0-9a-f-]{36}$/)
  expect(evaluated).toBe(stored)
})

test("a provider block that only an orphan needs is evaluated for it", async () => {
  const provider = (label) => `provider "t" {;alias = "p";label = ${label};};`
  const world = await after(provider(1) + thing("a", "provider = t.p"))
  expect((await world.plan(provider("var.nope"))).errors).toEqual(["label = var.nope"])
  expect(await world.apply(provider(1))).toMatchObject({ errors: [], log: ["delete a"] })
})

const examples = ["actions", "language"].flatMap((page) => {
  const text = readFileSync(new URL(`../../../docs/${page}.md`, import.meta.url), "utf8")
  return Array.from(text.matchAll(/^```hcl\n([^]*?)^```/gm), ([, code], index) => [page, index + 1, code])
})

test.for(examples)("docs/%s.md: example %d applies", async ([page, , code]) => {
  const commands = []
  const local = defineProvider().action("local_command", {
    attributes: { command: { type: "string", required: true }, arguments: { type: ["list", "string"] } },
    invoke: ({ config }) => commands.push(config),
  })
  const providers = { "hashicorp/local": definedFactory(local) }
  const project = await openProject({ files: { "main.tf": code }, providers, env: {} })
  onTestFinished(() => project.close())
  expect((await project.planAndApply()).warnings).toEqual([])
  expect(commands).toHaveLength(page === "actions" ? 1 : 0)
})

test("terraform_data has its store block only in a configuration that uses one", async () => {
  const stored =
    'variable "v" { ephemeral = true };resource "terraform_data" "a" {;store {;input = var.v;version = 1;};}'
  const world = new World()
  const config = `${stored};output "o" { value = terraform_data.a.store.output }`
  const first = await world.apply(config, { variables: { v: "kept" } })
  expect([first.errors, first.result.outputs]).toEqual([[], { o: "kept" }])
  expect((await world.plan(config, { variables: { v: "later" } })).plan.applyable).toBe(false)
  const { json } = await world.plan('resource "terraform_data" "b" {}')
  expect(Object.keys(json.resource_changes[1].change.after)).toEqual(["input", "output", "triggers_replace"])
})

test.for(["id", "output"])("the %s of terraform_data cannot be set", async (name) => {
  const { errors } = await new World().plan(`resource "terraform_data" "a" {;${name} = "x";}`)
  expect(errors).toEqual([`${name} = "x"`])
})
