import { evaluate, parseFile, simpleScope } from "@planwright/hcl"
import { blockSchema, instanceAddress, nestedType, resourceAddress, rootModule } from "@planwright/model"
import { attribute, dynamicType, identical, mapType, mark, parseJson, SENSITIVE } from "@planwright/values"
import { stringType, valueFromJson, valueToJson } from "@planwright/values"
import type { Json, Value } from "@planwright/values"
import { expect, test } from "vitest"
import { generateConfig, generatedConfigValue } from "../src/index.ts"

const text = { type: stringType, optional: true }
const computed = { type: stringType, computed: true }
const inner = blockSchema(Object.entries({ role: text, uid: computed }))
const block = blockSchema(
  Object.entries({
    id: computed,
    any: { type: dynamicType, optional: true },
    blank: text,
    loose: text,
    old: { ...text, deprecated: true },
    policy: text,
    secret: { ...text, sensitive: true },
    tags: { type: mapType(stringType), optional: true },
    members: { type: nestedType("map", inner.type), optional: true, nested: { nesting: "map" as const, block: inner } },
  }),
  Object.entries({ rule: { nesting: "set" as const, block: inner }, zone: { nesting: "map" as const, block: inner } }),
)

const address = instanceAddress(
  resourceAddress(rootModule, { mode: "managed", type: "lab_thing", name: "a" }),
  undefined,
)
const read = (json: object, schema = block) =>
  valueFromJson(parseJson(JSON.stringify(json)) as Json, schema.type) as Value

const imported = read({
  id: "a-1",
  any: { type: ["list", "string"], value: ["x", null] },
  blank: "",
  loose: "[ 1 ]",
  old: "o",
  policy: `{"a":[1]}`,
  secret: "hush",
  tags: { for: "a\nb", "c d": "${x}" },
  members: { x: { role: "r", uid: "1" } },
  rule: [{ role: "q", uid: "2" }],
  zone: { north: { role: null, uid: "3" } },
})

test("writes what can be configured, and no secret", () => {
  expect(generateConfig(address, "lab.west", block, mark(imported, SENSITIVE))).toBe(`resource "lab_thing" "a" {
  provider = lab.west
  any      = ["x", null]
  blank    = ""
  loose    = "[ 1 ]"
  members = {
    x = {
      role = "r"
    }
  }
  policy = jsonencode({
    a = [1]
  })
  secret = null # sensitive
  tags = {
    "c d" = "$\${x}"
    "for" = "a\\nb"
  }
  rule {
    role = "q"
  }
  zone "north" {
    role = null
  }
}`)
})

test("the value is what the text evaluates to", () => {
  const value = generatedConfigValue(block, imported)
  expect(JSON.parse(valueToJson(value, value.type))).toMatchObject({
    id: null,
    old: null,
    secret: null,
    members: { x: { role: "r", uid: null } },
    rule: [{ role: "q", uid: null }],
  })
  const file = parseFile({ name: "a.tf", text: generateConfig(address, undefined, block, imported) }).value
  const { body } = file.content({ blocks: [{ type: "resource", labels: ["type", "name"] }] }).value.blocks[0]!
  const { expression } = body.partialContent({ attributes: ["any"] }).value.attributes.get("any")!
  const scope = simpleScope(new Map(), () => undefined)
  expect(identical(evaluate(expression, scope).value, attribute(value, "any")!)).toBe(true)
})

test("a legacy provider's id and empty strings are not configuration", () => {
  const legacy = blockSchema(Object.entries({ id: { ...text, computed: true }, blank: text }))
  expect(generateConfig(address, undefined, legacy, read({ id: "1", blank: "" }, legacy))).toBe(
    `resource "lab_thing" "a" {\n  blank = null\n}`,
  )
})
