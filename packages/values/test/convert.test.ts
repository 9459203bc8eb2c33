import { expect, test } from "vitest"
import * as V from "../src/index.ts"
import {
  any,
  as,
  bool,
  list,
  lit,
  map,
  number,
  object,
  outcome,
  secret,
  set,
  string,
  tuple,
  unknown,
} from "./support.ts"

test.for([
  ["12", number, "number 12"],
  ["1", bool, "bool true"],
  [1.5, string, 'string "1.5"'],
  [[], list(any), "list(any) []"],
  [[1, "a", true], list(any), 'list(string) ["1","a","true"]'],
  [[1, null], list(any), "list(number) [1,null]"],
  [[null, null], list(any), "list(any) [null,null]"],
  [[[1, 2], ["a"]], list(any), 'list(list(string)) [["1","2"],["a"]]'],
  [[{ a: 1 }, {}], list(any), "list(map(number)) [{a=1},{}]"],
  [[[1], ["a"]], list(list(any)), 'list(list(string)) [["1"],["a"]]'],
  [{ a: null, b: { x: 1 } }, map(any), "map(object({ x = number })) {a=null,b={x=1}}"],
  [as(set(any), [10, 9]), list(string), 'list(string) ["9","10"]'],
  [as(set(any), ["a", unknown(string)]), list(any), "list(string) ?"],
  [as(list(string), []), set(any), "set(string) []"],
  [{ a: 1, extra: 2 }, object({ a: string }), 'object({ a = string }) {a="1"}'],
  [{}, object({ a: string }, "a"), "object({ a = string }) {a=null}"],
  [null, list(object({ a: string }, "a")), "list(object({ a = string })) null"],
  [
    as(map(any), { a: "1" }),
    object({ a: number, b: list(bool) }, "b"),
    "object({ a = number, b = list(bool) }) {a=1,b=null}",
  ],
  [V.dynamicValue, map(bool), "map(bool) ?"],
  [unknown(object({ a: string, n: number })), map(any), "map(string) ?"],
  [unknown(tuple(string, number), { notNull: true }), list(any), "list(string) [?,?]"],
  [{ a: secret(1) }, map(string), 'map(string) {a=!"1"}'],
  [[secret("b"), "a"], set(string), 'set(string) !["a","b"]'],
  [secret(null), string, "string !null"],
  ["hunter2", number, ": a number is required"],
  ["True", bool, ': a bool is required, written as "true" or "false" in lower case'],
  [1, bool, ": a bool is required, not a number"],
  [{}, list(string), ": a list of string is required, not an object"],
  [[{ a: 1 }, null], list(any), ": all elements of a list must have the same type"],
  [{ a: 1, b: false }, map(any), ": all elements of a map must have the same type"],
  [[1], tuple(string, bool), ": a tuple of 2 elements is required, not of 1"],
  [[{}], list(object({ a: string, b: string })), '[0]: attributes "a" and "b" are required'],
  [{ k: { a: ["x"] } }, map(object({ a: list(number) })), '["k"].a[0]: a number is required'],
  [[secret({ hunter2: "x" })], list(map(number)), "[0]: a number is required"],
] as const)("conversion %#", ([given, type, wanted]) => {
  expect(outcome(V.convert(lit(given), type))).toBe(wanted)
})

test("a value of the wanted type is not copied", () => {
  const v = lit({ a: [1] })
  expect(V.convert(v, object({ a: tuple(number) }, "a"))).toBe(v)
})

test("what is certain about an unknown carries over", () => {
  const given = unknown(list(string), { notNull: true, minLength: 3, maxLength: 5 })
  expect(as(set(string), given).value).toEqual({ notNull: true, minLength: 1, maxLength: 5 })
  expect(as(number, unknown(string, { notNull: true, prefix: "1" })).value).toEqual({ notNull: true })
})

test.for([
  [[number, string, bool], "string"],
  [[number, bool], undefined],
  [[number, any], "number"],
  [[list(number), any], "any"],
  [[tuple(number), tuple()], "list(number)"],
  [[tuple(number, string), tuple(string, number)], "tuple([string, string])"],
  [[tuple(number), list(string)], "list(string)"],
  [[tuple(string), set(string)], "set(string)"],
  [[set(number), list(string)], "list(string)"],
  [[list(any), list(number)], "list(number)"],
  [[object({ a: number }), object({ b: string })], "map(string)"],
  [[object({ a: any, b: tuple(number) }), object({})], "map(any)"],
  [[object({ a: number }), map(string)], "map(string)"],
  [[tuple(), object({})], undefined],
  [[], undefined],
] as const)("unification %#", ([types, wanted]) => {
  const common = V.unify(types)
  expect(common && V.formatType(common)).toBe(wanted)
})

const rule = object({ port: number, tls: object({ on: bool }, "on") }, "port", "tls")
const defaults = {
  values: new Map(),
  children: new Map([
    [
      "",
      {
        values: new Map([
          ["port", lit(80)],
          ["tls", lit({ on: null })],
        ]),
        children: new Map([["tls", { values: new Map([["on", lit(true)]]), children: new Map() }]]),
      },
    ],
  ]),
}

test.for([
  [[{}], "[{port=80,tls={on=true}}]"],
  [[{ port: null, tls: { on: false } }, null], "[{port=80,tls={on=false}},null]"],
  [as(list(map(number)), [{ port: 1 }]), "[{port=1,tls={on=true}}]"],
  [[secret({ port: unknown(number) })], "[!{port=?,tls={on=true}}]"],
  [V.dynamicValue, "?"],
] as const)("defaults %#", ([given, wanted]) => {
  const result = V.convert(V.applyDefaults(lit(given), defaults), list(rule))
  expect(outcome(result)).toBe(`${V.formatType(V.withoutOptional(list(rule)))} ${wanted}`)
})
