import { readFileSync } from "node:fs"
import { join } from "node:path"
import { inspect } from "node:util"
import { openProject } from "@planwright/engine"
import { describe, expect, onTestFinished, test } from "vitest"
import { shell } from "./shell.ts"

const SECRET = `variable "pw" { sensitive = true }\nresource "terraform_data" "box" { input = var.pw }\n`

const seeded = (seed) => (bound) => ((seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) % 65521) % bound

/** Each takes an expression that gives a string, and gives another. */
const ROUTES = [
  (text) => text,
  (text) => `"postgres://app:\${${text}}@db/main"`,
  (text) => `"first\\n  \${${text}}\\nlast"`,
  (text) => `jsonencode({ token = ${text} })`,
  (text) => `jsonencode({ (${text}) = 1 })`,
  (text) => `yamlencode([${text}])`,
]
const ENCODINGS = ["base64encode", "urlencode", "upper", "trimspace"]
const SHAPES = [(text) => text, (text) => `{ a = [${text}], b = "open" }`, (text) => `{ (${text}) = "x" }`]

const routed = (pick) => {
  const choose = (list) => list[pick(list.length)]
  const route = (text) => choose(ROUTES)(pick(2) ? `${choose(ENCODINGS)}(${text})` : text)
  const copy = "terraform_data.box.output"
  return `${SECRET}
    resource "terraform_data" "marked" { input = ${choose(SHAPES)(route("var.pw"))} }
    resource "terraform_data" "copied" {
      input            = ${choose(SHAPES)(route(copy))}
      triggers_replace = terraform_data.marked.output
      provisioner "local-exec" {
        command     = "echo \\"$TEXT\\""
        environment = { TEXT = ${route(copy)} }
      }
    }
    output "copied" { value = terraform_data.copied.output }
    check "quotes" {
      assert {
        condition     = ${copy} == ""
        error_message = ${route(copy)}
      }
    }`
}

/** What gives a secret away: its letters and digits in any case, also inside base64. */
const leaks = (text, core) => {
  const runs = text.match(/[\w+/]{12,}/g) ?? []
  const decoded = runs.flatMap((run) => [0, 1, 2, 3].map((skip) => Buffer.from(run.slice(skip), "base64").toString()))
  return [...text.split("\n"), ...decoded].filter((line) => line.toLowerCase().includes(core))
}

test.for([1, 2, 3, 4, 5, 6, 7, 8])("a secret routed by seed %i is in nothing that people read", async (seed) => {
  const pick = seeded(seed * 7919)
  const cores = ["old", "new"].map((age) => `${age}${100000 + pick(60000)}kq`)
  const frame = ["", " <&>", '"\\', "é/+"][seed % 4]
  const [old, next] = cores.map((core) => ({ env: { TF_VAR_pw: `x${frame}${core}` } }))
  const { run, dir } = shell({ "main.tf": routed(pick) })
  const steps = [
    ["apply -auto-approve", old],
    ["show"],
    ["output"],
    ["state show terraform_data.copied"],
    ["plan -out=saved", next],
    ["show saved"],
    ["show -summary saved"],
    ["show -html saved"],
    ["show -markdown saved"],
    ["why saved terraform_data.copied"],
    ["why saved output.copied"],
    ["apply saved"],
    ["destroy -auto-approve", next],
  ]
  for (const [line, options] of steps) {
    const { status, stdout, stderr } = await run(line, options)
    expect({ line, status, stderr: status && stderr }).toEqual({ line, status: 0, stderr: 0 })
    expect({ line, leaks: cores.flatMap((core) => leaks(stdout + stderr, core)) }).toEqual({ line, leaks: [] })
    if (line !== "output") continue
    const project = await openProject({ dir, env: next.env })
    const plan = await project.plan()
    const printed = inspect([plan, plan.changes, plan.outputs, await project.outputs()], { depth: 9 })
    await project.close()
    expect(cores.flatMap((core) => leaks(printed + plan.toText(), core))).toEqual([])
  }
})

