import {
  conformsTo,
  describeType,
  equals,
  identical,
  isMapping,
  isSequence,
  isWhollyKnown,
  Mismatch,
  Num,
} from "@planwright/values"
import type { Path, Refinements, Value } from "@planwright/values"
import type { BlockSchema } from "../schema.ts"
import { fingerprint, groupByFingerprint } from "./fingerprint.ts"
import { isSingle, keyStep, memberOf, members } from "./members.ts"
import type { Nested } from "./members.ts"

type Report = (path: Path, message: string) => void
type Check = (planned: Value, actual: Value, path: Path, report: Report) => void

const beyond = (value: Num, bound: Refinements["min"], side: number): boolean => {
  if (!bound) return false
  const order = Num.compare(value, bound.value) * side
  return order > 0 || (order === 0 && !bound.inclusive)
}

const breaksPromise = (promised: Refinements, actual: Value): boolean => {
  if (actual.kind === "null") return promised.notNull === true
  if (actual.kind === "string") return !actual.value.startsWith(promised.prefix ?? "")
  if (actual.kind === "number") return beyond(actual.value, promised.min, -1) || beyond(actual.value, promised.max, 1)
  if (!isSequence(actual) && !isMapping(actual)) return false
  const length = isSequence(actual) ? actual.value.length : actual.value.size
  const mayShrink = actual.kind === "set" && !isWhollyKnown(actual)
  return length < (promised.minLength ?? 0) || (!mayShrink && length > (promised.maxLength ?? Infinity))
}

const passes = (check: Check, planned: Value, actual: Value): boolean => {
  let passed = true
  check(planned, actual, [], () => (passed = false))
  return passed
}

const PRIMITIVES = new Set(["string", "number", "bool"])

/** Every planned element must have become an actual one, and every actual one must come from a planned one. */
const checkSet = (
  planned: ReadonlyArray<Value>,
  actual: ReadonlyArray<Value>,
  check: Check,
  report: (message: string) => void,
): void => {
  const indexes = new Map<string, Map<string, Array<Value>>>()
  const candidatesFor = (item: Value): ReadonlyArray<Value> => {
    if (item.kind === "unknown") return actual
    const names = isMapping(item)
      ? [...item.value.keys()].filter((name) => PRIMITIVES.has(item.value.get(name)!.kind))
      : []
    const key = names.join("\0")
    if (!indexes.has(key)) indexes.set(key, groupByFingerprint(actual, names))
    return indexes.get(key)!.get(fingerprint(item, names)) ?? []
  }
  const unexplained = new Set(actual)
  let lost = false
  for (const item of planned) {
    let found = false
    for (const candidate of candidatesFor(item)) {
      if (found && unexplained.size === 0) break
      if ((found && !unexplained.has(candidate)) || !passes(check, item, candidate)) continue
      found = true
      unexplained.delete(candidate)
    }
    lost ||= !found
  }
  if (lost) report("a planned element of the set is missing")
  else if (unexplained.size > 0) report("the set has an element that was not planned")
  else if (actual.length > planned.length) report(`the set grew from ${planned.length} to ${actual.length} elements`)
}

const checkElements = (planned: Value, actual: Value, check: Check, path: Path, report: Report): void => {
  if (isSequence(planned) && isSequence(actual)) {
    if (planned.kind === "set") return checkSet(planned.value, actual.value, check, (message) => report(path, message))
    if (planned.value.length !== actual.value.length) {
      return report(path, `it was planned with ${planned.value.length} elements, but has ${actual.value.length}`)
    }
    planned.value.forEach((item, i) => check(item, actual.value[i]!, [...path, keyStep(i)], report))
  } else if (isMapping(planned) && isMapping(actual)) {
    const at = (key: string): Path => [...path, planned.kind === "object" ? key : keyStep(key)]
    for (const [key, item] of planned.value) {
      const counterpart = actual.value.get(key)
      if (counterpart) check(item, counterpart, at(key), report)
      else report(at(key), "it was planned, but is missing")
    }
    for (const key of actual.value.keys()) if (!planned.value.has(key)) report(at(key), "it was not planned")
  }
}

const checkValue: Check = (planned, actual, path, report) => {
  if (planned.type.kind === "dynamic" || identical(planned, actual)) return
  if (!conformsTo(actual.type, planned.type)) {
    const [before, after] = [planned.type, actual.type].map(describeType)
    report(path, before === after ? "its type is not the planned one" : `it was planned as ${before}, but is ${after}`)
  } else if (planned.kind === "unknown") {
    if (planned.value && breaksPromise(planned.value, actual)) report(path, "it is outside the planned range of values")
  } else if (actual.kind === "null") {
    if (planned.kind !== "null") report(path, "it was planned with a value, but is null")
  } else if (planned.kind === "null") report(path, "it was planned as null, but has a value")
  else if (actual.kind === "unknown") report(path, "it was known in the plan, but is unknown")
  else if (isSequence(planned) || isMapping(planned)) checkElements(planned, actual, checkValue, path, report)
  else if (equals(planned, actual).value !== true) report(path, "its value is not the planned one")
}

const checkBlocks = (nested: Nested, planned: Value, actual: Value, path: Path, report: Report): void => {
  const check: Check = (...args) => checkObject(nested.block, ...args)
  if (isSingle(nested)) check(planned, actual, path, report)
  else checkElements(planned, actual, check, path, report)
}

const checkObject = (block: BlockSchema, planned: Value, actual: Value, path: Path, report: Report): void => {
  if (planned === actual || planned.kind === "unknown") return
  if (planned.kind === "null" || actual.kind === "null") {
    if (actual.kind !== "null") report(path, "it was planned to be absent, but is present")
    else if (planned.kind !== "null") report(path, "it was planned to be present, but is absent")
    return
  }
  for (const member of members(block)) {
    const before = memberOf(planned, member)
    const after = memberOf(actual, member)
    if (identical(before, after)) continue
    const here = [...path, member.name]
    if (!member.attribute) checkBlocks(member.nested!, before, after, here, report)
    else if (!member.attribute.sensitive && !before.marks && !after.marks) checkValue(before, after, here, report)
    // Even the keys within a sensitive value are secret.
    else if (!passes(checkValue, before, after)) report(here, "its sensitive value is not the planned one")
  }
}

/** Where a later answer contradicts what an earlier plan knew. No message quotes a value. */
export const incompatiblePaths = (block: BlockSchema, planned: Value, actual: Value): Array<Mismatch> => {
  const found: Array<Mismatch> = []
  checkObject(block, planned, actual, [], (path, message) => found.push(new Mismatch(message, path)))
  return found
}
