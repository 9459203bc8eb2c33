import { stringifyJson } from "@planwright/values"
import type { Json } from "@planwright/values"
import { BACKSLASH, closer, COLON, COMMA, isSpace, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "./scanner.ts"

/** A field's name, and its value as JSON text in any layout. Undefined leaves the field out. */
export type Field = readonly [name: string, json: string | undefined]

// oxlint-disable-next-line no-control-regex -- these need an escape
const SPECIAL = /["\\<>&\u0000-\u001f\u007f-\uffff]/
const ESCAPED_BY_THE_ENGINES = /[<>&\u2028\u2029]/g

export const quote = (text: string): string =>
  SPECIAL.test(text)
    ? JSON.stringify(text).replace(ESCAPED_BY_THE_ENGINES, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)
    : `"${text}"`

export const optionalText = (text: string | undefined): string | undefined => (text ? quote(text) : undefined)

export const flag = (set: boolean): string | undefined => (set ? "true" : undefined)

export const array = (items: ReadonlyArray<string>): string => `[${items.join(",")}]`

export const object = (fields: Iterable<Field>): string => {
  const members: Array<string> = []
  for (const [name, json] of fields) if (json !== undefined) members.push(`${quote(name)}:${json}`)
  return `{${members.join(",")}}`
}

export const jsonFields = (fields: ReadonlyMap<string, Json> | undefined): Array<Field> =>
  fields ? Array.from(fields, ([name, json]) => [name, stringifyJson(json)]) : []

const stringEnd = (json: string, start: number): number => {
  for (let at = json.indexOf('"', start + 1); at !== -1; at = json.indexOf('"', at + 1)) {
    let before = at - 1
    while (json.charCodeAt(before) === BACKSLASH) before--
    if ((at - before) % 2 === 1) return at
  }
  return json.length
}

/** Valid JSON text, without the space between its tokens. */
export const compact = (json: string): string => {
  const parts: Array<string> = []
  let from = 0
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at)
    if (code === QUOTE) at = stringEnd(json, at)
    else if (isSpace(code)) {
      if (at > from) parts.push(json.slice(from, at))
      from = at + 1
    }
  }
  return from === 0 ? json : parts.join("") + json.slice(from)
}

/** Indenting deeper would make the text grow with the square of its depth. */
const MAX_INDENT = 64
const BREAKS = Array.from({ length: MAX_INDENT + 1 }, (_, depth) => `\n${"  ".repeat(depth)}`)

export const lineBreak = (depth: number): string => BREAKS[Math.min(depth, MAX_INDENT)]!

/** Valid JSON text, laid out to stand at that depth of a file that is indented by two spaces. */
export const indent = (text: string, depth: number): string => {
  const first = text.charCodeAt(0)
  if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) return text
  const laidOut = text.startsWith(lineBreak(depth + 1), 1) && text.endsWith(lineBreak(depth), text.length - 1)
  if (laidOut) return text
  const json = compact(text)
  const parts: Array<string> = []
  let from = 0
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at)
    if (code === QUOTE) at = stringEnd(json, at)
    else if (code === COMMA || code === COLON) {
      parts.push(json.slice(from, (from = at + 1)), code === COMMA ? lineBreak(depth) : " ")
    } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (json.charCodeAt(at + 1) === closer(code)) at++
      else parts.push(json.slice(from, (from = at + 1)), lineBreak(++depth))
    } else if (code === closer(OPEN_OBJECT) || code === closer(OPEN_ARRAY)) {
      parts.push(json.slice(from, (from = at)), lineBreak(--depth))
    }
  }
  parts.push(json.slice(from))
  return parts.join("")
}

const enclose = (open: string, members: ReadonlyArray<string>, close: string, depth: number): string => {
  const inner = lineBreak(depth + 1)
  return members.length === 0 ? open + close : open + inner + members.join(`,${inner}`) + lineBreak(depth) + close
}

/** Its items must be laid out already, one level deeper. */
export const indentedArray = (items: ReadonlyArray<string>, depth: number): string => enclose("[", items, "]", depth)

export const indentedObject = (fields: Iterable<Field>, depth: number): string => {
  const members: Array<string> = []
  for (const [name, json] of fields) if (json !== undefined) members.push(`${quote(name)}: ${indent(json, depth + 1)}`)
  return enclose("{", members, "}", depth)
}
