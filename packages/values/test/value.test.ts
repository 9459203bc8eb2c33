import fc from "fast-check"
import { expect, test } from "vitest"
import * as V from "../src/index.ts"
import { any, as, knownValues, list, lit, map, number, secret, seeded, set, show, string, unknown } from "./support.ts"
import { types, valuesOf } from "./support.ts"

test.for([
  [["b", null, "😀", "～", "", "b", null], '["","b","～","😀",null]'],
  [[10, 9, -1, 2.5, 10], "[-1,2.5,9,10]"],
  [[0, -0], "[-0,0]"],
  [[true, false], "[false,true]"],
  [["e\u0301", "é"], '["é"]'],
  [[unknown(string), null, "a", unknown(string)], '["a",?,?,null]'],
  [[[2], [10], [1]], "[[10],[1],[2]]"],
  [[[1, 2], [1], [], [0, 5, 5]], "[[0,5,5],[1,2],[1],[]]"],
  [[["a"], ["a b"], ["a#"], ["\t"], ["A"]], '[["A"],["\\t"],["a b"],["a"],["a#"]]'],
  [[[-1], [-2], [0.5], [1e10], [3]], "[[-1],[-2],[0.5],[10000000000],[3]]"],
  [[[123456789012], [123456789011], [123456789012]], "[[123456789012],[123456789011]]"],
  [[{ a: unknown(string) }, { a: "x" }, { a: unknown(string) }], '[{a="x"},{a=?},{a=?}]'],
] as const)("set order %#", ([items, wanted]) => {
  expect(show(as(set(any), items))).toBe(wanted)
})

test("keys are normalized and in code point order, and the last one wins", () => {
  const keys = ["😀", "～", "e\u0301", "__proto__", "9", "10", "é"]
  const v = V.objectValue(keys.map((key, i) => [key, lit(i)]))
  expect(show(v)).toBe("{10=5,9=4,__proto__=3,é=6,～=1,😀=0}")
  expect(V.attribute(v, "e\u0301")?.value).toBe(6)
})

const above = (value: number, inclusive: boolean) => unknown(number, { min: { value, inclusive } })

test.for([
  [0, -0, "true"],
  [1, "1", "false"],
  [V.nullValue(string), null, "true"],
  [[V.nullValue(string)], [null], "false"],
  [as(list(any), []), [], "false"],
  [as(set(any), [[123456789012], [123456789011]]), as(set(any), [[123456789011], [123456789012]]), "true"],
  [unknown(string), null, "?"],
  [unknown(string, { notNull: true }), null, "false"],
  [unknown(string), 1, "false"],
  [unknown(string, { prefix: "id-" }), "id", "false"],
  [unknown(string, { prefix: "id-" }), "id-1", "?"],
  [above(1, true), 1, "?"],
  [above(1, false), 1, "false"],
  [unknown(list(string), { minLength: 1 }), as(list(string), []), "false"],
  [[unknown(string), 1], ["a", 2], "?"],
  [[1, unknown(string)], [2, "a"], "false"],
  [[V.dynamicValue], [1, 2], "false"],
  [as(set(any), [unknown(string), "a"]), as(set(any), ["a"]), "?"],
  [[secret(1)], [1], "!true"],
] as const)("equality %#", ([a, b, wanted]) => {
  expect([show(V.equals(lit(a), lit(b))), show(V.equals(lit(b), lit(a)))]).toEqual([wanted, wanted])
})

const three = { value: 3, inclusive: true }

test.for([
  [number, { notNull: true, min: three, max: three }, "3"],
  [number, { min: three, max: three }, "?"],
  [list(string), { notNull: true, minLength: 2, maxLength: 2 }, "[?,?]"],
  [set(string), { notNull: true, minLength: 1, maxLength: 1 }, "[?]"],
  [set(string), { notNull: true, minLength: 2, maxLength: 2 }, "?"],
  [map(string), { notNull: true, maxLength: 0 }, "{}"],
] as const)("refinements that may decide a value %#", ([type, refinements, wanted]) => {
  expect(show(unknown(type, refinements))).toBe(wanted)
})

test("hiding parts of a value never makes a comparison come out differently", () => {
  const pairs = types.chain((type) => fc.tuple(valuesOf(type, false), valuesOf(type, false)))
  fc.assert(
    fc.property(pairs, fc.boolean(), fc.integer({ min: 1, max: 5 }), ([a, other], same, period) => {
      const b = same ? a : other
      let count = 0
      const partial = V.equals(
        V.transform(a, (v) => (++count % period === 0 ? unknown(v.type) : v)),
        b,
      )
      expect(["?", show(V.equals(a, b))]).toContain(show(partial))
    }),
    seeded,
  )
})

const sample = lit({ l: [1, 2], m: as(map(any), { k: "v" }), s: as(set(any), ["x"]), u: unknown(list(string)) })

test("marks go where paths lead", () => {
  const paths = [["l", lit(1)], ["l", lit(7)], ["m", "k"], ["s", lit("x")], ["u", lit(0)], ["absent"]]
  const marked = V.markPaths(sample, paths, V.SENSITIVE)
  expect(show(marked)).toBe('{l=[1,!2],m={k=!"v"},s=!["x"],u=!?}')
  expect(V.markedPaths(marked, V.SENSITIVE).map(V.formatPath)).toEqual([".l[1]", '.m["k"]', ".s", ".u"])
  expect(V.markedPaths(marked, V.EPHEMERAL)).toEqual([])
  expect(V.unmarkDeep(marked)).toEqual(sample)
  expect(V.unmarkDeep(sample)).toBe(sample)
})

test("removing some marks leaves the others", () => {
  const v = V.mark(lit([secret(1)]), V.EPHEMERAL)
  expect(V.deepMarks(V.unmark(v))).toBe(V.SENSITIVE)
  expect(V.deepMarks(V.removeMark(v, V.SENSITIVE))).toBe(V.EPHEMERAL)
})

test("every path that transform gives leads to its value", () => {
  fc.assert(
    fc.property(knownValues, (root) => {
      V.transform(root, (v, path) => {
        expect(V.identical(V.getPath(root, path)!, v)).toBe(true)
        return v
      })
    }),
    seeded,
  )
})

test("paths compare names and keys alike, and print no control characters or secrets", () => {
  expect(V.pathsEqual(["a", lit(0)], [lit("a"), lit(0)])).toBe(true)
  expect(V.pathsEqual([lit("0")], [lit(0)])).toBe(false)
  expect(V.formatPath(["a b", lit("\u009b"), secret("k")])).toBe('["a b"]["\\u009b"][...]')
})

test("unknowns become nulls, which keep their marks and merge in sets", () => {
  const v = lit([secret(unknown(string)), as(set(any), [unknown(string), unknown(string)])])
  expect(show(V.unknownAsNull(v))).toBe("[!null,[null]]")
})

test("values nest up to the limit and no further", () => {
  let v = lit(secret(1))
  for (let i = 0; i < V.limits.nestingDepth; i++) v = V.tupleValue([v])
  const decoded = V.valueFromMsgpack(V.valueToMsgpack(v, any), any) as V.Value
  expect(V.identical(decoded, V.unmarkDeep(v))).toBe(true)
  expect(() => V.tupleValue([v])).toThrow(V.LimitExceeded)
})

test("large collections convert", () => {
  const items = Array.from({ length: 50_000 }, (_, i) => ({ [`k${i % 25_000}`]: 1 }))
  expect(as(set(any), items).value).toHaveLength(25_000)
})
