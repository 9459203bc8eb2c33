import { stringifyJson } from "@planwright/values"
import type { Json } from "@planwright/values"

const QUOTE = 0x22
const COMMA = 0x2c
const COLON = 0x3a
const BACKSLASH = 0x5c
const OPEN_ARRAY = 0x5b
const OPEN_OBJECT = 0x7b
/** In ASCII each closing bracket stands two places after its opening one. */
const closer = (opener: number): number => opener + 2

const isSpace = (code: number): boolean => code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09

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

/** Of one or more strings. A long list of plain ones is checked in one go. */
export const texts = (items: ReadonlyArray<string>): string =>
  SPECIAL.test(items.join("")) ? array(items.map(quote)) : `["${items.join('","')}"]`

export const object = (fields: Iterable<Field>): string => {
  let members = ""
  for (const field of fields) if (field[1] !== undefined) members += `${members && ","}${quote(field[0])}:${field[1]}`
  return `{${members}}`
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
  if (!/[ \n\r\t]/.test(json)) return json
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

/** The space that a state file's layout adds. No JSON string holds a line break, so a quote after one opens a string. */
const LAYOUT = /\n *(?:("[\w-]*":) )?/g

/** Whether two valid JSON texts differ in nothing but the space between their tokens. */
export const sameJson = (a: string, b: string): boolean => {
  // Most often one comes from a file and the other was just encoded, and this is many times quicker than the loop.
  if (a === b || a.replace(LAYOUT, "$1") === b) return true
  for (let i = 0, j = 0, inString = false, escaped = false; ; i++, j++) {
    if (!inString) {
      while (isSpace(a.charCodeAt(i))) i++
      while (isSpace(b.charCodeAt(j))) j++
    }
    if (i >= a.length || j >= b.length) return i >= a.length && j >= b.length
    const code = a.charCodeAt(i)
    if (code !== b.charCodeAt(j)) return false
    if (code === QUOTE && !escaped) inString = !inString
    escaped = code === BACKSLASH && !escaped
  }
}

/** Indenting deeper would make the text grow with the square of its depth. */
const MAX_INDENT = 64
const BREAKS = Array.from({ length: MAX_INDENT + 1 }, (_, depth) => `\n${"  ".repeat(depth)}`)

const lineBreak = (depth: number): string => BREAKS[Math.min(depth, MAX_INDENT)]!

/** Valid JSON text, laid out to stand at that depth of a file that is indented by two spaces. */
const indent = (text: string, depth: number): string => {
  const first = text.charCodeAt(0)
  if ((first !== OPEN_OBJECT && first !== OPEN_ARRAY) || text.length === 2) return text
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

export const indentedObject = (fields: Iterable<Field>, depth: number): string => {
  const inner = lineBreak(depth + 1)
  let text = ""
  for (const field of fields) {
    const json = field[1]
    if (json !== undefined) text += `${text === "" ? "{" : ","}${inner}${quote(field[0])}: ${indent(json, depth + 1)}`
  }
  return `${text}${lineBreak(depth)}}`
}

/** Stands for the array in the fields given to `objectAround`. No JSON text holds this character. */
export const ITEMS = "\0"

/** An indented object with one long array, in pieces, so that its text need never be copied. */
export function* objectAround<T>(
  fields: ReadonlyArray<Field>,
  depth: number,
  items: ReadonlyArray<T>,
  pieces: (item: T, depth: number) => Iterable<string>,
): Generator<string> {
  const [before, after] = indentedObject(fields, depth).split(ITEMS)
  yield `${before}[`
  for (const [index, item] of items.entries()) {
    yield (index > 0 ? "," : "") + lineBreak(depth + 2)
    yield* pieces(item, depth + 2)
  }
  yield `${items.length > 0 ? lineBreak(depth + 1) : ""}]${after}`
}
