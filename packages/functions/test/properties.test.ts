import { stringValue } from "@planwright/values"
import fc from "fast-check"
import { gunzipSync } from "node:zlib"
import { expect, test } from "vitest"
import { generator } from "../fuzz/generate.ts"
import { FAILS } from "../fuzz/outcome.ts"
import { gzip } from "../src/gzip/gzip.ts"
import { decodeYaml } from "../src/yaml/decode.ts"
import { encodeYaml } from "../src/yaml/encode.ts"
import { worldEvaluator } from "./support.ts"

const seeded = { seed: 3, numRuns: 200 }

test("generated expressions give a value or an error, and never throw", () => {
  const evaluate = worldEvaluator()
  const outcomes = Array.from({ length: 5000 }, generator(3, /./)).map(evaluate)
  expect(outcomes.filter((outcome) => outcome !== FAILS).length).toBeGreaterThan(2500)
})

test("what is known before an input is stays the same after", () => {
  const evaluate = worldEvaluator()
  let compared = 0
  for (const source of Array.from({ length: 8000 }, generator(4, /./))) {
    const settled = source.replaceAll("local.str", '"a"').replaceAll("local.num", "1").replaceAll("local.bool", "true")
    const early = settled === source ? FAILS : evaluate(source)
    if (early === FAILS || early.includes("unknown") || evaluate(settled) === FAILS) continue
    const payload = (outcome: string) => outcome.slice(outcome.indexOf(" ")).replace(/sensitive\(|\)/g, "")
    expect(payload(evaluate(settled)), source).toBe(payload(early))
    compared++
  }
  expect(compared).toBeGreaterThan(50)
})

test("zlib unpacks what gzip packs", () => {
  const runs = fc.array(fc.tuple(fc.uint8Array(), fc.nat(300)), { maxLength: 60 })
  fc.assert(
    fc.property(runs, (parts) => {
      const input = Buffer.concat(parts.flatMap(([bytes, times]) => Array.from({ length: times }, () => bytes)))
      return gunzipSync(gzip(input)).equals(input)
    }),
    seeded,
  )
})

test("any string survives YAML", () => {
  const text = fc.string({
    unit: fc.constantFrom(..."ab    \n\n\t\"'\\#:-é😀\r".split(/(?:)/u)),
    maxLength: 200,
    size: "max",
  })
  fc.assert(
    fc.property(text, (given) => {
      expect(decodeYaml(encodeYaml(stringValue(given))).value).toBe(given)
    }),
    seeded,
  )
})
