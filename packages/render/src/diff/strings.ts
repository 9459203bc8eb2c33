import { impliedValue, LimitExceeded, Mismatch, parseJson } from "@planwright/values"
import type { Value } from "@planwright/values"
import { printable } from "../terminal.ts"
import { alignInOrder } from "./align.ts"
import { inside, lineStart } from "./layout.ts"
import type { Place } from "./layout.ts"

/** The object or array that a string holds as JSON, if it does. */
export const embeddedJson = (value: Value | undefined): Value | undefined => {
  if (value?.kind !== "string" || (value.value[0] !== "{" && value.value[0] !== "[")) return undefined
  const json = parseJson(value.value)
  if (json instanceof Mismatch) return undefined
  try {
    return impliedValue(json)
  } catch (failure) {
    if (failure instanceof LimitExceeded) return undefined
    throw failure
  }
}

/** Lines get symbols only when there are two texts to compare. */
export const heredoc = (before: string, after: string, place: Place, comment: string): string => {
  // White space at the ends is left out, unless it is all that changes.
  const trim = before === after || before.trim() !== after.trim()
  const linesOf = (text: string): Array<string> => printable(trim ? text.trim() : text).split("\n")
  const inner = inside(place)
  let text = `<<-EOT${comment}\n`
  for (const [old, next] of alignInOrder(linesOf(before), linesOf(after), (line) => line)) {
    const edit = old === undefined ? "create" : next === undefined ? "delete" : "no-op"
    text += `${lineStart(inner, edit)}${old ?? next}\n`
  }
  return `${text}${lineStart(place)}EOT`
}
