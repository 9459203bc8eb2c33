import { fileURLToPath } from "node:url"
import { fixtures } from "planwright/testing"
import { test as base, expect } from "vitest"
import { lifecycle } from "./lifecycle.ts"

const test = base.extend(fixtures)

const options = {
  dir: fileURLToPath(new URL("module", import.meta.url)),
  recording: { file: new URL("aws.recording.json", import.meta.url) },
  // The recording holds no secret, so any will do.
  variables: { api_token: "not-the-recorded-token" },
  // Neither install a plugin, nor look for one.
  init: false,
  env: {},
}

test("replays what the real provider did", async ({ open }) => {
  await lifecycle(await open(options))
})

test("a call that was not recorded says how it differs", async ({ open }) => {
  const project = await open({ ...options, variables: { ...options.variables, log_days: 7 } })
  await expect(project.plan()).toRaise("config.retention_in_days: recorded 14, now 7")
})
