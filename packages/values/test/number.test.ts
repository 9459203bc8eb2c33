import fc from "fast-check"
import { expect, test } from "vitest"
import { calculate, doubleValue, integerValue, LimitExceeded, mark, Num, SENSITIVE } from "../src/index.ts"
import { decimals, lit, n, seeded } from "./support.ts"

test.for([
  ["0.1", "add", "0.2", "0.3"],
  ["0.3", "sub", "0.1", `0.2${"0".repeat(153)}2`],
  ["2", "div", "3", `0.${"6".repeat(153)}7`],
  ["1.005", "mul", "1000", "1005"],
  ["9007199254740991", "add", "2", "9007199254740993"],
  ["94906267", "mul", "94906267", "9007199515875289"],
  ["123456789012345678901234567890", "mod", "97", "52"],
  ["-7.5", "mod", "2", "-1.5"],
  ["-6", "mod", "3", "0"],
  ["5", "mod", "0", "5"],
  ["-0", "mod", "-3", "0"],
  ["0", "mul", "-1.5", "-0"],
  ["-0", "add", "0", "0"],
  ["1", "div", "-0", "-Inf"],
  ["1", "div", "Inf", "0"],
  ["1e160", "add", "1", `1${"0".repeat(160)}`],
] as const)("%s %s %s", ([a, operation, b, wanted]) => {
  expect(Num.format(Num[operation](n(a), n(b)))).toBe(wanted)
})

test.for([
  ["0", "div", "0"],
  ["0", "mul", "Inf"],
  ["Inf", "sub", "Inf"],
  ["Inf", "div", "Inf"],
  ["5", "mod", "Inf"],
  ["Inf", "mod", "5"],
  ["1e90000", "mul", "1e90000"],
] as const)("%s %s %s has no result", ([a, operation, b]) => {
  expect(() => Num[operation](n(a), n(b))).toThrow(LimitExceeded)
})

test.for([
  ["+5", 5],
  ["5.", 5],
  ["0012", 12],
  ["1p4", 16],
  ["100.0", 100],
  ["-0.0", -0],
  ["9007199254740991", Number.MAX_SAFE_INTEGER],
  ...["", ".", " 1", "0x1f", "1_0", "NaN", "Infinity", "1e", "1e999999999"].map((text) => [text, undefined] as const),
] as const)("parses %j", ([text, wanted]) => {
  expect(Num.parse(text)).toBe(wanted)
})

test.for([
  ["2.5", 2, 3, 2],
  ["-2.5", -3, -2, -2],
  ["-0.5", -1, 0, 0],
  ["1e-50", 0, 1, 0],
] as const)("rounds %s", ([text, ...wanted]) => {
  expect([Num.floor(n(text)), Num.ceil(n(text)), Num.trunc(n(text))]).toEqual(wanted)
})

test.for([
  ["counted integers", "/", integerValue(1), integerValue(3), "0.33333333333333333334"],
  ["marked ones", "/", mark(integerValue(1), SENSITIVE), integerValue(3), "0.33333333333333333334"],
  ["doubles", "/", doubleValue(1), doubleValue(3), "0.3333333333333333"],
  [
    "a double and a literal",
    "+",
    doubleValue(0.1),
    lit(0.2),
    "0.3000000000000000055511151231257827021181583404541015625",
  ],
  ["a product", "*", doubleValue(Math.SQRT2), doubleValue(Math.SQRT2), "2.00000000000000027343234630647693"],
  ["a large double", "*", doubleValue(2 ** 70), doubleValue(1), "1180591620717411300000"],
] as const)("precision of %s", ([, operator, a, b, wanted]) => {
  expect(Num.format(calculate(operator, a, b).value)).toBe(wanted)
})

test("a double equals the literal with the same text, though it is not the same size", () => {
  expect(Num.equals(Num.fromDouble(0.1), n("0.1"))).toBe(true)
  expect(Num.compare(Num.fromDouble(0.1), n("0.1"))).toBe(1)
})

test("text reads back as the same number", () => {
  fc.assert(
    fc.property(decimals, decimals, (a, b) => {
      const product = Num.mul(a, b)
      expect(Num.compare(n(Num.format(product)), product)).toBe(0)
    }),
    seeded,
  )
})

test("doubles survive, and are the nearest to their text", () => {
  fc.assert(
    fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (double) => {
      expect(Num.toDouble(Num.fromDouble(double))).toBe(double)
      expect(Num.toDouble(n(Num.format(Num.fromDouble(double))))).toBe(double)
    }),
    seeded,
  )
})
