import { Mismatch, parseJson } from "@planwright/values"
import type { Json } from "@planwright/values"

/** What is wrong with a text, and where. It never quotes the text, which can hold secrets. */
export class Malformed extends Error {
  readonly offset: number

  constructor(message: string, offset: number) {
    super(message)
    this.offset = offset
  }
}

export const QUOTE = 0x22
export const COMMA = 0x2c
export const COLON = 0x3a
export const BACKSLASH = 0x5c
export const OPEN_ARRAY = 0x5b
export const OPEN_OBJECT = 0x7b
/** In ASCII each closing bracket stands two places after its opening one. */
export const closer = (opener: number): number => opener + 2

export const isSpace = (code: number): boolean => code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09

const LITERAL = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y
// oxlint-disable-next-line no-control-regex -- JSON forbids these in strings
const PLAIN = /[^"\\\u0000-\u001f]*/y

/** Reads JSON piece by piece, so that a value can be checked and kept as text without becoming a tree. */
export class Scanner {
  readonly #text: string
  #at = 0

  constructor(text: string) {
    this.#text = text
  }

  fail(message: string): never {
    throw new Malformed(this.#at < this.#text.length ? message : "the text ends too early", this.#at)
  }

  /** Calls `read` at each field's value, which it must consume. Null counts as an empty object. */
  fields(read: (name: string) => void): void {
    this.#members(OPEN_OBJECT, "an object", () => {
      const name = this.string()
      this.#expect(COLON, "a colon")
      read(name)
    })
  }

  /** Calls `read` at each item, which it must consume. Null counts as an empty array. */
  items(read: () => void): void {
    this.#members(OPEN_ARRAY, "an array", read)
  }

  list<T>(read: () => T): Array<T> {
    const items: Array<T> = []
    this.items(() => items.push(read()))
    return items
  }

  /** Consumes a null, if one comes next. */
  null(): boolean {
    if (this.#peek() !== 0x6e) return false
    this.#skipLiteral()
    return true
  }

  get atString(): boolean {
    return this.#peek() === QUOTE
  }

  string(): string {
    this.#peek()
    const start = this.#at
    const escaped = this.#skipString()
    return escaped
      ? (JSON.parse(this.#text.slice(start, this.#at)) as string)
      : this.#text.slice(start + 1, this.#at - 1)
  }

  wholeNumber(): number {
    const value = Number(this.raw())
    return Number.isSafeInteger(value) && value >= 0 ? value : this.fail("a whole number was expected")
  }

  boolean(): boolean {
    const text = this.raw()
    return text === "true" || (text !== "false" && this.fail("true or false was expected"))
  }

  json(): Json {
    return this.accept(parseJson(this.raw()), "a value")
  }

  accept<T>(result: T | Mismatch, subject: string): T {
    return result instanceof Mismatch ? this.fail(`${subject} is not valid`) : result
  }

  /** The text of the next value, checked. */
  raw(): string {
    this.#peek()
    const start = this.#at
    const open: Array<number> = []
    do {
      if (open.at(-1) === OPEN_OBJECT) {
        this.#skipString()
        this.#expect(COLON, "a colon")
      }
      const code = this.#peek()
      if (code === QUOTE) this.#skipString()
      else if (code !== OPEN_OBJECT && code !== OPEN_ARRAY) this.#skipLiteral()
      else {
        this.#at++
        if (!this.#take(closer(code))) {
          open.push(code)
          continue
        }
      }
      while (open.length > 0 && !this.#take(COMMA)) this.#expect(closer(open.pop()!), "a comma or a closing bracket")
    } while (open.length > 0)
    return this.#text.slice(start, this.#at)
  }

  /** Reads a value once for each distinct text of it, so that equal values are shared. */
  shared<T>(cache: Map<string, T>, read: () => T): T {
    const start = this.#at
    const text = this.raw()
    let value = cache.get(text)
    if (value === undefined) {
      this.#at = start
      cache.set(text, (value = read()))
    }
    return value
  }

  end(): void {
    if (!Number.isNaN(this.#peek())) this.fail("more text follows the end")
  }

  #members(opener: number, what: string, read: () => void): void {
    if (this.null()) return
    this.#expect(opener, what)
    if (this.#take(closer(opener))) return
    do read()
    while (this.#take(COMMA))
    this.#expect(closer(opener), "a comma or a closing bracket")
  }

  #peek(): number {
    const text = this.#text
    let at = this.#at
    let code = text.charCodeAt(at)
    while (isSpace(code)) code = text.charCodeAt(++at)
    this.#at = at
    return code
  }

  #take(code: number): boolean {
    if (this.#peek() !== code) return false
    this.#at++
    return true
  }

  #expect(code: number, what: string): void {
    if (!this.#take(code)) this.fail(`${what} was expected`)
  }

  #skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at
    if (!pattern.test(this.#text)) return false
    this.#at = pattern.lastIndex
    return true
  }

  #skipLiteral(): void {
    if (!this.#skip(LITERAL)) this.fail("a value was expected")
  }

  /** Says whether it held an escape. */
  #skipString(): boolean {
    this.#expect(QUOTE, "a string")
    for (let escaped = false; ; escaped = true) {
      this.#skip(PLAIN)
      if (this.#text.charCodeAt(this.#at) === QUOTE) {
        this.#at++
        return escaped
      }
      if (!this.#skip(ESCAPE)) this.fail("a string holds a character that must be escaped")
    }
  }
}
