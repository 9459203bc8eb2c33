import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import { scratchFolder } from "@planwright/tooling"
import { describe, expect, test } from "vitest"
import { zipOf } from "../../install/test/support/archives.ts"
import { gitRepository } from "../../install/test/support/project.ts"
import { OTHER_PLATFORM, PLATFORM, serveRegistry } from "../../install/test/support/registry.ts"
import { canServe, certificate, serveProxy } from "../../install/test/support/server.ts"
import { shell } from "./shell.ts"

const LOCK = ".terraform.lock.hcl"

const requiring = (source) => `terraform {\n required_providers {\n it = { source = "${source}" }\n }\n}\n`

/** A folder that needs one provider of a registry on loopback. Every other host goes to a proxy that refuses it. */
const site = async (files = (registry) => ({ "main.tf": requiring(registry.source("widget")) })) => {
  const registry = await serveRegistry()
  await registry.addProvider("widget", "1.0.0")
  const HOME = scratchFolder({ "ca.pem": certificate() })
  const env = { HOME, SSL_CERT_FILE: join(HOME, "ca.pem"), HTTPS_PROXY: (await serveProxy()).host }
  const folder = shell(files(registry))
  return {
    ...folder,
    registry,
    ok: (line) => folder.ok(line, { env }),
    refused: (line) => folder.refused(line, { env }),
    locked: () =>
      Array.from(folder.read(LOCK).matchAll(/acme\/(\w+)" {\s+version += "(.+)"/g), (m) => `${m[1]} ${m[2]}`),
  }
}

describe.runIf(canServe)("with a registry", () => {
  test("init keeps the locked version until -upgrade, and -lockfile=readonly never writes", async () => {
    const { ok, refused, registry, locked, dir } = await site()
    expect(await refused("init -lockfile=readonly")).toContain("read-only")
    expect(existsSync(join(dir, LOCK))).toBe(false)
    await ok("init")
    await registry.addProvider("widget", "1.1.0")
    expect(await ok("init -lockfile=readonly")).toContain("Reusing previous version")
    expect(locked()).toEqual(["widget 1.0.0"])
    await ok("init -upgrade")
    expect(locked()).toEqual(["widget 1.1.0"])
  })

  test("init -json prints only messages, also when it fails", async () => {
    const { ok, run, write } = await site()
    const messages = (text) =>
      text
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line))
    const printed = messages(await ok("init -json"))
    expect(printed[0].type).toBe("version")
    expect(printed.at(-1)).toMatchObject({ type: "init_output", message_code: "output_init_success_message" })
    write({ "main.tf": "module {" })
    const { status, stdout, stderr } = await run("init -json")
    expect([status, stderr, messages(stdout).at(-1).type]).toEqual([1, "", "diagnostic"])
  })

  test("providers lock adds platforms and the providers of tests, and installs nothing", async () => {
    const { ok, refused, registry, read, locked, dir } = await site((registry) => ({
      "main.tf": requiring(registry.source("widget")),
      "checks/a.tftest.hcl": 'run "a" {\n module { source = "./helper" }\n}',
      "helper/main.tf": requiring(registry.source("gadget")),
    }))
    await registry.addProvider("gadget", "2.0.0")
    await ok(`providers lock -enable-plugin-cache -platform=${PLATFORM} -platform=${OTHER_PLATFORM}`)
    expect(read(LOCK).match(/"h1:/g)).toHaveLength(2)
    expect(await ok("providers lock")).toContain("needed no change")
    await ok("providers lock -test-directory=checks")
    expect(locked()).toEqual(["gadget 2.0.0", "widget 1.0.0"])
    expect(await ok("providers -test-directory=checks")).toMatch(/required by tests:\s+provider\[.*gadget]/)
    expect(existsSync(join(dir, ".terraform/providers"))).toBe(false)
    expect(await refused("providers lock acme/absent")).toContain("does not use")
    expect(await refused("providers lock -platform=plan9_mips")).toContain("plan9_mips")
  })

  test("providers mirror fills a folder for -plugin-dir and -fs-mirror", async () => {
    const { ok, refused, registry, locked, dir } = await site()
    await ok("providers lock")
    await registry.addProvider("widget", "1.1.0")
    const held = (name) =>
      readdirSync(join(dir, name, registry.source("widget"))).filter((file) => file.endsWith(".json"))
    await ok("providers mirror locked")
    await ok("providers mirror -lock-file=false newest")
    expect([held("locked"), held("newest")]).toEqual([
      ["1.0.0.json", "index.json"],
      ["1.1.0.json", "index.json"],
    ])

    registry.requests.length = 0
    await ok("providers lock -fs-mirror=locked")
    expect(await refused("init -plugin-dir=newest")).toContain("1.0.0")
    await ok("init -plugin-dir=newest -plugin-dir=locked")
    await ok("init -upgrade -plugin-dir=newest")
    expect([locked(), registry.requests]).toEqual([["widget 1.1.0"], []])
  })

  const release = (registry, version) => {
    registry.routes.set(`/${version}.zip`, zipOf({ "main.tf": `output "v" { value = "${version}" }` }))
    registry.addModule("net", version, `/${version}.zip`)
  }

  test("get installs modules, and newer ones with -update", async () => {
    const { ok, refused, registry, read } = await site(({ host }) => ({
      "main.tf": `module "net" { source = "${host}/acme/net/any" }`,
    }))
    release(registry, "1.0.0")
    expect(await refused("validate")).toContain("not installed")
    await ok("get")
    await ok("validate")
    release(registry, "1.1.0")
    await ok("get")
    expect(read(".terraform/modules/net/main.tf")).toContain("1.0.0")
    await ok("get -update")
    expect(read(".terraform/modules/net/main.tf")).toContain("1.1.0")
  })

  test("init -from-module takes a registry's newest version", async () => {
    const { ok, registry } = await site(() => ({}))
    for (const version of ["1.0.0", "1.1.0"]) release(registry, version)
    await ok(`init -from-module=${registry.host}/acme/net/any`)
    expect(await ok("apply -auto-approve")).toContain('v = "1.1.0"')
  })
})

test("init -from-module copies a folder without its hidden files, and only into an empty one", async () => {
  const { ok, refused, dir } = shell({
    "from/main.tf": 'module "inner" { source = "./inner" }',
    "from/inner/main.tf": "",
    "from/.hidden": "",
    "to/.terraform/environment": "default",
  })
  expect(await refused("-chdir=to init -from-module=../absent")).toContain("There is no folder")
  await ok("-chdir=to init -from-module=../from")
  expect(readdirSync(join(dir, "to"))).toEqual([".terraform", "inner", "main.tf"])
  expect(readdirSync(join(dir, "from"))).toEqual([".hidden", "inner", "main.tf"])
  expect(await refused("-chdir=to init -from-module=../from")).toContain("is not empty")
})

test("init -from-module takes a folder of a repository", async () => {
  const { ok, read } = shell()
  await ok(`init -from-module=git::${gitRepository().url}//sub?ref=v1`)
  expect(read("main.tf")).toBe("# sub")
})
