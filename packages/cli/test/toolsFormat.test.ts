import { readFileSync } from "node:fs"
import { peers, requires } from "@planwright/tooling"
import fc from "fast-check"
import { expect, test } from "vitest"
import { shell } from "./shell.ts"
import { offlineEnv, tool } from "./toolsSupport.ts"

const SAMPLE = `${readFileSync(new URL("../../../docs/examples/real-providers/main.tf", import.meta.url), "utf8")}
variable untyped { type = "list" }
variable "typed" {
  type = map(object({ port = optional(number, -1), hosts = list }))
}
/* A comment
   of two lines */
locals {
  wrapped = "\${ var.domain }" # trailing
  a_longer_name = ! true ? - 1 : 2 - 1 // and another
  pairs = { for key , value in var.typed : key => value... if value.port >= 0 }
  nested = merge( {
    "quoted key" = [ 1 , 2 ] [ 0 ]
    (var.domain) = var.untyped [ * ] . id
  } , [
    { a : 1 } ,
  ] ... )
  text = <<-EOT
    Hello \${ upper( var.domain ) } %{ if true }yes%{ endif }
  EOT
  called = provider::terraform::encode_expr( 1 )
}
`

/** Each run of spaces, and each line's ends, get other white space. */
const scramble = (text, seed) => {
  const gaps = fc.sample(fc.constantFrom(" ", " ", "   ", "\t", " \t "), { seed, numRuns: text.length })
  return text.replaceAll(/ +|(?<!EOT)$|^/gm, (_, offset) => gaps[offset % gaps.length])
}

test.runIf(requires("tofu", peers.program("tofu")))("fmt writes the same bytes as tofu fmt", async () => {
  const names = Array.from({ length: 12 }, (_, seed) => `${seed % 2 ? "inner/" : ""}sample${seed}.tf`)
  const files = Object.fromEntries(names.map((name, seed) => [name, scramble(SAMPLE, seed)]))
  const [ours, theirs] = [shell(files), shell(files)]
  const listed = await tool("tofu", ["fmt", "-recursive"], { cwd: theirs.dir, env: offlineEnv() })
  expect(listed.trim().split("\n")).toHaveLength(names.length)
  expect(await ours.ok("fmt -recursive")).toBe(listed)
  for (const name of names) expect(ours.read(name)).toBe(theirs.read(name))
})
