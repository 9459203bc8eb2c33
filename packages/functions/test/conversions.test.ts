import { table } from "./support.ts"

table("conversions", [
  ["tostring(1.50)", '"string" "1.5"'],
  ['tonumber("1e3")', '"number" 1000'],
  ["tonumber(local.bool)", "error"],
  ['tobool("yes")', "error"],
  ['tolist([1, sensitive("a")])', '["list","string"] ["1", sensitive("a")]'],
  ["tolist(local.set)", '["list","dynamic"] unknown'],
  ['toset(["b", "a", "b"])', '["set","string"] ["a", "b"]'],
  ["tomap({ a = 1, b = true })", "error"],
  ["tostring(sensitive(local.str))", '"string" sensitive(unknown)'],
  ['convert({}, object({ a = optional(string, "x") }))', '["object",{"a":"string"}] {"a": "x"}'],
  ["convert([1, sensitive(1)], set(string))", '["set","string"] sensitive(["1"])'],
  ["convert(local.list, set(any))", '["set","dynamic"] unknown'],
  ["convert([], list)", "error"],
  ['convert("x", number)', "error"],
  ['try({}.a, [][0], "third")', '"string" "third"'],
  ["try([local.str], 1)", '"dynamic" unknown'],
  ["try({}.a)", "error"],
  ["can([][0])", '"bool" false'],
  ["can(local.str)", '"bool" unknown'],
])

table("secrets", [
  ["sensitive([1])", '["tuple",["number"]] sensitive([1])'],
  ["nonsensitive(sensitive([sensitive(1), 2]))", '["tuple",["number","number"]] [sensitive(1), 2]'],
  ["issensitive([sensitive(1)])", '"bool" false'],
  ["issensitive(sensitive(local.str))", '"bool" true'],
  ["issensitive(local.str)", '"bool" unknown'],
  ["ephemeralasnull({ a = var.ephemeral, b = 1 })", '["object",{"a":"string","b":"number"}] {"a": null, "b": 1}'],
  ["ephemeralasnull(sensitive(var.ephemeral))", '"string" sensitive(null)'],
  ["ephemeralasnull(nonsensitive(var.ephemeral))", '"string" null'],
  ["upper(sensitive(local.str))", '"string" sensitive(unknown)'],
])
