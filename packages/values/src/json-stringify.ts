import { JsonNumber, RawJson } from "./json.ts"

const needsNoEscape = /^[ !#-%'-;=?-[\]-\u2027]*$/
const unsafeInPages = /[<>&\u2028\u2029]/g

export const unicodeEscape = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`

/** With the escapes of Go's encoder, which end up in hashes and in comparisons of `jsonencode` results. */
export const quoteJson = (text: string): string =>
  needsNoEscape.test(text) ? `"${text}"` : JSON.stringify(text.toWellFormed()).replace(unsafeInPages, unicodeEscape)

const isSpace = (code: number): boolean => code <= 0x20

/** Lays out JSON text as `write` would have. `margin` is a line break and the indentation at its start. */
const reindent = (text: string, indent: string, margin: string): string => {
  const margins = [margin]
  const parts: Array<string> = []
  let depth = 0
  let copied = 0
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === 0x22) {
      for (at++; at < text.length && text.charCodeAt(at) !== 0x22; at++) if (text.charCodeAt(at) === 0x5c) at++
    } else if (code === 0x2c || code === 0x3a) {
      parts.push(text.slice(copied, at + 1), code === 0x2c ? margins[depth]! : " ")
      copied = at + 1
    } else if (code === 0x5b || code === 0x7b) {
      parts.push(text.slice(copied, at + 1))
      while (isSpace(text.charCodeAt(at + 1))) at++
      copied = at + 1
      // In ASCII, each closing bracket comes two after its opening one.
      if (text.charCodeAt(at + 1) === code + 2) at++
      else parts.push((margins[++depth] ??= margins[depth - 1] + indent))
    } else if (code === 0x5d || code === 0x7d) {
      parts.push(text.slice(copied, at), margins[--depth]!)
      copied = at
    } else if (isSpace(code)) {
      parts.push(text.slice(copied, at))
      copied = at + 1
    }
  }
  parts.push(text.slice(copied))
  return parts.join("")
}

const write = (json: unknown, indent: string, margin: string): string => {
  if (typeof json === "string") return quoteJson(json)
  if (typeof json === "bigint") return json.toString()
  if (typeof json !== "object" || json === null) return JSON.stringify(json) ?? "null"
  if (json instanceof JsonNumber) return json.text
  if (json instanceof RawJson) return indent === "" ? json.text : reindent(json.text, indent, margin)
  const inner = margin + indent
  let text = ""
  if (Array.isArray(json)) {
    for (const item of json) text += (text === "" ? "[" : ",") + inner + write(item, indent, inner)
    return text === "" ? "[]" : `${text}${margin}]`
  }
  const colon = indent === "" ? ":" : ": "
  for (const [key, item] of json instanceof Map ? (json as Map<string, unknown>) : Object.entries(json)) {
    if (item !== undefined)
      text += (text === "" ? "{" : ",") + inner + quoteJson(key) + colon + write(item, indent, inner)
  }
  return text === "" ? "{}" : `${text}${margin}}`
}

/**
 * Writes `Json`, in which plain objects, JS numbers and `RawJson` may also appear. Undefined fields are left out.
 * `indent` is a string or a count of spaces, and applies inside `RawJson` too.
 */
export const stringifyJson = (json: unknown, indent: string | number = ""): string => {
  const unit = typeof indent === "number" ? " ".repeat(indent) : indent
  return write(json, unit, unit === "" ? "" : "\n")
}
