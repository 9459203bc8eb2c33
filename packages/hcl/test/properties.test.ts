import * as V from "@planwright/values"
import fc from "fast-check"
import { expect, test } from "vitest"
import * as hcl from "../src/index.ts"
import { expression, functions, parse, run, scope, show } from "./support.ts"

const check = (property) => void fc.assert(property, { seed: 7, numRuns: 1500 })

const NATIVE = `# note
block "a" b {
  one { x = -1.5e3 }
  text = "a\\n\${f(size, [1]...)}%{ if bool ~} b %{ else }c%{ endif }"
  doc = <<-E
    %{ for k, v in tags }\${k} $\${v}%{ endfor }
  E
}
list = [for i, v in objs[*].a : { (v) = i, b : tup.0 } if !bool && size >= 2] /* c */
pick = true ? a::join("x") : { for v in objs.*.a : v => 1... }["k"]
`
const JSON_TEXT =
  '{"block": {"a": {"b": [{"x": "\\u00e9 ${size + 1}"}]}}, "list": [1e3, true, null, {"${str}": "%{if a}"}]}'
const FRAGMENTS = [
  ...'{}[]()"\\$%~,.:?=*-/#\n\r\0é'.split(""),
  "😀",
  "${",
  "%{",
  "<<E\n",
  "/*",
  "for ",
  "1e999999999",
  "",
]

const mutated = (text) =>
  fc
    .array(fc.tuple(fc.nat(text.length), fc.nat(4), fc.constantFrom(...FRAGMENTS)), { maxLength: 4 })
    .map((edits) => edits.reduce((t, [at, cut, insert]) => t.slice(0, at) + insert + t.slice(at + cut), text))

test.for([
  ["a.tf", NATIVE],
  ["a.tf.json", JSON_TEXT],
])("a mutated %s gives diagnostics inside the file, and never an exception", ([name, original]) => {
  expect(parse(original, name).diagnostics).toEqual([])
  check(
    fc.property(mutated(original), (text) => {
      const file = parse(text, name)
      const content = file.value.partialContent({ blocks: [{ type: "block", labels: ["x", "y"] }] })
      const bodies = [content.value.rest, ...content.value.blocks.map((block) => block.body)]
      const attributes = bodies.flatMap((body) => [...body.attributes().value.values()])
      const results = [
        file,
        content,
        hcl.parseTemplate({ name, text }),
        ...attributes.map((attribute) => hcl.evaluate(attribute.expression, scope)),
      ]
      return results
        .flatMap((result) => result.diagnostics)
        .every(({ range }) => range.start <= range.end && range.end <= text.length)
    }),
  )
})

test("any bytes decode or are refused", () => {
  check(fc.property(fc.uint8Array(), (bytes) => hcl.decodeSource("a.tf", bytes).value.text.isWellFormed()))
})

test("formatted text parses, and formatting it again changes nothing", () => {
  check(
    fc.property(mutated(NATIVE), (text) => {
      const once = hcl.formatSource({ name: "a.tf", text })
      if (once.diagnostics.length === 0) expect(hcl.formatSource({ name: "a.tf", text: once.value })).toEqual(once)
    }),
  )
})

test("a quoted string reads back as itself", () => {
  const unit = fc.oneof(fc.constantFrom(...FRAGMENTS), fc.string({ unit: "binary", maxLength: 1 }))
  check(fc.property(fc.string({ unit }), (text) => run(hcl.quoteString(text)).value.value === text.normalize()))
})

const INPUTS = { s: '"ab"', n: "2", b: "true", c: "false", l: "tolist([1, 2])", o: '{ a = "x" }' }

// Two cases contradict in every engine, and are left out: a conditional does not convert its result while the other
// result's type is unknown, and a loop over a set counts unknown elements that may turn out equal.
const expressions = fc.letrec((tie) => {
  const oneOf = (leaves, ...forms) =>
    fc.oneof(
      { maxDepth: 4, depthIdentifier: "expression" },
      fc.constantFrom(...leaves),
      ...forms.map((form) => {
        const holes = [...form.matchAll(/@(\w)/g)].map(([, kind]) => tie(kind))
        return fc.tuple(...holes).map((parts) =>
          form
            .split(/@\w/)
            .map((text, i) => text + (parts[i] ?? ""))
            .join(""),
        )
      }),
    )
  return {
    S: oneOf(
      ["s", "o.a", '"a"', '"id-ab"'],
      '"id-${@S}"',
      '"%{if @B}${@N}%{endif}"',
      "(@B ? @S : @N)",
      "a::join(@S, @L...)",
    ),
    N: oneOf(["n", "0", "1"], "(@N + @N)", "(@B ? @N : @N)", "-try((@L)[@N], 7)"),
    B: oneOf(
      ["b", "c", "true"],
      "(@B && @B)",
      "(@B || !@B)",
      "(@N < @N)",
      "(@N >= @N)",
      "(@S == @S)",
      "(@L != @L)",
      "(@S == null)",
    ),
    L: oneOf(
      ["l", "[]"],
      "tolist([@N, @N])",
      "tolist(toset([@N, @N]))",
      "[for v in @L : v + @N if @B]",
      "numbers(@B ? @L : @L)",
      "(@N)[*]",
    ),
  }
})

const agrees = (partial, full) => {
  if (!V.isSequence(partial) || V.isWhollyKnown(partial)) return V.equals(partial, full).value !== false
  return partial.value.length === full.value.length && partial.value.every((item, i) => agrees(item, full.value[i]))
}

test("making inputs unknown never contradicts the known result", () => {
  const evaluateWith = (text, hidden) => {
    const inputs = Object.entries(INPUTS).map(([name, source]) => {
      const { value } = run(source)
      return [name, hidden.includes(name) ? V.unknownValue(value.type) : value]
    })
    return hcl.evaluate(
      expression(text),
      hcl.simpleScope(new Map(inputs), (name) => functions.get(name)),
    )
  }
  check(
    fc.property(fc.oneof(...Object.values(expressions)), fc.subarray(Object.keys(INPUTS)), (text, hidden) => {
      const [full, partial] = [evaluateWith(text, []), evaluateWith(text, hidden)]
      fc.pre(full.diagnostics.length === 0)
      expect(partial.diagnostics).toEqual([])
      expect(agrees(partial.value, full.value), `${show(partial.value)} against ${show(full.value)}`).toBe(true)
    }),
  )
})
