import { spawnSync } from "node:child_process"
import { join } from "node:path"
import { expect, test } from "vitest"

test("handlers' types are inferred from their schemas", () => {
  const project = join(import.meta.dirname, "fixtures")
  const { status, stdout } = spawnSync("npx", ["--no", "--", "tsc", "-p", project], { encoding: "utf8" })
  expect([stdout, status]).toEqual(["", 0])
})
