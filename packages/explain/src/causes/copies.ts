// A provider may copy a sensitive argument into an attribute that it computes, as `terraform_data` does into `output`.
// The language puts no mark on the copy. An explanation is made to be passed around, so it hides the copy as well.
import type { BlockSchema } from "@planwright/model"
import {
  deepMarks,
  identical,
  isMapping,
  isSequence,
  mark,
  objectValue,
  SENSITIVE,
  transform,
  unmarkDeep,
} from "@planwright/values"
import type { Value } from "@planwright/values"

/** In another object, a shorter string is more likely equal by chance. */
const SHORTEST_TELLING = 6

/** The strings that are under a mark, or those that are not. */
const stringsOf = (value: Value, secret: boolean, found: Set<string>, isMarked = false): Set<string> => {
  const marked = isMarked || value.marks !== 0
  if (value.kind === "string" && value.value !== "" && marked === secret) found.add(value.value)
  if (isMapping(value) || isSequence(value)) {
    for (const item of value.value.values()) stringsOf(item, secret, found, marked)
  }
  return found
}

export const hideStrings = (value: Value, strings: ReadonlySet<string>): Value =>
  strings.size === 0
    ? value
    : transform(value, (part) => (part.kind === "string" && strings.has(part.value) ? mark(part, SENSITIVE) : part))

/** Marks the copies within one object. */
export const hideCopies = (object: Value, schema: BlockSchema): Value => {
  if (deepMarks(object) === 0 || object.marks !== 0 || !isMapping(object)) return object
  const secrets = stringsOf(object, true, new Set())
  const originals = [...object.value.values()].filter(
    (value) => deepMarks(value) !== 0 && value.kind !== "null" && value.kind !== "unknown" && value.kind !== "bool",
  )
  return objectValue(
    Array.from(object.value, ([name, value]) => {
      if (!schema.attributes.get(name)?.computed || value.marks !== 0) return [name, value] as const
      const original = deepMarks(value) === 0 && originals.find((each) => identical(unmarkDeep(each), value))
      return [name, original || hideStrings(value, secrets)] as const
    }),
  )
}

/** The copied strings of one object that references may have carried, unmarked, into others. */
export const copiedStrings = (object: Value, schema: BlockSchema): Array<string> => {
  const hidden = hideCopies(object, schema)
  if (hidden === object) return []
  const left = stringsOf(hidden, false, new Set())
  return [...stringsOf(object, false, new Set())].filter((text) => text.length >= SHORTEST_TELLING && !left.has(text))
}
