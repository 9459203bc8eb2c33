import type { Binary } from "../expression.ts"

export type Token =
  | Binary["operator"]
  | ("{" | "}" | "[" | "]" | "(" | ")" | "," | "." | "..." | ":" | "::" | "?" | "=" | "=>" | "!")
  | "name"
  | "number"
  /** A whole quoted string with nothing in it to decode. */
  | "string"
  | ("openQuote" | "closeQuote" | "openHeredoc" | "closeHeredoc")
  /** The literal text of a template, up to the end of its line. */
  | "text"
  /** Each includes its strip marker, if it has one. */
  | ("${" | "%{" | "closeSequence")
  /** The end of a line, inside quotes. */
  | "brokenString"
  | "invalid"
  | "eof"

interface Mode {
  readonly kind: "quoted" | "heredoc" | "bare" | "sequence"
  /** The line that closes a heredoc. */
  readonly marker: string
  /** Braces open inside a sequence. */
  braces: number
  readonly outer: Mode | undefined
}

const TAB = 9
const LINE_FEED = 10
const RETURN = 13
const SPACE = 32
const QUOTE = 34
const HASH = 35
const DOLLAR = 36
const PERCENT = 37
const STAR = 42
const SLASH = 47
const BACKSLASH = 92
const OPEN_BRACE = 123
const TILDE = 126