describe("copies", () => {
  test.for([
    ["a short string", `"ab"`, '"ab"'],
    ["a number", "4821", "4821"],
    ["a flag", "true", "true"],
    ["a key", `{ launchcode = 1 }`, "launchcode"],
  ])("a provider's copy of %s is hidden", async ([, value, shown]) => {
    const { ok } = shell({ "main.tf": `resource "terraform_data" "a" { input = sensitive(${value}) }` })
    await ok("apply -auto-approve")
    const text = (await ok("show")) + (await ok("plan -destroy"))
    expect(text.match(/output += \(sensitive value\)/g)).toHaveLength(2)
    expect(text).not.toContain(`= ${shown}`)
  })

  test("a whole sensitive map is recognised in an output, though its key is a word and its value short", async () => {
    const { ok } = shell({
      "main.tf": `resource "terraform_data" "a" { input = sensitive({ launchcode = 1 }) }
        output "o" { value = terraform_data.a.output }`,
    })
    expect(await ok("apply -auto-approve")).toContain("o = <sensitive>")
  })

  test("short and common secrets hide nothing in other objects", async () => {
    const { ok } = shell({
      "main.tf": `
        resource "terraform_data" "a" { input = sensitive([true, "true", 1, "prod", { password = "" }]) }
        resource "terraform_data" "b" { input = [true, "true", 1, "production", "password"] }`,
    })
    await ok("apply -auto-approve")
    expect(await ok("state show terraform_data.b")).not.toContain("sensitive")
  })

  test("a secret that is part of an attribute's name does not hide what changes", async () => {
    const config = (n) => ({
      "main.tf": `${SECRET}resource "terraform_data" "b" { triggers_replace = ${n} }`,
    })
    const { ok, write } = shell(config(1))
    await ok("apply -auto-approve -var pw=triggers")
    expect(await ok("show")).toContain("triggers_replace = 1")
    write(config(2))
    expect(await ok("plan -var pw=triggers")).toContain("triggers_replace = 1 -> 2")
    write({ "a.tftest.hcl": 'run "a" {}' })
    expect(await ok("test -verbose -json -var pw=triggers")).toContain('"triggers_replace":2')
  })

  test("the old value of a newly sensitive one is hidden, and a value can stop being secret", async () => {
    const config = (value) => ({
      "main.tf": `resource "terraform_data" "a" { input = ${value} }\noutput "o" { value = terraform_data.a.output }`,
    })
    const { ok, write } = shell(config('"was-plain"'))
    await ok("apply -auto-approve")
    write(config('sensitive("now-secret")'))
    const text = await ok("apply -auto-approve")
    expect(text).toContain("becomes sensitive")
    expect(text).not.toMatch(/was-plain|now-secret/)
    write(config('"now-secret"'))
    await ok("apply -auto-approve")
    expect(await ok("output")).toBe('o = "now-secret"\n')
  })

  test.for([
    ["a string", "terraform_data.a.output.password"],
    ["a list", "[terraform_data.a.output.password]"],
    ["a table", "{ alice = terraform_data.a.output.password }"],
    ["a whole resource", "terraform_data.a"],
  ])("the secret in an output that is only declared sensitive is hidden: %s", async ([, value]) => {
    const { ok } = shell({
      "main.tf": `locals { login = { user = "open-name", password = "hunter2key" } }
        resource "terraform_data" "a" { input = local.login }
        output "declared" {
          value     = ${value}
          sensitive = true
        }
        output "copy" { value = "is \${terraform_data.a.output.password}" }`,
    })
    await ok("apply -auto-approve")
    for (const line of ["show", "plan -destroy", "state show terraform_data.a"]) {
      const text = await ok(line)
      expect(text).not.toContain("hunter2key")
      expect(text).toContain("open-name")
    }
    expect(await ok("output")).toContain("copy = <sensitive>")
    expect(await ok("output -raw copy")).toBe("is hunter2key")
  })

  test.for([
    'base64encode(jsonencode({ auth = base64encode("app:${COPY}") }))',
    "base64encode(base64encode(base64encode(COPY)))",
    "base64gzip(COPY)",
    "base64decode(COPY)",
  ])("a copy is followed through %s", async (route) => {
    const value = route.replace("COPY", "terraform_data.box.output")
    const { ok } = shell({
      "terraform.tfvars": 'pw = "aHVudGVyMmtleQ=="',
      "main.tf": `${SECRET}resource "terraform_data" "b" { input = ${value} }\noutput "o" { value = ${value} }`,
    })
    const lines = ["apply -auto-approve", "show", "output", "plan -replace=terraform_data.b", "plan -destroy"]
    let text = ""
    for (const line of lines) text += await ok(line)
    expect(text).not.toContain(await ok("output -raw o"))
  })

  test("a preview that reuses the last one's work still hides an encoded copy", async () => {
    const { ok, dir, write } = shell({ "terraform.tfvars": 'pw = "hunter2key"', "main.tf": SECRET })
    await ok("apply -auto-approve")
    write({ "more.tf": 'resource "terraform_data" "b" { input = base64gzip(terraform_data.box.output) }' })
    const project = await openProject({ dir })
    onTestFinished(() => project.close())
    for (let round = 0; round < 2; round++) {
      expect((await project.preview()).toText()).toMatch(/input += \(sensitive value\)/)
    }
  })

  test("a credential from the environment is hidden in messages", async () => {
    const { run } = shell({
      "main.tf": `resource "terraform_data" "a" {
        provisioner "local-exec" { command = "echo $CLOUD_API_TOKEN in $CLOUD_REGION; false" }
      }`,
    })
    const env = { CLOUD_API_TOKEN: "hunter2key", CLOUD_REGION: "north-by-west" }
    const { stdout, stderr } = await run("apply -auto-approve", { env })
    for (const text of [stdout, stderr]) expect(text).toContain("(sensitive value) in north-by-west")
    expect(stdout + stderr).not.toContain("hunter2key")
  })

  test.for([
    ["PGPASSWORD", "terraform", true],
    ["HOST_PWD", "/srv/checkout-1", true],
    ["AWS_SECRET_ACCESS_KEY", "/k7MDENGbPxRfiCYwJalrXUtnFEMI0EXAMPLEKEY", false],
  ] as const)("%s=%s is shown in messages: %s", async ([name, value, isShown]) => {
    const { ok } = shell({
      "main.tf": `resource "terraform_data" "a" {
        provisioner "local-exec" { command = "echo is $${name}" }
      }`,
    })
    expect(await ok("apply -auto-approve", { env: { [name]: value } })).toContain(
      `is ${isShown ? value : "(sensitive value)"}`,
    )
  })

  test("a credential from the environment changes no address, and no value in the console", async () => {
    const { ok } = shell({ "main.tf": 'resource "terraform_data" "db" { for_each = toset(["postgres15"]) }' })
    const env = { PGPASSWORD: "postgres15" }
    const events = await ok("apply -auto-approve -json", { env })
    expect(events).toContain('"resource_key":"postgres15"')
    expect(events).not.toContain("(sensitive value)")
    expect(await ok("console", { env, stdin: '"postgres15-a"\n' })).toContain("postgres15-a")
  })

  test("nonsensitive() reveals what equals a sensitive output", async () => {
    const { ok } = shell({
      "main.tf": `output "hidden" {
          value     = "cluster-77"
          sensitive = true
        }
        output "shown" { value = nonsensitive("cluster-77") }`,
    })
    for (const line of ["plan -out=saved", "show saved", "apply saved", "output", "plan -destroy"]) {
      const text = await ok(line)
      expect(text).toMatch(/shown += "cluster-77"/)
      expect(text).not.toMatch(/hidden += "cluster-77"/)
    }
  })

  test.for([
    '{ username = "postgres", password = "hunter2key", region = "eu-west-1" }',
    '{ engine = "postgres", password = "hunter2key" }',
    '{ clientId = "postgres", tenant = "eu-west-1", keys = { token = "hunter2key" } }',
    'jsonencode({ auth = { user = "postgres", password = "hunter2key" }, volumes = [{ secret = { secretName = "eu-west-1" } }] })',
    'jsonencode({ secret = { alice = "hunter2key" }, auth = { clientId = "postgres" } })',
    'jsonencode({ client_secret = { app_user = "hunter2key" } })',
    'jsonencode({ password = { secret = { app_user = "hunter2key" } } })',
    'jsonencode({ auth = { role_id = "postgres", secret_id = "hunter2key" } })',
    'jsonencode({ approle = { role_id = "postgres", secret_id = "hunter2key" }, source = { secret_id = "eu-west-1" } })',
    '{ role_id = "postgres", secret_id = "hunter2key", source = { secret_id = "eu-west-1" } }',
    '{ password = { app_user = "hunter2key" }, user = "postgres" }',
    '{ password = { secret = { app_user = "hunter2key" } } }',
    '{ auth = { user = "postgres", key = "hunter2key" } }',
    '{ password = "hunter2key", master_user_secret = [{ secret_arn = "eu-west-1", secret_status = "postgres" }] }',
    'jsonencode({ secret = { name = "postgres", value = "hunter2key" } })',
    'jsonencode({ password = { app_user = "hunter2key" }, user = "postgres" })',
    'jsonencode({ auth = { password = "another-one", key = "hunter2key", host = "postgres" } })',
  ])("only the credentials of a record are secrets: %s", async (value) => {
    const { ok } = shell({
      "main.tf": `output "login" {
          value     = ${value}
          sensitive = true
        }
        resource "terraform_data" "a" { input = { engine = "postgres", zone = "eu-west-1a", copy = "hunter2key" } }`,
    })
    const text = await ok("plan")
    for (const shown of ['"postgres"', '"eu-west-1a"']) expect(text).toContain(shown)
    expect(text).not.toContain("hunter2key")
  })

  test("a key that is a copy is hidden in addresses", async () => {
    const { ok, write } = shell({ "main.tf": SECRET })
    await ok("apply -auto-approve -var pw=hunter2key")
    write({ "each.tf": `resource "terraform_data" "each" { for_each = toset([terraform_data.box.output]) }` })
    const lines = [
      "plan -var pw=hunter2key -out=saved",
      "show -summary saved",
      "show -html saved",
      "show -markdown saved",
    ]
    for (const line of [...lines, "why saved terraform_data.each", "apply -profile=trace saved", "show"]) {
      const text = await ok(line)
      expect(text).toContain("terraform_data.each[(sensitive value)]")
      expect(text).not.toContain("hunter2")
    }
  })

  test("the console hides a copy, and the exact forms stay exact", async () => {
    const { ok } = shell({ "main.tf": `${SECRET}output "o" { value = terraform_data.box.output }` })
    await ok("apply -auto-approve -var pw=hunter2pass")
    const stdin = "[terraform_data.box.output]\nnonsensitive(terraform_data.box.input)\n"
    expect(await ok("console", { stdin })).toBe('[\n  (sensitive value),\n]\n"hunter2pass"\n')
    expect(await ok("output")).toBe("o = <sensitive>\n")
    expect(await ok("output -raw o")).toBe("hunter2pass")
    expect(JSON.parse(await ok("output -json")).o).toMatchObject({ sensitive: false, value: "hunter2pass" })
    expect(await ok("state pull")).not.toContain("planwright_secrecy")
    expect(await ok("show -show-sensitive")).toContain('output = "hunter2pass"')
  })
})

