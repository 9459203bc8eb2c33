import { expect, test } from "vitest"
import { formatSource, formatValue } from "../src/index.ts"
import { placed, run } from "./support.ts"

test.for([
  ["aligns runs of arguments", "a=1 # x\nbbb=22 # y\n\ncc=3\n", "a   = 1  # x\nbbb = 22 # y\n\ncc = 3\n"],
  ["a multi-line value ends a run", "a=1\nbbb=[{\nc=1\n},{\n}]\n", "a = 1\nbbb = [{\n  c = 1\n  }, {\n}]\n"],
  ["operators", "a=[for x in[1]:-x if! b&&x -1>f (y ...)]\n", "a = [for x in [1] : -x if !b && x - 1 > f(y...)]\n"],
  ["templates", 'a="x ${ b+1 }%{ if c }${{}}%{ endif }"\n', 'a = "x ${b + 1}%{if c}${ {} }%{endif}"\n'],
  ["heredocs", "b {\na=<<-E\n\t x ${ y }\n E\n}\n", "b {\n  a = <<-E\n\t x ${y}\n E\n}\n"],
  ["wrappers", 'a="${b}"\nc=["${d}"]\ne="${f ?\n1:2}"\n', 'a = b\nc = ["${d}"]\ne = (f ?\n1 : 2)\n'],
  [
    "labels and types",
    'variable a {type="list"}\nb {type=map}\n',
    'variable "a" { type = list(string) }\nb { type = map }\n',
  ],
  ["labels with escapes are kept", 'a "b$c" "$${d}" {  }\n', 'a "b$c" "$${d}" {}\n'],
  ["keyword indexes are kept", "a=b[ true ]\n", "a = b[true]\n"],
  ["line endings are kept", "\ufeffa{\r\n\tb=1 # c\r\n \r\n}", "a {\r\n  b = 1 # c\r\n\r\n}"],
])("formats: %s", ([, text, wanted]) => {
  expect(formatSource({ name: "a.tf", text })).toEqual({ value: wanted, diagnostics: [] })
})

test("a file with a mistake is left as it is", () => {
  const result = formatSource({ name: "a.tf", text: "a=1\nb=\n" })
  expect([result.value, placed(result)]).toEqual(["a=1\nb=\n", ["2: Invalid expression"]])
})

test.for([
  [
    '{ a = [1, secret], "b c" = str }',
    '{\n  "a" = [\n    1,\n    (sensitive value),\n  ]\n  "b c" = (known after apply)\n}',
  ],
  ["[toset([]), tomap({})]", "[\n  toset([]),\n  tomap({}),\n]"],
  ['true ? null : tolist(["a"])', "tolist(null) /* of string */"],
  ['"EOT\\nb"', "<<EOT_\nEOT\nb\nEOT_"],
  ['"\\u001b[0m\\n"', '"\\u001b[0m\\n"'],
  ["fleeting", "(ephemeral value)"],
])("prints %s", ([text, wanted]) => {
  expect(formatValue(run(text).value)).toBe(wanted)
})
