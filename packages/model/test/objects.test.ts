import {
  EPHEMERAL,
  formatPath,
  markedPaths,
  markPaths,
  numberValue,
  SENSITIVE,
  stringType,
  stringValue,
  unknownValue,
} from "@planwright/values"
import { expect, test } from "vitest"
import * as model from "../src/index.ts"

const text = { type: "string", optional: true }
const uid = { type: "string", computed: true }
const note = { ...text, computed: true }
const json = {
  resource_schemas: {
    thing: {
      version: 1,
      block: {
        attributes: {
          id: uid,
          name: text,
          note,
          any: { type: "dynamic", optional: true },
          tags: { type: ["map", "string"], optional: true },
          list: { type: ["list", "string"], optional: true },
          secret: { type: ["map", "string"], optional: true, sensitive: true },
          key: { ...text, write_only: true },
          members: { nested_type: { nesting_mode: "map", attributes: { role: text, uid } }, optional: true },
          extra: {
            nested_type: { nesting_mode: "single", attributes: { role: text, uid } },
            optional: true,
            computed: true,
          },
        },
        block_types: {
          step: {
            nesting_mode: "list",
            max_items: 9,
            block: { attributes: { text, uid, pin: { ...text, sensitive: true } } },
          },
          rule: { nesting_mode: "set", block: { attributes: { port: { type: "number", required: true }, note } } },
        },
      },
    },
  },
}
const schema = model.schemaFromJson(json)
const { block } = schema.resource("managed", "thing")

const _ = new model.Unknown()
const thing = (given) =>
  model.fromPlain(given && Object.assign({}, model.toPlain(model.emptyValue(block)), given), block.type)
const step = (text, uid = null) => ({ text, uid, pin: null })
const rule = (port, note = null) => ({ port, note })
const member = (role, uid = null) => ({ role, uid })
const same = (actual, wanted) => expect(model.toPlain(actual)).toEqual(model.toPlain(thing(wanted)))
const places = (mismatches) => mismatches.map(({ path }) => formatPath(path))

test("a schema survives its JSON form", () => {
  expect(model.schemaToJson(schema)).toMatchObject(json)
  expect(model.schemaToJson(schema, () => false).resource_schemas).toBeUndefined()
  expect(schema.resource("managed", "constructor")).toBeUndefined()
})

test.for([
  ["a create", null, { name: "a" }, { name: "a" }],
  ["only computed attributes carry over", { id: "1", name: "a", note: "n" }, {}, { id: "1", note: "n" }],
  [
    "a list by position",
    { step: [step("a", "0")] },
    { step: [step("b"), step("a")] },
    { step: [step("b", "0"), step("a")] },
  ],
  [
    "a map by key",
    { members: { a: member("x", "1"), b: member("x", "2") } },
    { members: { b: member("y"), c: member("x") } },
    { members: { b: member("y", "2"), c: member("x") } },
  ],
  [
    "a set by what is configured",
    { rule: [rule(1, "one"), rule(2, "two"), rule(3, "three")] },
    { rule: [rule(1), rule(2, "new"), rule(4)] },
    { rule: [rule(1, "one"), rule(2, "new"), rule(4)] },
  ],
  ["unknown blocks", { step: [step("a", "0")] }, { step: _ }, { step: _ }],
  ["a nested attribute that was configured goes", { extra: member("x", "1") }, {}, {}],
  ["one that was computed stays", { extra: member(null, "1") }, {}, { extra: member(null, "1") }],
])("proposedNew: %s", ([, prior, config, wanted]) => {
  same(model.proposedNew(block, thing(prior), thing(config)), wanted)
})

test("a deferred read leaves computed attributes unknown", () => {
  same(model.plannedDataValue(block, thing({ step: [step("a")] })), { id: _, note: _, extra: _, step: [step("a", _)] })
})

test.for([
  [{}, { id: _, note: "n" }, []],
  [{ name: "A" }, { name: "prior" }, []],
  [{}, { name: "prior" }, [".name"]],
  [{ name: "a", note: "n" }, { name: _, note: "m" }, [".name", ".note"]],
  [{ key: "k" }, { key: "k" }, [".key"]],
  [{ step: [step("a")] }, { step: [step("b", _)] }, [".step[0].text"]],
  [{ step: [step("a")] }, {}, [".step"]],
  [{ step: _ }, {}, [".step"]],
  [{ members: { a: member("x") } }, { members: { b: member("x") } }, ['.members["a"]']],
  [{ rule: [rule(1)] }, { rule: [rule(1, _)] }, []],
  [{}, null, [""]],
  [null, {}, [""]],
])("invalidPlanPaths: %j planned as %j", ([config, planned, wanted]) => {
  expect(places(model.invalidPlanPaths(block, thing({ name: "prior" }), thing(config), thing(planned)))).toEqual(wanted)
})

