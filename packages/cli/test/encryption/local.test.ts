import { readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { shell } from "../shell.ts"
import { APPLY, CLEAR, encryption, filesIn, leaks, MAIN, MARKER, passphrase, target } from "./support.ts"

const ONE = encryption(passphrase("one"), target("state", "one"))
const MOVED = 'terraform {\n  backend "local" { path = "moved.tfstate" }\n}\n'

const applied = async (files = ONE) => {
  const folder = shell({ ...MAIN, ...files })
  await folder.ok(APPLY)
  return folder
}

test("states, backups and plans are encrypted, and every command reads them", async () => {
  const { ok, dir, write } = await applied()
  await ok("plan -replace=terraform_data.a -out=saved")
  expect(JSON.parse(filesIn(dir).get("saved"))).toHaveProperty("encrypted_data")
  expect(await ok("show saved")).toContain(MARKER)
  await ok("apply saved")
  await ok("state mv -state-out=other.tfstate terraform_data.a terraform_data.b")
  expect(await ok("show other.tfstate")).toContain(MARKER)
  await ok("workspace new -state=other.tfstate second")
  const pulled = await ok("state pull")
  expect(leaks(dir)).toEqual([])
  expect(JSON.parse(filesIn(dir).get("terraform.tfstate.d/second/terraform.tfstate"))).toMatchObject({
    serial: JSON.parse(pulled).serial,
    lineage: JSON.parse(pulled).lineage,
    encryption_version: "v0",
  })
  write({ pulled })
  await ok("state push pulled")
  expect(leaks(dir)).toEqual(["pulled"])
})

test("a wrong key, no key or a changed byte is an error that changes nothing", async () => {
  const { refused, ok, dir, write } = await applied()
  await ok("plan -out=saved")
  const stored = filesIn(dir)
  const expectRefused = async (cause) => {
    const before = filesIn(dir)
    for (const line of [APPLY, "apply saved", "state rm terraform_data.a"]) expect(await refused(line)).toMatch(cause)
    expect(filesIn(dir)).toEqual(before)
  }
  write(encryption(passphrase("one", "another long passphrase"), target("state", "one")))
  await expectRefused(/The key is wrong/)
  write(encryption(passphrase("renamed", "the passphrase of one"), target("state", "renamed")))
  await expectRefused(/Its key is from "key_provider.pbkdf2.one"/)
  write({ "encryption.tf": "" })
  await expectRefused(/is encrypted\. Nothing was changed\. Give its key/)
  const changed = (name) =>
    stored.get(name).replace(/(?<="encrypted_data":".{40})./, (old) => (old === "A" ? "B" : "A"))
  write({ ...ONE, saved: changed("saved"), "terraform.tfstate": changed("terraform.tfstate") })
  await expectRefused(/the content has been changed/)
})

test("an apply with nothing to do moves the state into encryption, to a new key, and out again", async () => {
  const { ok, refused, dir, write } = await applied({})
  write(ONE)
  expect(await refused(APPLY)).toMatch(/is not encrypted.*add a fallback/)
  write(encryption(passphrase("one"), CLEAR, target("state", "one", "clear")))
  await ok(APPLY)
  expect(leaks(dir)).toEqual([])
  expect([...filesIn(dir).keys()]).toContain("terraform.tfstate.backup")
  write(encryption(passphrase("one"), passphrase("two"), target("state", "two", "one")))
  await ok(APPLY)
  write(encryption(passphrase("two"), target("state", "two")))
  expect(await ok("output -raw copy")).toBe(MARKER)
  write(encryption(passphrase("two"), CLEAR, target("state", "clear", "two")))
  await ok(APPLY)
  write({ "encryption.tf": "" })
  expect(await ok("output -raw copy")).toBe(MARKER)
})

test("a move into encryption takes the older backups of that state along, and no others", async () => {
  const { ok, dir, read, write } = await applied({})
  await ok("taint terraform_data.a")
  await ok("state mv terraform_data.a terraform_data.b")
  await ok("state mv terraform_data.b terraform_data.a")
  const state = read("terraform.tfstate")
  write({ "errored.tfstate": state, "other.backup": state.replace(JSON.parse(state).lineage, "another") })
  const dated = leaks(dir).filter((name) => /\.\d+\.backup$/.test(name))
  expect(dated.length).toBeGreaterThan(1)
  write(encryption(passphrase("one"), CLEAR, target("state", "one", "clear")))
  await ok("plan")
  expect(leaks(dir)).toEqual(expect.arrayContaining(dated))
  await ok(APPLY)
  expect(leaks(dir)).toEqual(["other.backup"])
  write(ONE)
  expect(await ok(`show ${dated[0]}`)).toContain(MARKER)
})

test("only a file that opens as a state is a copy, however its JSON is laid out", async () => {
  const { run, dir, read, write } = await applied({})
  const compact = JSON.stringify(JSON.parse(read("terraform.tfstate")))
  const others = { "project.backup": `terraform.tfstate\0\0${compact}`, "nested.backup": `{"state":${compact}}` }
  write({ ...others, "terraform.tfstate": compact, "errored.tfstate": compact, "large.backup": "" })
  truncateSync(join(dir, "large.backup"), 2 ** 32)
  write(encryption(passphrase("one"), CLEAR, target("state", "one", "clear")))
  const { stdout, stderr } = await run(APPLY)
  rmSync(join(dir, "large.backup"))
  expect(stdout + stderr).not.toMatch(/(large|project|nested)\.backup/)
  for (const [name, text] of Object.entries(others)) expect(read(name)).toBe(text)
  expect(leaks(dir).toSorted()).toEqual(["nested.backup", "project.backup"])
})

test("copies follow the state to a new key and out of encryption, and the apply says so", async () => {
  const { ok, run, read, write } = await applied()
  write({ "errored.tfstate": read("terraform.tfstate") })
  const copies = ["errored.tfstate", "terraform.tfstate.backup"]
  write(encryption(passphrase("one"), passphrase("two"), target("state", "two", "one")))
  const { stdout, stderr } = await run(APPLY)
  expect(stdout + stderr).toMatch(/copies of the state were rewritten[^]*errored\.tfstate/)
  write(encryption(passphrase("two"), target("state", "two")))
  for (const name of copies) expect(await ok(`show ${name}`)).toContain(MARKER)
  write(encryption(passphrase("two"), CLEAR, target("state", "clear", "two")))
  await ok(APPLY)
  for (const name of copies) expect(read(name)).toContain(MARKER)
})

test("the backups of a state that shares the lineage, or that is only copied, keep their key", async () => {
  const { ok, read, write } = await applied()
  const sealed = read("terraform.tfstate")
  const theirs = ["split.tfstate", "split.tfstate.backup", "split.tfstate.17.backup"]
  write({ ...Object.fromEntries(theirs.map((name) => [name, sealed])), "terraform.tfstate.3.backup": sealed })
  write(encryption(passphrase("one"), CLEAR, target("state", "clear", "one")))
  await ok(`${APPLY} -state-out=export.tfstate`)
  expect(read("terraform.tfstate.3.backup")).toBe(sealed)
  await ok(APPLY)
  expect(read("terraform.tfstate.3.backup")).toContain(MARKER)
  expect(theirs.map((name) => read(name))).toEqual([sealed, sealed, sealed])
})

const PLACES = [APPLY, `${APPLY} -state=moved.tfstate`]
test.for(PLACES)("%s encrypts the backups that a migration left, or that are named after no state", async (line) => {
  const { ok, dir, read, write } = await applied({})
  write({ "prod.backup": read("terraform.tfstate"), "prod/notes.txt": "", "backend.tf": MOVED })
  await ok("init -migrate-state -force-copy")
  expect(leaks(dir)).toEqual(expect.arrayContaining(["prod.backup", "terraform.tfstate.backup"]))
  write(encryption(passphrase("one"), CLEAR, target("state", "one", "clear")))
  await ok(line)
  expect(leaks(dir)).toEqual([])
})

test("the backup that the migration of an encrypted state left follows two changes of key", async () => {
  const { ok, write } = await applied()
  write({ "backend.tf": MOVED })
  await ok("init -migrate-state -force-copy")
  write(encryption(passphrase("one"), passphrase("two"), target("state", "two", "one")))
  await ok(APPLY)
  write(encryption(passphrase("two"), passphrase("three"), target("state", "three", "two")))
  await ok(APPLY)
  write(encryption(passphrase("three"), target("state", "three")))
  expect(await ok("show terraform.tfstate.backup")).toContain(MARKER)
})

test.for([
  ["objects", { "outputs.tf": 'output "policy" { value = { resources = [] } }' }],
  ["only outputs", { "main.tf": 'output "region" { value = "north" }' }],
])("a state that a backend left behind with %s does not count as emptied", async ([, files]) => {
  const { ok, read, write } = await applied(files)
  const plain = read("terraform.tfstate")
  write({ "backend.tf": MOVED })
  await ok("init -force-copy")
  write({ "terraform.tfstate": plain, "terraform.tfstate.backup": plain })
  write(encryption(passphrase("one"), CLEAR, target("state", "one", "clear")))
  await ok(APPLY)
  expect([read("terraform.tfstate"), read("terraform.tfstate.backup")]).toEqual([plain, plain])
})

test("the backup beside a file that another engine's migration emptied is encrypted", async () => {
  const { ok, dir, read, write } = await applied({})
  const plain = read("terraform.tfstate")
  write({ "moved.tfstate": plain, "terraform.tfstate": "", "terraform.tfstate.backup": plain, "backend.tf": MOVED })
  await ok("init")
  write(encryption(passphrase("one"), CLEAR, target("state", "one", "clear")))
  await ok(APPLY)
  expect(leaks(dir)).toEqual([])
})

test.for([
  ["in another workspace", "terraform.tfstate.d/prod/terraform.tfstate", APPLY, { TF_WORKSPACE: "prod" }],
  ["under -state", "split.tfstate", `${APPLY} -state=split.tfstate`, {}],
])("an empty state and its backups keep their key when a copy %s gets a new one", async ([, copy, line, env]) => {
  const { ok, read, write } = await applied()
  write({ [copy]: read("terraform.tfstate") })
  await ok("destroy -auto-approve")
  write({ "failed.tfstate": "", "failed.tfstate.backup": read(copy) })
  const theirs = () =>
    ["terraform.tfstate", "terraform.tfstate.backup", "failed.tfstate.backup"].map((name) => read(name))
  const before = theirs()
  write(encryption(passphrase("one"), passphrase("two"), target("state", "two", "one")))
  await ok(line, { env })
  expect(read(copy)).toContain("pbkdf2.two")
  expect(theirs()).toEqual(before)
})

test("an empty state that is reached through a link is not its own copy", async () => {
  const { ok, run, dir, write } = await applied()
  await ok("destroy -auto-approve")
  symlinkSync("terraform.tfstate", join(dir, "moved.tfstate"))
  write({ "backend.tf": MOVED })
  await ok("init -reconfigure")
  write(encryption(passphrase("one"), passphrase("two"), target("state", "two", "one")))
  const { stdout, stderr } = await run(APPLY)
  expect(stdout + stderr).toMatch(/terraform\.tfstate\.backup$/m)
  expect(stdout + stderr).not.toMatch(/terraform\.tfstate$/m)
})

test("a local state that holds objects keeps its key when a copy of it gets a new one", async () => {
  const { ok, read, write } = await applied()
  const sealed = read("terraform.tfstate")
  write({ "split.tfstate": sealed, ...encryption(passphrase("one"), passphrase("two"), target("state", "two", "one")) })
  await ok(`${APPLY} -state=split.tfstate`)
  expect(read("split.tfstate")).toContain("pbkdf2.two")
  expect(read("terraform.tfstate")).toBe(sealed)
})

test("a copy with sorted keys follows the state through two changes of key", async () => {
  const { ok, read, write } = await applied({})
  const fields = Object.entries(JSON.parse(read("terraform.tfstate"))).toSorted(([a], [b]) => a.localeCompare(b))
  write({ "sorted.backup": JSON.stringify(Object.fromEntries(fields)) })
  write(encryption(passphrase("one"), CLEAR, target("state", "one", "clear")))
  await ok(APPLY)
  write(encryption(passphrase("one"), passphrase("two"), target("state", "two", "one")))
  await ok(APPLY)
  write(encryption(passphrase("two"), target("state", "two")))
  expect(read("sorted.backup")).not.toContain(MARKER)
  expect(await ok("show sorted.backup")).toContain(MARKER)
})

test("a plan in clear is not applied where plans are to be encrypted", async () => {
  const { ok, refused, write } = shell(MAIN)
  await ok("plan -out=saved")
  const env = { TF_ENCRYPTION: passphrase("one") + target("plan", "one") }
  expect(await refused("apply saved", { env })).toMatch(/The plan is not encrypted/)
  write(ONE)
  expect(await refused("apply saved")).toMatch(/The plan is not encrypted/)
})

test("TF_ENCRYPTION is laid over the block, and cannot undo what that enforces", async () => {
  const { ok, refused, dir } = shell({ ...MAIN, ...encryption("state { enforced = true }") })
  expect(await refused(APPLY)).toMatch(/is enforced, but it has no method/)
  const undone = `${CLEAR}\nstate {\nenforced = false\nmethod = method.unencrypted.clear\n}`
  expect(await refused(APPLY, { env: { TF_ENCRYPTION: undone } })).toMatch(/is enforced, but it has method.unencrypted/)
  const json = {
    key_provider: { pbkdf2: { one: { passphrase: "the passphrase of one", iterations: 200_000 } } },
    method: { aes_gcm: { one: { keys: "${key_provider.pbkdf2.one}" } } },
    state: { method: "method.aes_gcm.one" },
  }
  await ok(APPLY, { env: { TF_ENCRYPTION: JSON.stringify(json) } })
  expect(await ok("output -raw copy", { env: { TF_ENCRYPTION: passphrase("one") + target("state", "one") } })).toBe(
    MARKER,
  )
  expect(leaks(dir)).toEqual([])
})

test("a passphrase can be an ephemeral variable", async () => {
  const block = encryption(passphrase("one").replace('"the passphrase of one"', "var.secret"), target("state", "one"))
  const { ok, refused } = shell({ ...MAIN, ...block, "variables.tf": 'variable "secret" { ephemeral = true }' })
  const env = { TF_VAR_secret: "the passphrase of one" }
  await ok("plan -out=saved", { env })
  await ok("apply saved", { env })
  expect(await ok("state list", { env })).toBe("terraform_data.a\n")
  expect(await refused("state list")).toContain("secret")
  await ok("validate")
})

test("remote states are read with their own methods", async () => {
  const [first, second] = [await applied(), await applied(encryption(passphrase("two"), target("state", "two")))]
  const read = (name, { dir }) => `
    data "terraform_remote_state" "${name}" {
      backend = "local"
      config  = { path = "${dir}/terraform.tfstate" }
    }
    output "${name}" { value = data.terraform_remote_state.${name}.outputs.copy }`
  const { ok, refused, write } = shell({
    "main.tf": `${read("usual", first)}\nmodule "m" { source = "./m" }`,
    "m/main.tf": read("named", second),
  })
  await ok("init")
  expect(await refused("plan")).toContain("is encrypted")
  const aliased = passphrase("mine", "the passphrase of two", 'encrypted_metadata_alias = "key_provider.pbkdf2.two"')
  const sources = target("default", "one") + target('remote_state_data_source "m.named"', "mine")
  write(encryption(passphrase("one"), aliased, `\nremote_state_data_sources {${sources}\n}`))
  expect(await ok("plan")).toContain(MARKER)
})

describe("a mistake is named, and no passphrase is shown", () => {
  const SECRET = "correct-horse-battery"
  const provider = (rest = "", type = "pbkdf2") => `key_provider "${type}" "k" { passphrase = "${SECRET}"${rest} }`
  const USE = `\nmethod "aes_gcm" "m" { keys = key_provider.pbkdf2.k }${target("state", "m")}`
  test.for([
    [`${provider()}\n${provider()}${USE}`, "only one key_provider.pbkdf2.k"],
    [provider(" oops") + USE, /Error/],
    [provider().replace("passphrase", "pasphrase") + USE, /argument/],
    [provider().replace(SECRET, "short") + USE, "at least 16"],
    [provider("", "vault") + USE.replace("pbkdf2", "vault"), 'key provider "vault" is not supported'],
    [provider() + USE.replace("pbkdf2.k", "pbkdf2.x"), "is not declared. Did you mean"],
    [`key_provider "pbkdf2" "k" { chain = key_provider.pbkdf2.k }${USE}`, "chained to itself"],
    [
      `${provider().replace('"k"', '"source"')}\nkey_provider "pbkdf2" "k" { passphrase = key_provider.pbkdf2.source }${USE}`,
      'named only in "keys" and "chain"',
    ],
    [
      `${provider().replace('"k"', '"source"')}
      key_provider "pbkdf2" "k" {
        chain                    = key_provider.pbkdf2.source
        encrypted_metadata_alias = "key_provider.pbkdf2.source"
      }${USE}`,
      "must differ from that of key_provider.pbkdf2.source",
    ],
    [`method "external" "m" {}\nstate { method = method.external.m }`, 'method "external" is not supported'],
    [passphrase("m", SECRET, "key_length = 20") + target("state", "m"), "16, 24 or 32 bytes"],
    [
      `key_provider "external" "k" { command = ["false", "${SECRET}"] }${USE.replace("pbkdf2", "external")}`,
      "failed (1)",
    ],
  ])("%#", async ([text, cause]) => {
    const [inFile, inVariable] = [shell({ ...MAIN, ...encryption(text) }), shell(MAIN)]
    for (const message of [
      await inFile.refused(APPLY),
      await inVariable.refused(APPLY, { env: { TF_ENCRYPTION: text } }),
    ]) {
      expect(message).toMatch(cause)
      expect(message).not.toContain(SECRET)
    }
    expect([...leaks(inFile.dir), ...leaks(inVariable.dir)]).toEqual([])
  })
})

describe("what was stored with version 1", () => {
  const fixture = (name) => readFileSync(join(import.meta.dirname, "../fixtures/encrypted-1", name), "utf8")

  test("opens: a state", async () => {
    const { ok } = shell({ ...MAIN, ...ONE, "terraform.tfstate": fixture("state") })
    expect(await ok("output -raw copy")).toBe(MARKER)
  })

  test("opens: a journal, whose torn end is dropped and whose damage is an error", async () => {
    const { ok, refused, dir, write } = shell({ ...MAIN, ...ONE })
    const [path, journal] = [join(dir, ".terraform.tfstate.journal"), fixture("journal")]
    writeFileSync(path, journal + journal.slice(0, 90))
    expect(await ok("state show terraform_data.a")).toContain(MARKER)
    writeFileSync(path, journal.replace("\n{", "\n?") + journal)
    expect(await refused("state list")).toContain("is damaged at line 2")
    writeFileSync(path, journal)
    write({ "encryption.tf": "" })
    expect(await refused(APPLY)).toMatch(/journal .* is encrypted/)
  })
})
