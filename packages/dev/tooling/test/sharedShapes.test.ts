import { expect, test } from "vitest"
import { withSharedShapes } from "../build/sharedShapes.mjs"

test("a spread of nothing goes before each leading spread that has company", () => {
  expect(withSharedShapes("f({ ...a, b: { ...c, ...d } })")).toBe("f({ ...null, ...a, b: { ...null, ...c, ...d } })")
})

test.each([
  "f({ ...a })",
  "f({ b, ...a })",
  "f([...a, b])",
  "const { ...rest } = a; ({ b, ...c } = a)",
  'f("{ ...a, b }", /{ ...a, b }/, `{ ...a, b }`)',
])("%s stays as it is", (code) => {
  expect(withSharedShapes(code)).toBe(code)
})