test("nonsensitive() shows its value in every form, but not the provider's copy of the original", async () => {
  const { ok } = shell({
    "main.tf": `${SECRET}
      resource "terraform_data" "open" { input = "is \${nonsensitive(var.pw)}" }
      output "open" { value = nonsensitive(var.pw) }`,
  })
  expect(await ok("plan -var pw=hunter2pass -out=saved")).toContain('open = "hunter2pass"')
  expect(await ok("show saved")).toContain('"is hunter2pass"')
  expect(await ok("apply saved")).toContain('open = "hunter2pass"')
  expect(await ok("output")).toBe('open = "hunter2pass"\n')
  expect(await ok("state show terraform_data.open")).toContain('output = "is hunter2pass"')
  expect(await ok("state show terraform_data.box")).not.toContain("hunter2")
  expect(await ok("plan -var pw=hunter3pass")).toContain('"hunter2pass" -> "hunter3pass"')
})

test("a remote state's sensitive output stays hidden, in later runs too, and is valid in an output", async () => {
  const other = shell({
    "main.tf": `variable "pw" {}\noutput "host" { value = "db.internal" }\noutput "pw" {\nvalue = var.pw\nsensitive = true\n}`,
  })
  const { ok, read, write } = shell({
    "main.tf": `
      data "terraform_remote_state" "db" {
        backend = "local"
        config  = { path = "${other.dir}/terraform.tfstate" }
      }
      resource "terraform_data" "a" { input = data.terraform_remote_state.db.outputs }
      output "url" { value = "app:\${data.terraform_remote_state.db.outputs.pw}@db" }`,
  })
  for (const pw of ["hunter2old", "hunter2new"]) {
    await other.ok(`apply -auto-approve -var pw=${pw}`)
    for (const line of ["plan -out=saved", "show saved", "apply saved", "show", "output", "plan -destroy"]) {
      expect(`${line}: ${await ok(line)}`).not.toContain("hunter2")
    }
  }
  expect(await ok("show")).toContain('"db.internal"')
  const stored = read("terraform.tfstate")
  await ok("apply -auto-approve")
  expect(read("terraform.tfstate")).toBe(stored)

  // A killed apply stores new values under the old record.
  write({ "terraform.tfstate": stored.replaceAll("hunter2new", "hunter2next") })
  expect((await ok("show")) + (await ok("output"))).not.toContain("hunter2")

  // Another engine drops the record.
  write({ "terraform.tfstate": JSON.stringify({ ...JSON.parse(stored), planwright_secrecy: undefined }) })
  await other.ok("apply -auto-approve -var pw=hunter2third")
  for (const line of ["show", "state show terraform_data.a", "output", "plan", "plan -destroy"]) {
    expect(`${line}: ${await ok(line)}`).not.toContain("hunter2")
  }
  expect(await ok("plan -destroy")).toContain('"db.internal"')
})