const prefixed = model.toPlain(unknownValue(stringType, { prefix: "ab", notNull: true }))

test.for([
  [{ id: _, any: _, step: _ }, { id: "1", any: [1], step: [step("a")] }, []],
  [{ name: "a", note: "n" }, { name: "b", note: _, id: "1" }, [".id", ".name", ".note"]],
  [{ id: prefixed }, { id: "abc" }, []],
  [{ id: prefixed }, { id: "b" }, [".id"]],
  [{ any: 1 }, { any: "1" }, [".any"]],
  [{ tags: { a: _, b: "1" } }, { tags: { a: "1", c: "1" } }, ['.tags["b"]', '.tags["c"]']],
  [{ secret: { a: "1" } }, { secret: { b: "1" } }, [".secret"]],
  [{ step: [step("a", _)] }, { step: [step("b", "0")] }, [".step[0].text"]],
  [{ rule: [rule(1, _), rule(_, "n")] }, { rule: [rule(1, "n")] }, []],
  [{ rule: [rule(1, _)] }, { rule: [rule(2, "n")] }, [".rule"]],
  [{ rule: [rule(1, _)] }, { rule: [rule(1, "m"), rule(1, "n")] }, [".rule"]],
  [{}, null, [""]],
])("incompatiblePaths: %j applied as %j", ([planned, actual, wanted]) => {
  expect(places(model.incompatiblePaths(block, thing(planned), thing(actual)))).toEqual(wanted)
})

test("large sets are matched element by element", () => {
  const rules = (note) => thing({ rule: Array.from({ length: 5000 }, (_, port) => rule(port, note)) })
  const proposed = model.proposedNew(block, rules("n"), rules(null))
  expect(model.incompatiblePaths(block, rules(_), proposed)).toEqual([])
  expect(model.toPlain(proposed).rule.every(({ note }) => note === "n")).toBe(true)
})

const key = (name) => stringValue(name)

test.for([
  [
    "all",
    "all",
    { id: "1", name: "a", note: "n", step: [step("a", "0")] },
    { name: "b" },
    { name: "a", note: "n", step: [step("a")] },
  ],
  ["an unknown attribute", [["name"]], { name: "a" }, { name: _ }, { name: "a" }],
  [
    "keys changed, removed and added",
    ["a", "b", "c"].map((name) => ["tags", key(name)]),
    { tags: { a: "old", b: "old", d: "old" } },
    { tags: { a: "new", c: "new", d: "new" } },
    { tags: { a: "old", b: "old", d: "new" } },
  ],
  ["a key of a map that became null", [["tags", key("a")]], { tags: { a: "1", b: "2" } }, {}, { tags: { a: "1" } }],
  ["a key of a map that was null", [["tags", key("a")]], {}, { tags: { a: "1" } }, { tags: {} }],
  ["an unknown map is not restored", [["tags"]], { tags: { a: "1" } }, { tags: _ }, { tags: _ }],
  [
    "a name does not step into a map",
    [["tags", "a"]],
    { tags: { a: "1" } },
    { tags: { a: "2" } },
    { tags: { a: "2" } },
  ],
  [
    "a key stands for a whole object",
    [["any", key("a")]],
    { any: { a: 1, b: 1 } },
    { any: { a: 2, b: 2 } },
    { any: { a: 1, b: 1 } },
  ],
  [
    "positions that both have",
    [0, 1].map((i) => ["list", numberValue(i)]),
    { list: ["a"] },
    { list: ["b", "c"] },
    { list: ["a", "c"] },
  ],
  [
    "a nested path",
    [["step", numberValue(0), "text"]],
    { step: [step("a", "0")] },
    { step: [step("b")] },
    { step: [step("a")] },
  ],
  ["nothing in a create", "all", null, { name: "a" }, { name: "a" }],
])("ignoreChanges: %s", ([, ignored, prior, config, wanted]) => {
  same(model.ignoreChanges(block, thing(prior), thing(config), ignored), wanted)
})

test("legacy answers get empty blocks for null, and keep unknown ones", () => {
  same(model.normalizeLegacy(block, thing({ step: null, rule: _ })), { rule: _ })
})

test("the schema marks secrets, and only write-only attributes may be ephemeral", () => {
  const value = thing({ name: "a", key: "k", step: [step("a")] })
  expect(markedPaths(model.markBySchema(block, value), SENSITIVE).map(formatPath)).toEqual([".secret", ".step[0].pin"])
  expect(model.writeOnlyPaths(block, value)).toEqual([["key"]])
  expect(model.writeOnlyPaths(block, model.nullWriteOnly(block, value))).toEqual([])
  expect(model.ephemeralOutsideWriteOnly(block, markPaths(value, [["name"], ["key"]], EPHEMERAL))).toEqual([["name"]])
})
