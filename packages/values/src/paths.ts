import { listValue, mapValue, setValue, sortedObjectValue, tupleValue } from "./collections.ts"
import { identical } from "./compare.ts"
import { attribute, isMapping, isSequence, isWhollyKnown } from "./inspect.ts"
import { unicodeEscape } from "./json-stringify.ts"
import { deepMarks, mark } from "./marks.ts"
import { Num } from "./number.ts"
import type { Path, PathStep } from "./path.ts"
import { create, nullValue, numberValue, stringValue } from "./primitives.ts"
import { isPlainName, normalize } from "./strings.ts"
import type { Type } from "./type.ts"
import type { MappingValue, Marks, SequenceValue, Value } from "./value.ts"

type Container = SequenceValue | MappingValue
type Key = string | number

/** The name or the position that a step stands for. */
const keyOf = (step: PathStep): Key | undefined => {
  if (typeof step === "string") return normalize(step)
  return typeof step.value === "string" || typeof step.value === "number" ? step.value : undefined
}

/** The step from a container to the item that it has at `key`. */
const stepTo = (container: Container, key: Key, item: Value): PathStep => {
  if (typeof key === "string") return container.kind === "object" ? key : stringValue(key)
  return container.kind === "set" ? item : numberValue(key)
}

/** Replaces the parts of a container and keeps its marks. Nothing is copied unless a part changes. */
const mapParts = (v: Container, change: (item: Value, key: Key) => Value): Value => {
  if (isSequence(v)) {
    const items = v.value.map(change)
    if (items.every((item, i) => item === v.value[i])) return v
    if (v.kind === "tuple") return mark(tupleValue(items), v.marks)
    return mark((v.kind === "set" ? setValue : listValue)(elementTypeAfter(v.type.element, items), items), v.marks)
  }
  let entries: Map<string, Value> | undefined
  for (const [key, item] of v.value) {
    const changed = change(item, key)
    if (changed !== item) (entries ??= new Map(v.value)).set(key, changed)
  }
  if (entries === undefined) return v
  if (v.kind === "object") return mark(sortedObjectValue(entries), v.marks)
  return mark(mapValue(elementTypeAfter(v.type.element, entries.values()), entries), v.marks)
}

const elementTypeAfter = (before: Type, items: Iterable<Value>): Type => {
  for (const item of items) if (item.type.kind !== "dynamic") return item.type
  return before
}

export const partAt = (v: Value, step: PathStep): Value | undefined => {
  if (v.kind === "set") return typeof step === "string" ? undefined : v.value.find((item) => identical(item, step))
  const key = keyOf(step)
  if (typeof key === "string") return attribute(v, key)
  return key !== undefined && isSequence(v) ? v.value[key] : undefined
}

/** The part at the end of the path, without the marks of the values around it. */
export const getPath = (v: Value, path: Path): Value | undefined => {
  let current: Value | undefined = v
  for (const step of path) current = current && partAt(current, step)
  return current
}

const stepsEqual = (a: PathStep, b: PathStep): boolean =>
  typeof a === "string" || typeof b === "string" ? keyOf(a) === keyOf(b) : identical(a, b)

export const pathsEqual = (a: Path, b: Path): boolean =>
  a.length === b.length && a.every((step, i) => stepsEqual(step, b[i]!))

const quote = (text: string): string => JSON.stringify(text).replace(/[\p{Cc}\p{Bidi_Control}]/gu, unicodeEscape)

const formatStep = (step: PathStep): string => {
  if (typeof step === "string") return isPlainName(step) ? `.${step}` : `[${quote(step)}]`
  if (deepMarks(step) !== 0) return "[...]"
  if (step.kind === "string") return `[${quote(step.value)}]`
  if (step.kind === "number") return `[${Num.format(step.value)}]`
  return step.kind === "bool" ? `[${step.value}]` : "[...]"
}

/** As in an expression: `.a[0]["k"]`. A key that is marked, or is no primitive, shows as `[...]`. */
export const formatPath = (path: Path): string => path.map(formatStep).join("")

/** Rebuilds a value from the bottom up. The elements of one collection must keep having one type. */
export const transform = (v: Value, change: (value: Value, path: Path) => Value): Value => {
  const visit = (value: Value, path: Path): Value => {
    if (!isSequence(value) && !isMapping(value)) return change(value, path)
    const rebuilt = mapParts(value, (item, key) => visit(item, [...path, stepTo(value, key, item)]))
    return change(rebuilt, path)
  }
  return visit(v, [])
}

export const unknownAsNull = (v: Value): Value => {
  if (isWhollyKnown(v)) return v
  return isSequence(v) || isMapping(v) ? mapParts(v, unknownAsNull) : mark(nullValue(v.type), v.marks)
}

/** Every place that has one of the marks, outer ones first. */
export const markedPaths = (v: Value, marks: Marks): Array<Path> => {
  const found: Array<Path> = []
  const visit = (value: Value, path: Path): void => {
    if ((value.marks & marks) !== 0) found.push(path)
    if (!isSequence(value) && !isMapping(value)) return
    value.value.forEach((item: Value, key: Key) => {
      if ((item.holds & marks) !== 0) visit(item, [...path, stepTo(value, key, item)])
    })
  }
  if ((v.holds & marks) !== 0) visit(v, [])
  return found
}

const markBelow = (v: Value, paths: ReadonlyArray<Path>, marks: Marks, depth: number): Value => {
  if (v.kind === "unknown" || v.kind === "null" || v.kind === "set") return mark(v, marks)
  const own = paths.some((path) => path.length === depth) ? marks : 0
  if (!isSequence(v) && !isMapping(v)) return mark(v, own)
  const byKey = new Map<Key | undefined, Array<Path>>()
  for (const path of paths) {
    if (path.length === depth) continue
    const key = keyOf(path[depth]!)
    const group = byKey.get(key)
    if (group === undefined) byKey.set(key, [path])
    else group.push(path)
  }
  if (byKey.size === 0) return mark(v, own)
  const marked = mapParts(v, (item, key) => {
    const group = byKey.get(key)
    return group === undefined ? item : markBelow(item, group, marks, depth + 1)
  })
  // Marks change no type, so the result can go on sharing the old one.
  return marked === v ? mark(v, own) : create(v.kind, v.type, marked.value, v.marks | own, marked.holds | own)
}

/** Paths that do not exist are ignored. One that runs into an unknown, a null or a set marks that. */
export const markPaths = (v: Value, paths: ReadonlyArray<Path>, marks: Marks): Value =>
  paths.length === 0 ? v : markBelow(v, paths, marks, 0)
