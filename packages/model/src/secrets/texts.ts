import { deepMarks, isMapping, isSequence, Num } from "@planwright/values"
import type { MappingValue, Value } from "@planwright/values"
import { hashOf } from "./finder.ts"

/** Starts a signature, and no text that anyone writes. */
export const SIGNATURE = "\0\0\0"

/** A string or a number as it is printed. */
export const textOf = (value: Value): string | undefined => {
  if (value.kind === "number") return Num.format(value.value)
  return value.kind === "string" ? value.value : undefined
}

/**
 * A text that stands for a whole map, by which a copy is found even if its keys are plain words and its values short.
 * A resource's object gets none: it may be used as a whole in a sensitive output, and must stay readable in the plan.
 */
const signatureOf = ({ value: entries }: MappingValue): string | undefined => {
  if (entries.size === 0 || entries.has("id")) return undefined
  let digest = 0
  for (const [key, part] of entries)
    digest = hashOf(`${digest} ${key} ${part.kind === "bool" ? part.value : textOf(part)}`)
  return `${SIGNATURE}${digest}`
}

/** A map's keys, and its signature. */
export const keysOf = (mapping: MappingValue): ReadonlyArray<string> => {
  const signature = signatureOf(mapping)
  return signature === undefined ? [...mapping.value.keys()] : [...mapping.value.keys(), signature]
}

export type TextVisitor = (text: string, isKey: boolean) => void

const visitParts = (value: Value, visit: TextVisitor, enter: (part: Value, visit: TextVisitor) => void): void => {
  const text = textOf(value)
  if (text !== undefined) visit(text, false)
  if (isMapping(value)) for (const key of keysOf(value)) visit(key, true)
  if (isMapping(value) || isSequence(value)) for (const part of value.value.values()) enter(part, visit)
}

const visitAll = (value: Value, visit: TextVisitor): void => visitParts(value, visit, visitAll)

/** Visits the strings, numbers and keys that are under no mark. */
export const visitOpenTexts = (value: Value, visit: TextVisitor): void => {
  if (value.marks === 0) visitParts(value, visit, visitOpenTexts)
}

/** Visits the strings, numbers and keys that are under a mark. `seen` spares a second walk of a shared value. */
export const visitMarkedTexts = (value: Value, visit: TextVisitor, seen?: WeakSet<Value>): void => {
  if (deepMarks(value) === 0) return
  if (!isMapping(value) && !isSequence(value)) return visitAll(value, visit)
  if (seen?.has(value)) return
  seen?.add(value)
  if (value.marks !== 0) return visitAll(value, visit)
  for (const part of value.value.values()) visitMarkedTexts(part, visit, seen)
}