test("an apply that changes nothing does not write only to record what may be shown", async () => {
  const { ok, read, write } = shell({ "main.tf": `${SECRET}output "open" { value = nonsensitive(var.pw) }` })
  await ok("apply -auto-approve -var pw=hunter2pass")
  const foreign = JSON.stringify({ ...JSON.parse(read("terraform.tfstate")), planwright_secrecy: undefined })
  write({ "terraform.tfstate": foreign })
  expect(await ok("apply -auto-approve -var pw=hunter2pass")).toContain('open = "hunter2pass"')
  expect(read("terraform.tfstate")).toBe(foreign)
})

test("a state's record of secrets, version 1, is honoured", async () => {
  const { ok } = shell({
    "terraform.tfstate": readFileSync(join(import.meta.dirname, "fixtures/secrecy-1.tfstate"), "utf8"),
  })
  expect(await ok("output")).toBe('hidden = <sensitive>\nopen = "is password"\n')
})

describe("messages", () => {
  const quoting = (message) => `check "c" {\n assert {\n condition = var.pw == ""\n error_message = ${message}\n}\n}\n`

  test("a quoted line of source does not show a sensitive default", async () => {
    const { refused } = shell({
      "main.tf": `variable "pw" {\n sensitive = true\n default = "hunter2pass"\n}\nlocals { a = ["hunter2pass"][1] }`,
    })
    expect(await refused("plan")).toContain('["***********"][1]')
  })

  test("a sensitive default of the wrong type is not quoted", async () => {
    const { refused } = shell({ "main.tf": `variable "pin" {\ntype = number\nsensitive = true\ndefault = "12x"\n}` })
    expect(await refused("validate")).toContain("default = *****")
  })

  test.for([
    ["main.tf", 'variable "pw" {\n  default = "hunter2pass\n  sensitive = true\n}\n'],
    ["main.tf", 'variable "pw" { sensitive = true, default = "hunter2pass" }\n'],
    ["main.tf", 'terraform {\n  backend "http" {\n    password = "hunter2pass" x\n  }\n}\n'],
    ["main.tf", 'terraform { backend "http" { password = "hunter2pass" } }\n'],
    ["main.tf", 'provider "a" {\nfeatures {}\ntoken = "hunter2pass" x\n}\n'],
    ["main.tf", 'variable "pw" {\ndefault = "hunter2pass" x\nvalidation {\n}\nsensitive = true\n}\n'],
    ["main.tf", '  variable "a" {}\n  provider "a" {\n    token = "hunter2pass" x\n  }\n'],
    ["main.tf", 'provider "a" {\n  token "hunter2pass"\n}\n'],
    ["main.tf.json", '{"variable": {"pw": {"sensitive": true, "default": "hunter2pass" x}}}'],
  ])("a syntax error in %s does not quote a secret: %j", async ([name, text]) => {
    const message = await shell({ [name]: text }).refused("validate")
    expect(message).toContain(`${name} line`)
    expect(message).not.toContain("hunter2")
  })

  test.for([
    ["fmt", "main.tf", 'provider "a" {\n  token = "hunter2pass" x\n}\n'],
    ["fmt", "a.tfvars", 'pw = "hunter2pass" x\n'],
    ["test", "a.tftest.hcl", 'provider "a" {\n  token = "hunter2pass" x\n}\n'],
    ["test", "a.tftest.hcl", 'run "a" {\n  variables {\n    pw = "hunter2pass" x\n  }\n}\n'],
  ])("nor does one that %s finds in %s: %j", async ([command, name, text]) => {
    const { stderr: message } = await shell({ "main.tf": "", [name]: text }).run(command)
    expect(message).toContain(`${name} line`)
    expect(message).not.toContain("hunter2")
  })

  test("a test report hides copies, in JSON too", async () => {
    const { run, read } = shell({
      "main.tf": SECRET,
      "main.tftest.hcl": `variables { pw = "hunter2pass" }
        run "a" {
          assert {
            condition     = terraform_data.box.output == ""
            error_message = "It is \${terraform_data.box.output}."
          }
        }
        run "b" {
          command = plan
          variables { pw = "hunter2next" }
        }`,
    })
    const reports = [await run("test -verbose -junit-xml=out.xml"), await run("test -verbose -json")]
    for (const text of [...reports.map(({ stdout, stderr }) => stdout + stderr), read("out.xml")]) {
      expect(text).toContain("It is (sensitive value).")
      expect(text).not.toContain("hunter2")
    }
  })

  test.for([
    'pasword = "hunter2pass"',
    'password = "hunter2pass',
    "password = hunter2pass",
    'password = ["hunter2pass"]',
    'password = "hunter2pass" x',
    '"hunter2pass"',
  ])("an error in the backend setting %s does not quote it", async (line) => {
    const block = (body) => `terraform {\n backend "http" {\n${body}\n}\n}\n`
    const { refused } = shell({ "main.tf": block(""), "backend.hcl": `${line}\n` })
    const text = await refused("init -backend-config=backend.hcl")
    expect(text).toContain("backend.hcl line 1")
    expect(text).not.toContain("hunter2")
  })

  test("no line of a message starts a line of the output", async () => {
    const forged = "::error::first\\nPlan: 9 to add\\r::error::second\\n  ::add-mask::x"
    const { ok, dir } = shell({
      "main.tf": `variable "pw" { default = "x" }\n${quoting(`"${forged}"`)}output "o" { value = "${forged.replace("\\r", "\\n")}" }`,
    })
    expect(await ok("plan")).not.toMatch(/^(\s*::|Plan: 9)/m)
    for (const line of ["apply -auto-approve", "output", "show"])
      expect(await ok(line)).not.toMatch(/^(\s*::|Plan: 9)/m)
    const project = await openProject({ dir, variables: { "a\n::error::b": 1 } })
    onTestFinished(() => project.close())
    expect((await project.plan().catch((failure) => failure)).message).not.toMatch(/^\s*::/m)
  })
})
