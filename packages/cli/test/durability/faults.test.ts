import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { join } from "node:path"
import { builtCommand, scratchFolder, startHttpState } from "@planwright/tooling"
import { expect, onTestFinished, test } from "vitest"
import { APPLY, backendFile, site, things, until } from "./site.ts"

const STATE = "terraform.tfstate"
const JOURNAL = ".terraform.tfstate.journal"
const modeOf = (path) => fs.statSync(path).mode & 0o777

/** Does what the error advises, and checks that nothing was lost or made twice. */
const expectRescue = async (folder, output, count) => {
  const [, command, copy] = /run: planwright (state push (\S+))/.exec(output) ?? expect.fail(output)
  expect(folder.remote.names.length).toBeLessThan(count)
  expect(modeOf(copy)).toBe(0o600)
  expect(await folder.run(command)).toMatchObject({ status: 0 })
  expect(await folder.stored()).toEqual(folder.remote.objects)
  expect(await folder.interrupted()).toEqual([])
  await folder.ok(APPLY)
  expect([folder.remote.names.length, await folder.stored()]).toEqual([count, folder.remote.objects])
}

test("a full disk stops the work, and the advice recovers it", async ({ skip }) => {
  const disk = scratchFolder()
  const mount = (options) => spawnSync("mount", ["-t", "tmpfs", "-o", options, "tmpfs", disk]).status
  skip(mount("size=64k") !== 0, "Only root can mount a small disk. The next test fills a file instead.")
  onTestFinished(() => void spawnSync("umount", ["-l", disk]))
  const folder = site({ ...backendFile("local", { path: join(disk, STATE) }), "main.tf": things(40, "x".repeat(3000)) })
  await folder.ok("init")
  const output = await folder.refused(APPLY)
  expect(output).toMatch(/Failed to write the state journal.*no space left/i)
  expect(mount("remount,size=4m")).toBe(0)
  await expectRescue(folder, output, 40)
})

test("where no file can grow, not even errored.tfstate, every object is still in the state or named", async () => {
  const folder = site({ "main.tf": things(40, "x".repeat(3000)) })
  const program = ["sh", "-c", 'ulimit -f 64 && exec "$@"', "sh", process.execPath, builtCommand()]
  const { ended } = await folder.start(`${APPLY} -parallelism=3`, { program, env: { TMPDIR: scratchFolder() } })
  const { status, output } = await ended
  expect([status, output]).toEqual([1, expect.stringContaining("Failed to save state")])
  const known = Array.from((await folder.stored()).values(), ({ name }) => name)
  const unknown = folder.remote.names.filter((name) => !known.includes(name))
  expect(known.length).toBeGreaterThan(0)
  expect(unknown.length).toBeLessThanOrEqual(3)
  expect(await folder.interrupted()).toEqual(expect.arrayContaining(unknown.map((name) => `create ${name}`)))
})

test("an unreachable backend stops the work, and the advice recovers it", async () => {
  const server = await startHttpState()
  onTestFinished(() => server.stop())
  const backend = backendFile("http", { ...server.backendArguments("/state"), retry_max: 0 })
  const folder = site({ ...backend, "main.tf": things(4) })
  await folder.ok("init")
  let calls = 0
  const { held, release } = folder.remote.gate("before", () => ++calls === 2)
  const applying = folder.refused(`${APPLY} -parallelism=1`)
  await until(() => held).toHaveLength(1)
  let refusals = 0
  server.fault = () => (refusals++, 503)
  await until(() => refusals).toBeGreaterThan(0)
  await new Promise((resolve) => setTimeout(resolve, 100))
  release()
  const output = await applying
  expect(output).toContain(join(folder.dir, "errored.tfstate"))
  server.fault = undefined
  expect(await folder.stored()).toEqual(folder.remote.objects)
  await expectRescue(folder, output, 4)
  expect([server.locks.size, fs.existsSync(join(folder.dir, STATE))]).toEqual([0, false])
})

test.for([
  ["cut short", '{"version": 4, "serial": 3, "lineage": "l", "resources": [{"mode": "man', /corrupt/i],
  ["newer", '{"version": 5, "serial": 3, "lineage": "l"}', /version 5/],
  ["encrypted", '{"serial": 3, "lineage": "l", "encrypted_data": "AA==", "encryption_version": "v0"}', /encrypted/i],
])("a state that is %s is refused untouched", async ([, text, complaint]) => {
  const folder = site({ "main.tf": things(1), [STATE]: text, pushed: '{"version": 4, "serial": 9, "lineage": "l"}' })
  const before = fs.readdirSync(folder.dir)
  for (const line of ["plan", APPLY, "destroy -auto-approve", "state rm fake_thing.it", "state push pushed"]) {
    expect(await folder.refused(line)).toMatch(complaint)
  }
  expect([folder.read(STATE), fs.readdirSync(folder.dir), folder.remote.log]).toEqual([text, before, []])
})

test("files that can hold secrets are private, also those that were not", async () => {
  const folder = site({ "main.tf": things(1) })
  await folder.ok(APPLY)
  folder.write({ "main.tf": things(2), saved: "", [`${STATE}.backup`]: "" })
  const names = [STATE, `${STATE}.backup`, "saved"]
  for (const name of names) fs.chmodSync(join(folder.dir, name), 0o644)
  await folder.ok("plan -out=saved")
  let journalMode
  folder.remote.hook = () => void (journalMode = modeOf(join(folder.dir, JOURNAL)))
  await folder.ok("apply saved")
  expect([journalMode, ...names.map((name) => modeOf(join(folder.dir, name)))]).toEqual([0o600, 0o600, 0o600, 0o600])
})

test("unknown fields survive a refresh, an update, a saved plan and a kill", async () => {
  const folder = site({ "main.tf": things(2) })
  await folder.ok(APPLY)
  const marked = { later: { n: [1] }, resources: [{ later: "resource", instances: [{ later: 0 }, { later: 1 }] }] }
  const state = JSON.parse(folder.read(STATE))
  state.later = marked.later
  state.resources[0].later = "resource"
  for (const [index, instance] of state.resources[0].instances.entries()) instance.later = index
  folder.write({ [STATE]: JSON.stringify(state), "main.tf": things(2, "new") })
  folder.remote.objects.values().next().value.value = "drifted"
  await folder.ok("plan -out=saved")
  await folder.ok("apply saved")
  expect(JSON.parse(folder.read(STATE))).toMatchObject(marked)

  folder.write({ "main.tf": things(2, "newer") })
  let calls = 0
  const { held, release } = folder.remote.gate("before", () => ++calls === 2)
  const { child, ended } = await folder.start(`${APPLY} -parallelism=1`)
  await until(() => held).toHaveLength(1)
  child.kill("SIGKILL")
  await ended
  release()
  await folder.ok(APPLY)
  expect(JSON.parse(folder.read(STATE))).toMatchObject(marked)
})
