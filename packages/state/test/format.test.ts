import { readFileSync } from "node:fs"
import { join } from "node:path"
import { OPENTOFU_LEVEL } from "@planwright/model"
import { isSensitive } from "@planwright/values"
import fc from "fast-check"
import { expect, test } from "vitest"
import { statePieces } from "../src/format/format.ts"
import { sameJson } from "../src/format/layout.ts"
import { formatState, memoryStore, parseState, sameContent } from "../src/index.ts"
import { at, named, read, save, stateOf, thing } from "./support.ts"

const written = readFileSync(join(import.meta.dirname, "fixtures/state-4.tfstate"), "utf8").replace(
  "1.15.5",
  OPENTOFU_LEVEL,
)
const parse = (text) => {
  const { value, diagnostics } = parseState(text, "test")
  expect(diagnostics).toEqual([])
  return value
}
const again = (json) => JSON.parse(formatState(parse(JSON.stringify(json))))
const provider = 'provider["registry.opentofu.org/hashicorp/aws"]'
const withResource = (fields) => ({
  version: 4,
  resources: [{ mode: "managed", type: "a", name: "b", provider, ...fields }],
})

test.for([
  ["as it is", written],
  ["with a BOM and CRLF", `\ufeff${written.replaceAll("\n", "\r\n")}`],
  ["on one line, as OpenTofu writes it", written.replace(/\n */g, "").replaceAll('": ', '":')],
  ["indented by tabs", written.replace(/^( {2})+/gm, (spaces) => "\t".repeat(spaces.length / 2))],
])("a file of Terraform's, %s, comes back byte for byte", ([, text]) => {
  expect(formatState(parse(text))).toBe(written)
  expect(sameContent(parse(text), parse(written))).toBe(true)
})

test("only the start of a very long state is laid out", () => {
  const state = stateOf("a", "b")
  state.set(named("spaced"), undefined, thing('a  " b'))
  const [whole, text] = [formatState(state), [...statePieces(state, 600)].join("")]
  expect(text.slice(0, 300)).toBe(whole.slice(0, 300))
  expect(text.slice(600)).not.toContain("\n")
  expect(formatState(parse(text))).toBe(whole)
})

test.for([[1], "a.b", {}])("dependencies of %j are refused", (dependencies) => {
  const text = JSON.stringify(withResource({ instances: [{ attributes: {}, dependencies }] }))
  expect(parseState(text, "s").diagnostics[0].detail).toContain("dependencies are not a list of strings (line 1")
})

test("reads outputs, checks and objects", () => {
  const state = parse(written)
  expect([...state.outputs.values()].map(isSensitive)).toEqual([true, false])
  expect(state.checks[0]).toMatchObject({ kind: "check", status: "fail", objects: [{ failures: ["bad"] }] })
  expect(state.object(at("random_password.b[0]"))).toMatchObject({
    version: 3,
    sensitivePaths: [["bcrypt_hash"], ["result"]],
    dependencies: ["terraform_data.a"],
  })
})

test("unknown fields survive at every level, also through a state that was built afresh", async () => {
  const json = JSON.parse(written)
  const [check] = json.check_results
  for (const part of [
    json,
    json.outputs.p,
    json.resources[0],
    json.resources[0].instances[0],
    check,
    check.objects[0],
  ]) {
    Object.defineProperty(part, "__proto__", { value: { future: [1, null] }, enumerable: true })
  }
  json.check_results.push({ object_kind: "future", anything: 1 })
  expect(JSON.stringify(again(json))).toBe(JSON.stringify(json))
  const store = memoryStore(JSON.stringify({ ...json, future: true }))
  await save(store, stateOf("a"))
  expect(JSON.parse(formatState((await read(store)).state)).future).toBe(true)
})

test("keeps every field of an instance, in the engines' order", () => {
  const common = { sensitive_attributes: [], identity_schema_version: 0 }
  const instances = [
    {
      index_key: 2,
      provider: `module.m.${provider}.by["a\\"]b"]`,
      schema_version: 0,
      attributes_flat: { id: "1" },
      ...common,
    },
    {
      index_key: 10,
      status: "tainted",
      deposed: "0000abcd",
      provider: `module.m.${provider}.by["eu"]`,
      schema_version: 2,
      attributes: { id: "2" },
      ...common,
      identity_schema_version: 3,
      identity: { name: "x" },
      private: "bnVsbA==",
      dependencies: ["a.c"],
      create_before_destroy: true,
      skip_destroy: true,
    },
  ]
  const resource = { module: 'module.m["x.y"].module.n[0]', mode: "managed", type: "a", name: "b", instances }
  expect(JSON.stringify(again({ version: 4, resources: [resource] }).resources)).toBe(JSON.stringify([resource]))
})

