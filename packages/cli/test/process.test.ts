import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { copyFileSync, readdirSync, readFileSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { builtCommand, scratchFolder } from "@planwright/tooling"
import { expect, test } from "vitest"

const applying = (dir) => spawn(process.execPath, [builtCommand(), "apply", "-auto-approve", "-no-color"], { cwd: dir })
const stored = (dir) => JSON.parse(readFileSync(join(dir, "terraform.tfstate"), "utf8")).resources

test("a closed pipe does not stop an apply", async () => {
  const dir = scratchFolder({ "main.tf": 'resource "terraform_data" "a" { count = 500 }' })
  const child = applying(dir)
  child.stdout.destroy()
  expect(await once(child, "exit")).toEqual([0, null])
  expect(stored(dir)[0].instances).toHaveLength(500)
})

test("progress is live through a pipe, and SIGTERM saves what was done", async () => {
  const dir = scratchFolder({
    "main.tf": `resource "terraform_data" "a" {
      provisioner "local-exec" { command = "echo waiting; exec sleep 60" }
    }
    resource "terraform_data" "b" { input = terraform_data.a.id }`,
  })
  const child = applying(dir)
  let printed = ""
  await new Promise((resolve) =>
    child.stdout.on("data", (chunk) => (printed += chunk).includes("(local-exec): waiting") && resolve()),
  )
  child.kill("SIGTERM")
  expect(await once(child, "exit")).toEqual([1, null])
  expect(stored(dir).map(({ name }) => name)).toEqual(["a"])
  expect(readdirSync(dir).filter((name) => /lock|journal/.test(name))).toEqual([])
})

test("the first run leaves a code cache, and the command runs also where a V8 flag makes that unusable", () => {
  for (const flags of [[], ["--no-opt"]]) {
    expect(execFileSync(process.execPath, [...flags, builtCommand(), "version"]).toString()).toMatch(/planwright/i)
  }
  expect(readdirSync(dirname(builtCommand())).filter((name) => name.endsWith(".cache"))).toHaveLength(1)
})

test("a plain plan, apply and destroy need none of the rare modules, and other commands load theirs", () => {
  const built = dirname(builtCommand())
  const dir = scratchFolder({ "main.tf": 'resource "terraform_data" "a" {}', "dist/rare.txt": "" })
  for (const name of ["planwright.js", "bundle.js"]) copyFileSync(join(built, name), join(dir, "dist", name))
  symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(dir, "node_modules"))
  const run = (script, line) =>
    execFileSync(process.execPath, [script, ...line.split(" ")], { cwd: dir, stdio: "pipe" })
  for (const line of ["plan -out=saved", "apply saved", "plan"]) run("dist/planwright.js", line)
  expect(run("dist/planwright.js", "destroy -auto-approve").toString()).toContain("1 destroyed")
  expect(() => run("dist/planwright.js", "show -json saved")).toThrow("internal error")
  expect(JSON.parse(run(builtCommand(), "show -json saved")).resource_changes).toHaveLength(1)
})
