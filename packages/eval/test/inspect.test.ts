import { parseExpression } from "@planwright/hcl"
import { fromPlain, toPlain } from "@planwright/model"
import { SENSITIVE } from "@planwright/values"
import * as Effect from "effect/Effect"
import { describe, expect, test } from "vitest"
import { openConsole, PlanInspection } from "../src/index.ts"
import { call, output, resource, withConfig, withModule } from "./fakeGlue.ts"

const programOf = (sources) => withConfig(sources, {}, ({ program }) => Effect.succeed(program))
const keysOf = ({ order }) => order.map(({ key }) => key).sort()

describe("a program", () => {
  const imports = ['"x"', '"y"'].map((key) => `import {;for_each = [${key}];to = t_a.a[each.value];id = "i";};`)
  const root = `variable "v" { default = 1 };${resource("a", "for_each = {}")}${call("m")}${output("module.m")}${imports.join("")}`

  test("gives each node a key of its own, which other declarations do not change", async () => {
    const keys = keysOf(await programOf(withModule(root, output("1"))))
    expect(keys).toEqual([
      "call module.m",
      "completion module.m",
      "expansion t_a.a",
      "import import to t_a.a[each.value]",
      "import import to t_a.a[each.value] (2)",
      "importGroup imports to t_a.a",
      "output module.m.output.o",
      "output output.o",
      "resource t_a.a",
      "variable var.v",
      "view module.m",
    ])
    const edited = await programOf(withModule(`locals { first = 1 };${root}`, output("2")))
    expect(keysOf(edited)).toEqual(keys.toSpliced(6, 0, "local local.first"))
  })

  test("cannot be changed", async () => {
    const { root: module } = await programOf(withModule(root, output("1")))
    const [node] = module.nodes
    expect(() => module.nodes.push(node)).toThrow(TypeError)
    expect(() => node.inputs.push(node)).toThrow(TypeError)
    expect(() => (node.broken = true)).toThrow(TypeError)
  })
})

test.for([
  ["terraform.applying", false],
  ["local.applying", false],
  ["length(uuid())", 36],
  ["module.m[1].o", 1],
  ["module.m[*].o", [0, 1]],
  ["t_a.a.id", "t_a.a"],
])("the console gives %s, and adds nothing to the program", async ([text, wanted]) => {
  const root = `locals { applying = terraform.applying };${resource("a")}${call("m", "count = 2;v = count.index")}`
  const { value, diagnostics } = await withConfig(
    withModule(root, `variable "v" {};${output("var.v")}`),
    {},
    (config) =>
      Effect.flatMap(
        openConsole(config, (address) => fromPlain({ id: address.text })),
        ({ evaluate }) => evaluate(parseExpression({ name: "input", text }).value),
      ).pipe(Effect.scoped),
  )
  expect([toPlain({ ...value, marks: 0, holds: 0 }), diagnostics]).toEqual([wanted, []])
})

test("the console reads each object once, and tells of a mistake at each use of it and at no other", async () => {
  const read = []
  const objectOf = (address) => (read.push(address.text), fromPlain({ id: "x" }))
  const lines = ["t_a.a.id", "local.typo", "t_a.a.id", "local.bad", "1", "local.bad"]
  const mistakes = await withConfig(`locals { bad = [][0] };${resource("a")}`, {}, (config) =>
    Effect.flatMap(openConsole(config, objectOf), ({ evaluate }) =>
      Effect.forEach(lines, (text) => evaluate(parseExpression({ name: "input", text }).value)),
    ).pipe(Effect.scoped),
  )
  expect(mistakes.map(({ diagnostics }) => diagnostics.length)).toEqual([0, 1, 0, 1, 0, 1])
  expect(read).toEqual(["t_a.a"])
})

describe("the inspection of a plan", () => {
  const inspect = async (sources, objects) => {
    const program = await programOf(sources)
    const inspection = new PlanInspection(program, {
      variables: new Map(),
      instances: () => new Map(objects.map(([key, id]) => [key, fromPlain({ id })])),
      function: () => ({ callLazily: () => fromPlain("not a number") }),
    })
    return inspection.result(inspection.root, program.root.outputs.get("o"))
  }

  test("takes the instances of a resource from the plan, through modules", async () => {
    const root = resource("a", 'count = file("n")') + call("m", "v = t_a.a[2].id") + output("module.m.o")
    const value = await inspect(withModule(root, `variable "v" {};${output("var.v")}`), [[2, "third"]])
    expect(toPlain(value)).toBe("third")
  })

  test("keeps a sensitive output sensitive where it cannot be evaluated", async () => {
    const value = await inspect('output "o" {;value = file("n") + 1;sensitive = true;}', [])
    expect(value).toMatchObject({ kind: "unknown", marks: SENSITIVE })
  })
})
