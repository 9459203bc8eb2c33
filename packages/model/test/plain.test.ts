import { inspect } from "node:util"
import {
  dynamicType,
  formatPath,
  formatType,
  identical,
  listType,
  Num,
  numberType,
  numberValue,
  objectType,
} from "@planwright/values"
import { expect, test } from "vitest"
import { ExactNumber, fromPlain, Sensitive, toPlain, Typed, Unknown } from "../src/index.ts"

test.for([
  ["3", 3],
  ["0.1", 0.1],
  ["-1e-7", -1e-7],
  ["9007199254740993", new ExactNumber("9007199254740993")],
  ["0.12345678901234567890123", new ExactNumber("0.12345678901234567890123")],
])("the number %s survives the round trip", ([text, plain]) => {
  const value = numberValue(Num.parse(text))
  expect(toPlain(value)).toStrictEqual(plain)
  expect(identical(fromPlain(plain), value)).toBe(true)
})

test("any key is only a key", () => {
  const plain = toPlain(fromPlain(JSON.parse('{"__proto__":{"a":1},"constructor":2}')))
  expect([Object.keys(plain), plain.a]).toEqual([["__proto__", "constructor"], undefined])
})

test("secrets and unknowns stay explicit", () => {
  const plain = toPlain(fromPlain({ secret: new Sensitive(["hunter2"]), later: new Unknown() }))
  expect([plain.secret.value, plain.later instanceof Unknown]).toEqual([["hunter2"], true])
  expect(inspect(plain, { showHidden: true }) + JSON.stringify(plain) + String(plain.secret)).not.toContain("hunter2")
})

test("dynamic positions keep their types", () => {
  const plain = { any: new Typed(["set", "number"], [1, 2]) }
  const value = fromPlain(plain)
  expect(formatType(value.value.get("any").type)).toBe("set(number)")
  expect(toPlain(value, objectType([["any", dynamicType]]))).toStrictEqual(plain)
  expect(toPlain(value)).toStrictEqual({ any: [1, 2] })
})

test("other JavaScript values are taken, and converted", () => {
  expect(toPlain(fromPlain(new Map([["a", new Set([1n, undefined])]])))).toEqual({ a: [1, null] })
  expect(toPlain(fromPlain(["1"], listType(numberType)))).toEqual([1])
})

const cyclic = []
cyclic.push(cyclic)

test.for([
  [{ a: [NaN] }, ".a[0]", /number is required/],
  [{ a: () => 1 }, ".a", /a function/],
  [[new Date()], "[0]", /Date/],
  [new Typed("text", 1), "", /not a type/],
  [cyclic, "", /holds itself/],
])("what has no counterpart is refused with its place: %#", ([plain, place, complaint]) => {
  const { path, message } = fromPlain(plain)
  expect([formatPath(path), message]).toEqual([place, expect.stringMatching(complaint)])
})
