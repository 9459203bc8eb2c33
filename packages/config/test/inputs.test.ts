import { formatValue } from "@planwright/hcl"
import { EPHEMERAL, SENSITIVE, stringValue, valueToJson } from "@planwright/values"
import { expect, test } from "vitest"
import { collectInputs, finalValue, loadModule } from "../src/index.ts"
import { folder, summaries } from "./support.ts"

const flag = (text) => ({ kind: "flag", text })
const file = (path) => ({ kind: "file", path })

const run = (given, sources = [], env = {}) => {
  const files = folder(given)
  const module = loadModule(files, "/project", ".").value
  const inputs = collectInputs({ module, files, rootDir: "/project", env, sources })
  const finals = [...module.variables.values()].map((variable) => finalValue(variable, inputs.value.get(variable.name)))
  return {
    values: finals.map(({ value }) => value),
    diagnostics: [...inputs.diagnostics, ...finals.flatMap(({ diagnostics }) => diagnostics)],
  }
}

test("a name is found however its accents are composed", () => {
  const main = 'variable "a\u00e9" {};variable "b\u00e9" {}'
  const { values } = run({ "main.tf": main }, [flag("ae\u0301=flag")], { "TF_VAR_be\u0301": "env" })
  expect(values.map(({ value }) => value)).toEqual(["flag", "env"])
})

test("later sources win", () => {
  const { values, diagnostics } = run(
    {
      "main.tf": "a b c d e f g h i"
        .split(" ")
        .map((name) => `variable "${name}" { default = "default" }`)
        .join(";"),
      "terraform.tfvars": `c = "tfvars";d = nonsense()`,
      "terraform.tfvars.json": `{"d": "json", "e": "json"}`,
      "10.auto.tfvars.json": `{"e": "10", "f": "10"}`,
      "9.auto.tfvars": `f = "9";g = "9"`,
      ".#9.auto.tfvars": "{{",
      "named.tfvars": `g = "file";h = "file"`,
    },
    [
      flag("g=early"),
      file("named.tfvars"),
      flag("h=a=b"),
      { kind: "values", values: new Map([["i", stringValue("value")]]) },
    ],
    { TF_VAR_b: "env", TF_VAR_c: "env", TF_VAR_A: "wrong case", TF_VAR_stray: "[" },
  )
  expect(diagnostics).toEqual([])
  expect(values.map(({ value }) => value)).toEqual([
    "default",
    "env",
    "tfvars",
    "json",
    "10",
    "9",
    "file",
    "a=b",
    "value",
  ])
})

test.for([
  ["", "[1]", '"[1]"'],
  ["type = number", "1e3", "1000"],
  ["type = any", "[1]", "[1]"],
  ["type = list(number)", '[1, "2", 1 + 2]', "[1,2,3]"],
  ['type = object({ a = optional(string, "x") })', "{}", '{"a":"x"}'],
  ["type = any;default = 1", "null", "null"],
  ["type = any;default = 1;nullable = false", "null", "1"],
] as const)("%j given %s", ([declaration, text, wanted]) => {
  const [value] = run(`variable "a" {;${declaration};}`, [flag(`a=${text}`)]).values
  expect(value.kind === "null" ? formatValue(value) : valueToJson(value, value.type)).toBe(wanted)
})

test("marks the values of secret variables, defaults too", () => {
  const { values } = run(`variable "a" {;sensitive = true;default = 1;};variable "b" { ephemeral = true }`, [
    flag("b=x"),
  ])
  expect(values.map(({ marks }) => marks)).toEqual([SENSITIVE, EPHEMERAL])
})

test.for([
  [{}, [], ['1 No value for required variable "a"']],
  [{}, [flag("a=[x]")], [expect.stringMatching(/^<value for var.a>:1 /)]],
  [{}, [flag('a=["x"]')], ['1 Invalid value for variable "a"']],
  [{}, [flag("a=null")], ['1 Invalid value for variable "a"']],
  [{}, [flag("a=[]"), flag("b=1")], ["Value for undeclared variable"]],
  [{}, [flag("a=[]"), flag("a")], ["Invalid -var option"]],
  [{}, [flag("a=[]"), file("absent")], ['Cannot read the file "absent"']],
  [{ "terraform.tfvars": "a = [];b = 1" }, [], ["warning Value for undeclared variable"]],
  [
    { "terraform.tfvars": "a = [];b = 1;c = 1;d = 1;e = 1" },
    [],
    [expect.any(String), expect.any(String), "warning Values for undeclared variables"],
  ],
  [{ "terraform.tfvars": ";a = 1" }, [], ['terraform.tfvars:2 Invalid value for variable "a"']],
] as const)("mistakes: %j %j", ([files, sources, wanted]) => {
  const main = `variable "a" {;type = list(number);nullable = false;}`
  expect(summaries(run({ "main.tf": main, ...files }, sources).diagnostics)).toEqual(wanted)
})

test.for([
  [
    "wrong type in a file",
    { "terraform.tfvars": `;secret = { hunter2 = "hunter2" }` },
    [],
    {},
    "terraform.tfvars, line 2",
  ],
  ["bare word in a file", { "terraform.tfvars": "secret = hunter2" }, [], {}, "terraform.tfvars, line 1"],
  ["broken file", { "terraform.tfvars": `secret = "hunter2` }, [], {}, "terraform.tfvars, line 1"],
  ["set twice", { "terraform.tfvars": `secret = "hunter2";secret = "hunter2"` }, [], {}, "terraform.tfvars, line 2"],
  ["on a neighbour's line", { "terraform.tfvars.json": `{"secret": {"hunter2": 1}, "n": "x"}` }, [], {}, "number"],
  ["misspelt name", { "terraform.tfvars": `secert = "hunter2"` }, [], {}, 'Did you mean "secret"?'],
  ["beside a misspelt name", { "terraform.tfvars.json": `{"secert": "hunter2", "n": "x"}` }, [], {}, "number"],
  ["flag", {}, [flag("secret=hunter2")], {}, "-var"],
  ["flag without a name", {}, [flag("hunter2")], {}, "-var"],
  ["environment", {}, [], { TF_VAR_secret: "{hunter2 = []}" }, "TF_VAR_secret"],
] as const)("a secret stays hidden: %s", ([, files, sources, env, mention]) => {
  for (const kind of ["sensitive", "ephemeral"]) {
    const main = `variable "secret" {;type = map(number);default = {};${kind} = true;};variable "n" {;type = number;default = 1;}`
    const { diagnostics } = run({ "main.tf": main, ...files }, sources, env)
    expect(diagnostics.map(({ detail }) => detail).join()).toContain(mention)
    expect(JSON.stringify(diagnostics)).not.toContain("hunter2")
  }
})
