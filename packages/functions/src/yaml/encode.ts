import { isMapping, isSequence, Num, type Value } from "@planwright/values"
import { checkTextLength } from "../define.ts"

const WIDTH = 80
const LONGEST_IMPLICIT_KEY = 128

const BREAK = /[\n\r\x85\u2028\u2029]/
const NEEDS_ESCAPE = /[^ !#-[\]-~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu
/** What a literal block would lose: unprintable characters, and spaces at the end of a line. */
const NEEDS_QUOTES = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]| (?:$|[\n\u2028\u2029])/

const escape = (character: string): string => {
  const short = '0abtnvfre"\\NLP_'['\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029\xa0'.indexOf(character)]
  if (short !== undefined) return `\\${short}`
  const hex = character.codePointAt(0)!.toString(16).toUpperCase()
  return hex.length <= 2
    ? `\\x${hex.padStart(2, "0")}`
    : hex.length <= 4
      ? `\\u${hex.padStart(4, "0")}`
      : `\\U${hex.padStart(8, "0")}`
}

/** After a leading byte-order mark, the reference engines escape every character. */
const escaped = (text: string): string => text.replace(text.startsWith("\ufeff") ? /[^]/gu : NEEDS_ESCAPE, escape)

class Encoder {
  text = ""
  private column = 0

  private write(piece: string): void {
    this.text += piece
    this.column += piece.length
    checkTextLength(this.text.length)
  }

  startLine(indent: number): void {
    if (this.column > 0) this.text += "\n"
    this.column = 0
    this.write(" ".repeat(indent))
  }

  /** Folds at the first space of a run, once past the width. */
  private quoted(text: string, indent: number): void {
    const whole = escaped(text)
    this.write('"')
    if (this.column + whole.length <= WIDTH) return this.write(`${whole}"`)
    for (const { 0: piece, index } of whole.matchAll(/ +|[^ ]+/g)) {
      if (piece.startsWith(" ") && this.column > WIDTH && index > 0 && index < whole.length - 1) {
        this.startLine(indent)
        if (piece.length > 1) this.write(`\\${piece.slice(1)}`)
      } else this.write(piece)
    }
    this.write('"')
  }

  private literal(text: string, indent: number): void {
    const endsInBreak = (end: number): boolean => BREAK.test(text.at(end) ?? "\n")
    const chomping = !endsInBreak(-1) ? "-" : endsInBreak(-2) ? "+" : ""
    this.write(`|${/^[ \n\u2028\u2029]/.test(text) ? "2" : ""}${chomping}\n`)
    this.write(text.replace(/[^\n\u2028\u2029]+/g, (line) => " ".repeat(indent) + line))
    if (endsInBreak(-1)) this.column = 0
  }

  private string(text: string, indent: number): void {
    if (text.includes("\n") && !NEEDS_QUOTES.test(text)) this.literal(text, indent)
    else this.quoted(text, indent)
  }

  private entry(key: string, value: Value, indent: number): void {
    if (BREAK.test(key) || Buffer.byteLength(key) > LONGEST_IMPLICIT_KEY) {
      this.write("? ")
      this.string(key, indent + 2)
      this.startLine(indent)
      this.write(": ")
      return this.node(value, indent + 2)
    }
    this.write(`"${escaped(key)}":`)
    const flush = isSequence(value) && value.value.length > 0
    if (flush || (isMapping(value) && value.value.size > 0)) this.startLine(flush ? indent : indent + 2)
    else this.write(" ")
    this.node(value, flush ? indent : indent + 2)
  }

  /** Starts where the text has got to. `indent` is for its further lines. */
  node(value: Value, indent: number): void {
    let count = 0
    if (isSequence(value)) {
      for (const item of value.value) {
        if (count++ > 0) this.startLine(indent)
        this.write("- ")
        this.node(item, indent + 2)
      }
      if (count === 0) this.write("[]")
    } else if (isMapping(value)) {
      for (const [key, item] of value.value) {
        if (count++ > 0) this.startLine(indent)
        this.entry(key, item, indent)
      }
      if (count === 0) this.write("{}")
    } else if (value.kind === "string") this.string(value.value, indent || 2)
    else this.write(value.kind === "number" ? Num.format(value.value) : JSON.stringify(value.value))
  }
}

/** The value must be wholly known. */
export const encodeYaml = (value: Value): string => {
  const encoder = new Encoder()
  encoder.node(value, 0)
  encoder.startLine(0)
  const bare = value.kind === "null" || value.kind === "number" || value.kind === "bool"
  return bare ? `${encoder.text}...\n` : encoder.text
}
