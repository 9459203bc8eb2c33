// @module-tag long
import { expect, test } from "vitest"
import { serveAws } from "../../state/test/aws.ts"
import { shell } from "./shell.ts"

test("a role that may not list workspaces is told so, and leaves no selected one behind", async () => {
  const aws = await serveAws()
  const { ok, run, refused, write } = shell({
    "main.tf": 'output "a" { value = terraform.workspace }',
    "backend.tf.json": JSON.stringify({ terraform: { backend: { s3: aws.config } } }),
  })
  aws.denied = /^LIST/
  await ok("init")
  expect((await run("workspace list")).stderr).toContain("lacks s3:ListBucket for s3://b/env:/")
  for (const line of ["workspace new two", "apply -auto-approve", "init"]) await ok(line)
  expect(await ok("output -raw a")).toBe("two")
  write({ "backend.tf.json": "{}" })
  expect(await refused("init -migrate-state -force-copy")).toContain('Cannot copy the workspace "two"')
  const env = { TF_WORKSPACE: "default" }
  expect(await ok("init -migrate-state -force-copy", { env })).toContain("Only the default workspace is copied")
})
