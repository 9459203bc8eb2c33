import { scratchFolder } from "@planwright/tooling"
import { expect, test } from "vitest"
import { registerTestFiles } from "../src/index.ts"

const checking = (wanted) =>
  `run "a" {\nassert {\ncondition = var.name == "${wanted}"\nerror_message = "It is \${var.name}."\n}\n}\n`

test("each test file becomes a test, which fails with its diagnostics", async (context) => {
  const dir = scratchFolder({
    "main.tf": 'variable "name" {}',
    "good.tftest.hcl": checking("given"),
    "tests/bad.tftest.hcl": checking("other"),
  })
  const bodies = new Map()
  registerTestFiles((name, body) => void bodies.set(name, body), { dir, variables: { name: "given" } })
  expect([...bodies.keys()]).toEqual(["good.tftest.hcl", "tests/bad.tftest.hcl"])
  await bodies.get("good.tftest.hcl")(context)
  await expect(bodies.get("tests/bad.tftest.hcl")(context)).rejects.toThrow(/run "a"\.\.\. fail[^]*It is given\./)
  expect(() => registerTestFiles(test, { dir, filter: ["absent.tftest.hcl"] })).toThrow("Unknown test file")
})
