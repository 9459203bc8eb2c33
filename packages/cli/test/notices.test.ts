import { expect, test } from "vitest"
import { shell } from "./shell.ts"

test.for([
  ["a provider", 'resource "random_id" "a" { byte_length = 1 }'],
  ["a module", 'module "m" { source = "acme/m/k" }'],
  ["a backend", 'terraform {\nbackend "local" { path = "other" }\n}'],
])("a folder that lacks %s asks for init before it asks for variables", async ([, source]) => {
  const { run } = shell({ "main.tf": `variable "x" {}\n${source}` })
  for (const line of ["plan", "apply", "destroy -input=false", "import terraform_data.a b"]) {
    const { stdout, stderr } = await run(line, { stdin: "typed\n" })
    expect(stdout + stderr).not.toMatch(/Enter a value|No value for/)
    expect(stderr.replaceAll(/\s+/g, " ")).toContain("planwright init")
  }
})

test("a variable that a module's source needs is still asked for", async () => {
  const { ok } = shell({ "main.tf": 'variable "x" {}\nmodule "m" { source = var.x }', "m/main.tf": "" })
  expect(await ok("plan", { stdin: "./m\n" })).toContain("Enter a value")
})

test("applying a saved plan repeats the warnings about its configuration", async () => {
  const { run } = shell({
    "main.tf": 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" { depends_on = ["terraform_data.a"] }',
  })
  for (const line of ["plan -out=saved", "apply saved"]) {
    const { status, stdout, stderr } = await run(line)
    expect([status, (stdout + stderr).match(/Warning: /g)?.length]).toEqual([0, 1])
  }
})

test("state rm removes what matches and warns of the rest, but fails if nothing matches", async () => {
  const { ok, run, refused } = shell({ "main.tf": 'resource "terraform_data" "a" { count = 2 }' })
  await ok("apply -auto-approve")
  const { status, stdout, stderr } = await run("state rm terraform_data.absent terraform_data.a[0]")
  expect([status, stdout + stderr]).toEqual([0, expect.stringContaining("nothing at terraform_data.absent")])
  expect(await ok("state list")).toBe("terraform_data.a[1]\n")
  expect(await refused("state rm terraform_data.absent")).toContain("No matching objects")
})

test("a root output's deprecation is stored for as long as its block has it", async () => {
  const { ok, read, write } = shell({ "main.tf": 'output "o" {\nvalue = 1\ndeprecated = "Use p."\n}' })
  const messages = async () => [
    JSON.parse(read("terraform.tfstate")).outputs.o.deprecated,
    JSON.parse(await ok("output -json")).o.deprecated,
    JSON.parse(await ok("show -json")).values.outputs.o.deprecated,
  ]
  await ok("apply -auto-approve")
  expect(await messages()).toEqual(["Use p.", "Use p.", "Use p."])
  write({ "main.tf": 'output "o" { value = 1 }' })
  await ok("apply -auto-approve")
  expect(await messages()).toEqual([undefined, undefined, undefined])
})

test("an output that the import command stores does not show a copy of a secret", async () => {
  const { ok } = shell({
    "main.tf": `variable "key" { sensitive = true }
      resource "terraform_data" "a" { input = var.key }
      output "id" { value = terraform_data.a.id }`,
  })
  await ok("import -var key=hush-hush terraform_data.a hush-hush")
  expect(await ok("output -raw id")).toBe("hush-hush")
  expect(await ok("output")).toBe("id = <sensitive>\n")
})

test("validate names a repeated block without keys", async () => {
  const { run } = shell({
    "main.tf": 'module "m" {\nsource = "./m"\ncount = 2\n}',
    "m/main.tf": 'resource "terraform_data" "a" {\ncount = 2\nid = "x"\n}',
  })
  await run("init")
  const { diagnostics } = JSON.parse((await run("validate -json")).stdout)
  expect(diagnostics.map(({ address }) => address)).toEqual(["module.m.terraform_data.a"])
})
