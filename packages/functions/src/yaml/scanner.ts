import { CallFailure } from "@planwright/hcl"

const ESCAPES: ReadonlyMap<string, string> = new Map(
  Array.from("0abt\tnvfre \"'/\\N_LP", (letter, index) => [
    letter,
    "\0\x07\b\t\t\n\v\f\r\x1b \"'/\\\x85\xa0\u2028\u2029".charAt(index),
  ]),
)
const HEX_DIGITS: ReadonlyMap<string, number> = new Map([
  ["x", 2],
  ["u", 4],
  ["U", 8],
])

const BLOCK_WORD = /.*?(?=:?(?:[ \t\n]|$))/sy
const FLOW_WORD = /.*?(?=:?(?:[ \t\n]|$)|[,?[\]{}])/sy
const QUOTED_RUN = /[^ \t\n'"\\]*/y
const BLANKS = /[ \t]*/y
const REST_OF_LINE = /[^\n]*/y

/** One line break reads as a space, and more as one fewer. */
const folded = (breaks: number): string => (breaks === 1 ? " " : "\n".repeat(breaks - 1))

/** A place in YAML text, and the reading of what lies between structure: blanks, comments and scalars. */
export class Scanner {
  readonly text: string
  at = 0
  lineStart = 0

  constructor(source: string) {
    this.text = source.replace(/^\ufeff/, "").replace(/\r\n?|\x85/g, "\n")
    const control = this.text.search(/[^\t\n\x20-\x7e\xa0-\ufffd]/)
    if (control >= 0) this.fail("a control character must be written as an escape", control)
  }

  fail(problem: string, at: number = this.at): never {
    const lines = this.text.slice(0, at).split("\n")
    throw new CallFailure(
      `The YAML is invalid at line ${lines.length}, column ${lines.at(-1)!.length + 1}: ${problem}.`,
      0,
    )
  }

  get column(): number {
    return this.at - this.lineStart
  }

  /** Empty at the end. */
  peek(ahead: number = 0): string {
    return this.text.charAt(this.at + ahead)
  }

  blankAt(ahead: number): boolean {
    return " \t\n".includes(this.peek(ahead))
  }

  /** Whether the sign stands here by itself, and so does not start a word. */
  atIndicator(sign: string): boolean {
    return this.text.startsWith(sign, this.at) && this.blankAt(sign.length)
  }

  atDocumentEdge(): boolean {
    return this.at >= this.text.length || (this.column === 0 && (this.atIndicator("---") || this.atIndicator("...")))
  }

  /** Consumes what a sticky pattern matches here, within the line. */
  take(pattern: RegExp): string {
    const start = this.at
    pattern.lastIndex = start
    if (pattern.test(this.text)) this.at = pattern.lastIndex
    return this.text.slice(start, this.at)
  }

  private nextLine(): void {
    this.lineStart = ++this.at
  }

  /** Moves past blanks and comments. Outside brackets, a tab may not stand where a key could start. */
  skip(inFlow: boolean, keyMayStart: boolean = false): void {
    for (let tabs = inFlow || !keyMayStart; ;) {
      const next = this.peek()
      if (next === " " || (next === "\t" && tabs)) this.at++
      else if (next === "#") this.take(REST_OF_LINE)
      else if (next === "\t") this.fail("a tab cannot indent")
      else if (next !== "\n") return
      else {
        this.nextLine()
        tabs = inFlow
      }
    }
  }

  /** Moves past white space inside a scalar, and counts its line breaks. */
  private skipBreaks(tabsFromColumn: number): number {
    for (let breaks = 0; ;) {
      const next = this.peek()
      if (next === "\t" && breaks > 0 && this.column < tabsFromColumn) this.fail("a tab cannot indent")
      if (next === " " || next === "\t") this.at++
      else if (next !== "\n") return breaks
      else {
        this.nextLine()
        breaks++
      }
    }
  }

  /** `indent` is the column of the collection around it. */
  plain(indent: number, inFlow: boolean): string {
    const word = inFlow ? FLOW_WORD : BLOCK_WORD
    let result = this.take(word)
    for (;;) {
      const { at } = this
      const breaks = this.skipBreaks(indent + 1)
      const gap = breaks > 0 ? folded(breaks) : this.text.slice(at, this.at)
      const ended = gap === "" || this.peek() === "#" || this.atDocumentEdge() || (!inFlow && this.column <= indent)
      const next = ended ? "" : this.take(word)
      if (next === "") return result
      result += gap + next
    }
  }

  quoted(): string {
    const start = this.at++
    const quote = this.text.charAt(start)
    for (let result = ""; ;) {
      if (this.atDocumentEdge()) this.fail("this quote is never closed", start)
      result += this.take(QUOTED_RUN)
      const next = this.peek()
      if (this.blankAt(0)) {
        const gapStart = this.at
        const breaks = this.skipBreaks(0)
        result += breaks > 0 ? folded(breaks) : this.text.slice(gapStart, this.at)
        continue
      }
      this.at++
      if (next === "\\" && quote === '"') result += this.escape()
      else if (next !== quote) result += next
      else if (quote === "'" && this.peek() === "'") result += this.text.charAt(this.at++)
      else return result
    }
  }

  private escape(): string {
    const letter = this.peek()
    if (letter === "\n") return "\n".repeat(this.skipBreaks(0) - 1)
    this.at++
    const digits = HEX_DIGITS.get(letter)
    if (digits === undefined) return ESCAPES.get(letter) ?? this.fail("there is no such escape", this.at - 2)
    const hex = this.text.slice(this.at, this.at + digits)
    const code = hex.length === digits && /^[\da-f]+$/i.test(hex) ? parseInt(hex, 16) : Infinity
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) this.fail("this escape names no character")
    this.at += digits
    return String.fromCodePoint(code)
  }

  /** A literal (`|`) or folded (`>`) scalar. */
  block(parentIndent: number): string {
    const header = this.take(/[|>](?:[+-][1-9]?|[1-9][+-]?)?/y)
    this.take(BLANKS)
    if (this.peek() === "#") this.take(REST_OF_LINE)
    if (!this.blankAt(0)) this.fail("the text of a block scalar starts on the next line")
    if (this.peek() === "\n") this.nextLine()

    const step = /\d/.exec(header)?.[0]
    let indent = step ? Math.max(parentIndent, 0) + Number(step) : Infinity
    let deepest = 0
    const emptyLines = (): number => {
      for (let count = 0; ; count++) {
        while (this.column < indent && this.peek() === " ") this.at++
        deepest = Math.max(deepest, this.column)
        if (this.column < indent && this.peek() === "\t") this.fail("a tab cannot indent")
        if (this.peek() !== "\n") return count
        this.nextLine()
      }
    }
    let empty = emptyLines()
    if (!step) indent = Math.max(deepest, parentIndent + 1, 1)

    let result = ""
    let lineEnd = ""
    for (let foldable = false; this.column === indent && this.peek() !== ""; empty = emptyLines()) {
      const flush = header.startsWith(">") && !this.blankAt(0)
      result += foldable && flush ? folded(empty + 1) : lineEnd + "\n".repeat(empty)
      foldable = flush
      result += this.take(REST_OF_LINE)
      lineEnd = this.peek()
      if (lineEnd) this.nextLine()
    }
    return header.includes("-") ? result : result + lineEnd + (header.includes("+") ? "\n".repeat(empty) : "")
  }
}
