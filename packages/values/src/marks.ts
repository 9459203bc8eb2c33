import { holdsOf, isMapping, isSequence, partsOf } from "./inspect.ts"
import { create, MARKS, remarked } from "./primitives.ts"
import { type Marks, UNKNOWN, type Value } from "./value.ts"

/** Adds to the value's own marks. */
export const mark = (v: Value, marks: Marks): Value => {
  const all = v.marks | (marks & MARKS)
  return all === v.marks ? v : remarked(v, all, v.holds)
}

/** Removes the value's own marks, and leaves those of its parts. */
export const unmark = (v: Value): Value =>
  v.marks === 0 ? v : remarked(v, 0, v.kind === "unknown" ? UNKNOWN : holdsOf(partsOf(v)))

export const deepMarks = (v: Value): Marks => v.holds & MARKS

/** Removes the given marks at every depth. */
export const removeMark = (v: Value, marks: Marks): Value => {
  if ((v.holds & marks) === 0) return v
  const own = v.marks & ~marks
  const holds = v.holds & ~marks
  if (isMapping(v)) {
    const entries = new Map<string, Value>()
    for (const [key, item] of v.value) entries.set(key, removeMark(item, marks))
    return create(v.kind, v.type, entries, own, holds)
  }
  if (!isSequence(v) || v.kind === "set") return remarked(v, own, holds)
  const items = v.value.map((item) => removeMark(item, marks))
  return create(v.kind, v.type, items, own, holds)
}

export const unmarkDeep = (v: Value): Value => removeMark(v, MARKS)
