import { expect, test } from "vitest"
import { compareVersions, parseConstraints, parseVersion, satisfies } from "../src/version.ts"

test("versions sort by their numbers, with prereleases first", () => {
  const order = ["0.9", "1.0.0-2", "1.0.0-10", "1.0.0-a", "1.0.0-a.1", "1.0.0-b", "v1", "1.2.0+build", "1.10.0"]
  expect(order.toReversed().sort((a, b) => compareVersions(parseVersion(a), parseVersion(b)))).toEqual(order)
})

test.for([
  ["1.2.3", "", true],
  ["1.2.0", "1.2", true],
  ["1.2.3", ">= 1.2, < 2, != 1.2.3", false],
  ["1.9.0", "~> 1.2", true],
  ["2.0.0", "~> 1.2", false],
  ["1.3.0", "~>1.2.0", false],
  ["2.0.0", "~> 1", true],
  ["2.0.0-rc1", ">= 1", false],
  ["2.0.0-rc2", ">= 2.0.0-rc1", true],
])("%s against %s: %s", ([version, constraints, wanted]) => {
  expect(satisfies(parseVersion(version), parseConstraints(constraints))).toBe(wanted)
})

test.for(["^1.0", "=> 1", "1.0,", "1.x", ">= 1 < 2"])("%s is no constraint", (text) => {
  expect(parseConstraints(text)).toContain("not a version constraint")
})