test.for([
  ["provider.aws", 'provider["registry.terraform.io/-/aws"]'],
  ["module.m.provider.aws.west", 'module.m.provider["registry.terraform.io/-/aws"].west'],
  ["provider.terraform", 'provider["terraform.io/builtin/terraform"]'],
  ['module.provider.provider["localhost:8443/a/b"]', 'module.provider.provider["localhost:8443/a/b"]'],
])("reads the provider %s", ([given, wanted]) => {
  expect(again(withResource({ provider: given, instances: [{ attributes: {} }] })).resources[0].provider).toBe(wanted)
})

test("an output may hold a null of no type", () => {
  const outputs = { a: { value: [null], type: ["tuple", ["dynamic"]] } }
  expect(again({ version: 4, outputs }).outputs).toEqual(outputs)
})

test("equal dependencies, providers and addresses are shared", () => {
  const instances = [0, 1].map((index_key) => ({ index_key, attributes: {}, dependencies: ["x.y"] }))
  const [a, b] = parse(JSON.stringify(withResource({ instances }))).objects()
  expect(a.object.dependencies).toBe(b.object.dependencies)
  expect(a.object.provider).toBe(b.object.provider)
  expect(a.address.resource).toBe(b.address.resource)
})

test("nothing at all is no state", () => expect(parse("")).toBeUndefined())

test.for([" \n", "\ufeff", "\ufeff\r\n"])("%j is refused", (text) => {
  expect(parseState(text, "s").diagnostics[0].detail).toContain("only white space")
})

test.for([
  [{ version: 3, modules: [] }, /^Unsupported state format version 3.*older/],
  [{ resources: 1, version: 5 }, /^Unsupported state format version 5.*newer/],
  [{ serial: 1, encrypted_data: "AA==", encryption_version: "v0" }, /^Cannot decrypt/],
  [{}, /no "version" field/],
  [[], /an object was expected \(line 1, column 1\)/],
  [{ version: 4, serial: "1" }, /a whole number was expected/],
  [{ version: 4, outputs: { a: { value: "secret", type: "bool" } } }, /the output "a" is not valid/],
  [withResource({ mode: "other" }), /no valid mode/],
  [withResource({ module: "a.b" }), /module address/],
  [withResource({ provider: "aws" }), /provider address/],
  [withResource({ provider: null, instances: [{}] }), /a\.b has no provider/],
  [withResource({ instances: [{}, {}] }), /a\.b is stored twice/],
  [withResource({ instances: [{ status: "odd" }] }), /unknown status/],
  [withResource({ instances: [{ attributes: "secret" }] }), /not a JSON object/],
  [withResource({ instances: [{ private: "!" }] }), /base64/],
])("refuses %j", ([json, wanted]) => {
  const { value, diagnostics } = parseState(JSON.stringify(json), "test")
  expect(value).toBeUndefined()
  expect(`${diagnostics[0].summary}: ${diagnostics[0].detail}`).toMatch(wanted)
  expect(diagnostics[0].detail).not.toContain("secret")
})

test("what is not JSON is never accepted, and nothing throws", () => {
  const edit = fc.tuple(fc.nat(written.length), fc.nat(2), fc.constantFrom("", ...'{}[]",:\\0-e\u0001'.split("")))
  const property = fc.property(edit, ([place, cut, added]) => {
    const text = written.slice(0, place) + added + written.slice(place + cut)
    if (parseState(text, "test").value) expect(() => JSON.parse(text)).not.toThrow()
  })
  fc.assert(property, { seed: 1, numRuns: 1500 })
})

test("any attributes are laid out as JSON.stringify does", () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    const state = stateOf()
    state.set(named("a"), undefined, thing("", { attributes: JSON.stringify({ value }) }))
    const text = formatState(state)
    expect(text).toBe(`${JSON.stringify(JSON.parse(text), null, 2)}\n`)
    expect(sameContent(parse(text), state)).toBe(true)
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})

test("attributes of any depth, and exact numbers, pass through", () => {
  const attributes = `{"a":${"[".repeat(50_000)}12345678901234567890.10${"]".repeat(50_000)}}`
  const state = stateOf()
  state.set(named("a"), undefined, thing("", { attributes }))
  expect(parse(formatState(state)).object(named("a")).attributes.replace(/\s/g, "")).toBe(attributes)
})

test.for([
  ['{\n  "a": [\n    1\n  ]\n}', '{"a":[1]}', true],
  ['{ "a b" : 1 }', '{"a b":1}', true],
  ['[\n  ": x"\n]', '[":x"]', false],
  ['{\n  "a": "\\"b\\": c"\n}', '{"a":"\\"b\\":c"}', false],
])("%j is the same JSON as %j: %s", ([laidOut, tight, wanted]) => {
  expect([sameJson(laidOut, tight), sameJson(tight, laidOut)]).toEqual([wanted, wanted])
})