// Sticky patterns run as machine code from their first use, long before a loop would be optimised.
const SPACES = / +/y
const ASCII_NAME = /[\w-]*/y
/** Made on demand, because a Unicode class takes about a millisecond to build. */
const anyName = (): RegExp => /[\p{ID_Start}_][\p{ID_Continue}-]*/uy
const PLAIN_TEXT = /[^"\\$%\r\n]*/y

/** Where the match of a sticky pattern ends, or `from` if there is none. */
const matchEnd = (pattern: RegExp, text: string, from: number): number => {
  pattern.lastIndex = from
  return pattern.test(text) ? pattern.lastIndex : from
}

const isDigit = (code: number): boolean => code >= 48 && code <= 57

export const isIdentifier = (text: string): boolean =>
  /^[A-Za-z_][\w-]*$/.test(text) || (text !== "" && matchEnd(anyName(), text, 0) === text.length)

/** Holds one token at a time. White space and comments lie between `previousEnd` and `start`. */
export class Scanner {
  readonly text: string
  token: Token = "eof"
  start = 0
  end = 0
  previousEnd = 0
  /** The first line break before the token, or -1. */
  newlineAt = -1
  /** Whether a name token has characters outside ASCII. */
  wideName = false
  private mode: Mode | undefined = undefined

  constructor(text: string, isTemplate = false) {
    this.text = text
    if (isTemplate) this.enter("bare")
  }

  get inTemplate(): boolean {
    return this.mode !== undefined
  }

  next(): void {
    this.previousEnd = this.end
    this.newlineAt = -1
    const mode = this.mode
    this.token = mode === undefined || mode.kind === "sequence" ? this.scanCode(mode) : this.scanTemplate(mode)
  }

  /** Goes back to a token that is outside every template. */
  rewind(offset: number): void {
    this.mode = undefined
    this.end = offset
    this.next()
  }

  private enter(kind: Mode["kind"], marker = ""): void {
    this.mode = { kind, marker, braces: 0, outer: this.mode }
  }

  private take(token: Token, length: number): Token {
    this.end = this.start + length
    return token
  }

  private skipTrivia(): number {
    const text = this.text
    let at = this.end
    while (at < text.length) {
      const code = text.charCodeAt(at)
      if (code === SPACE) {
        at = text.charCodeAt(at + 1) === SPACE ? matchEnd(SPACES, text, at) : at + 1
      } else if (code === LINE_FEED || (code === RETURN && text.charCodeAt(at + 1) === LINE_FEED)) {
        if (this.newlineAt < 0) this.newlineAt = at
        at++
      } else if (code === HASH || (code === SLASH && text.charCodeAt(at + 1) === SLASH)) {
        at = this.lineEnd(at)
      } else if (code === SLASH && text.charCodeAt(at + 1) === STAR) {
        const close = text.indexOf("*/", at + 2)
        if (close < 0) break
        at = close + 2
      } else if (code === TAB) at++
      else break
    }
    return at
  }

  private lineEnd(from: number): number {
    const at = this.text.indexOf("\n", from)
    return at < 0 ? this.text.length : at
  }

  private scanCode(sequence: Mode | undefined): Token {
    const text = this.text
    const at = (this.start = this.skipTrivia())
    if (at >= text.length) return this.take("eof", 0)
    const code = text.charCodeAt(at)
    if ((code >= 97 && code <= 122) || (code >= 65 && code <= 90) || code === 95 || code > 127) return this.scanName()
    if (isDigit(code)) return this.scanNumber()
    if (code === QUOTE) {
      const end = matchEnd(PLAIN_TEXT, text, at + 1)
      if (text.charCodeAt(end) === QUOTE) return this.take("string", end + 1 - at)
      this.enter("quoted")
      return this.take("openQuote", 1)
    }
    return this.scanSymbol(text[at]!, text[at + 1], sequence)
  }

  private scanName(): Token {
    const { text, start } = this
    this.end = matchEnd(ASCII_NAME, text, start)
    this.wideName = text.charCodeAt(this.end) > 127
    if (!this.wideName) return "name"
    this.end = matchEnd(anyName(), text, start)
    return this.end > start ? "name" : this.take("invalid", text.codePointAt(start)! > 0xffff ? 2 : 1)
  }

  /** Takes every dot and exponent that a digit follows, so that `1.2.3` is one bad number. */
  private scanNumber(): Token {
    const text = this.text
    for (let at = this.start; ; at++) {
      if (text[at] === ".") continue
      if (text[at] === "e" || text[at] === "E") at += text[at + 1] === "+" || text[at + 1] === "-" ? 2 : 1
      if (!isDigit(text.charCodeAt(at))) return "number"
      this.end = at + 1
    }
  }

  private scanSymbol(first: string, second: string | undefined, sequence: Mode | undefined): Token {
    switch (first) {
      case "=":
        return second === "=" ? this.take("==", 2) : second === ">" ? this.take("=>", 2) : this.take("=", 1)
      case ".":
        return second === "." && this.text[this.start + 2] === "." ? this.take("...", 3) : this.take(".", 1)
      case "{":
        if (sequence !== undefined) sequence.braces++
        return this.take("{", 1)
      case "}":
        if (sequence === undefined || sequence.braces-- > 0) return this.take("}", 1)
        this.mode = sequence.outer
        return this.take("closeSequence", 1)
      case ",":
      case "[":
      case "]":
      case "(":
      case ")":
      case "?":
      case "+":
      case "-":
      case "*":
      case "%":
        return this.take(first, 1)
      case "/":
        return second === "*" ? this.take("invalid", this.text.length - this.start) : this.take("/", 1)
      case ":":
        return second === ":" ? this.take("::", 2) : this.take(":", 1)
      case "!":
        return second === "=" ? this.take("!=", 2) : this.take("!", 1)
      case ">":
        return second === "=" ? this.take(">=", 2) : this.take(">", 1)
      case "<":
        return second === "<" ? this.scanHeredocOpening() : second === "=" ? this.take("<=", 2) : this.take("<", 1)
      case "&":
        return second === "&" ? this.take("&&", 2) : this.take("invalid", 1)
      case "|":
        return second === "|" ? this.take("||", 2) : this.take("invalid", 1)
      case "~":
        if (second !== "}" || sequence?.braces !== 0) return this.take("invalid", 1)
        this.mode = sequence.outer
        return this.take("closeSequence", 2)
      default:
        return this.take("invalid", 1)
    }
  }

  private scanHeredocOpening(): Token {
    const text = this.text
    const from = this.start + (text[this.start + 2] === "-" ? 3 : 2)
    const to = matchEnd(anyName(), text, from)
    const newline = text.charCodeAt(to) === RETURN ? to + 1 : to
    if (to === from || text.charCodeAt(newline) !== LINE_FEED) return this.take("invalid", 2)
    this.enter("heredoc", text.slice(from, to))
    return this.take("openHeredoc", newline + 1 - this.start)
  }

  private scanTemplate(mode: Mode): Token {
    const text = this.text
    const at = (this.start = this.end)
    if (at >= text.length) return "eof"
    const code = text.charCodeAt(at)
    if ((code === DOLLAR || code === PERCENT) && text.charCodeAt(at + 1) === OPEN_BRACE) {
      this.enter("sequence")
      return this.take(code === DOLLAR ? "${" : "%{", text.charCodeAt(at + 2) === TILDE ? 3 : 2)
    }
    if (mode.kind === "quoted") {
      if (code === QUOTE) {
        this.mode = mode.outer
        return this.take("closeQuote", 1)
      }
      if (code === LINE_FEED || code === RETURN) {
        // A quote is most likely missing, so the next line is read as code.
        this.mode = undefined
        return "brokenString"
      }
    } else if (mode.kind === "heredoc" && text.charCodeAt(at - 1) === LINE_FEED) {
      const line = text.slice(at, this.lineEnd(at))
      if (line.trim() === mode.marker) {
        this.mode = mode.outer
        return this.take("closeHeredoc", line.length - (line.endsWith("\r") ? 1 : 0))
      }
    }
    this.end = this.textEnd(mode.kind === "quoted")
    return "text"
  }

  private textEnd(quoted: boolean): number {
    const text = this.text
    let at = this.start
    while ((at = matchEnd(PLAIN_TEXT, text, at)) < text.length) {
      const code = text.charCodeAt(at)
      const second = text.charCodeAt(at + 1)
      if (code === DOLLAR || code === PERCENT) {
        if (second === OPEN_BRACE) break
        at += second === code && text.charCodeAt(at + 2) === OPEN_BRACE ? 3 : 1
      } else if (!quoted) {
        at++
        if (code === LINE_FEED) break
      } else if (code === BACKSLASH) at += second === QUOTE || second === BACKSLASH ? 2 : 1
      else break
    }
    return at
  }
}
