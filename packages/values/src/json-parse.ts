import { type Json, JsonNumber } from "./json.ts"
import { limits } from "./limits.ts"
import { Mismatch } from "./mismatch.ts"

/** A type takes two levels of JSON for each of its own, and documents put more around it. */
const MAX_DEPTH = 4 * limits.nestingDepth
const KEY_SLOTS = 512

const QUOTE = 0x22
const COMMA = 0x2c
const COLON = 0x3a
const BACKSLASH = 0x5c
const OPEN_ARRAY = 0x5b
const CLOSE_ARRAY = 0x5d
const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d

const numberPattern = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y

/** Says what is wrong with a property, given those before it. */
export type PropertyCheck = (key: string, item: Json, earlier: ReadonlyMap<string, Json>) => string | undefined

/** Each reading method answers undefined once it has recorded a `problem`. */
export class JsonParser {
  readonly #text: string
  readonly #checkProperty: PropertyCheck | undefined
  /** Recent keys. Documents repeat a few, and reusing them saves both memory and hashing. */
  readonly #keys: Array<string | undefined> | undefined
  #at = 0
  #problem = ""

  constructor(text: string, checkProperty?: PropertyCheck) {
    this.#text = text
    this.#checkProperty = checkProperty
    this.#keys = text.length > 16 * KEY_SLOTS ? Array.from({ length: KEY_SLOTS }) : undefined
  }

  /** Reads one value, after which the text must end or go on with one of the `closers`. */
  document(closers: string): Json | Mismatch {
    const json = this.#value(0)
    if (json === undefined) return this.#failure()
    if (Number.isNaN(this.#next()) || closers.includes(this.#text.charAt(this.#at))) return json
    this.#fail("there is more text after the value")
    return this.#failure()
  }

  #failure(): Mismatch {
    let line = 1
    let lineStart = 0
    for (let i = this.#text.indexOf("\n"); i >= 0 && i < this.#at; i = this.#text.indexOf("\n", i + 1)) {
      line++
      lineStart = i + 1
    }
    return new Mismatch(`${this.#problem} at line ${line}, column ${this.#at - lineStart + 1}`)
  }

  #fail(problem: string): undefined {
    this.#problem = this.#at >= this.#text.length ? "the JSON text ends too early" : problem
    return undefined
  }

  /** Skips white space, and answers the character that follows it, or NaN at the end. */
  #next(): number {
    const text = this.#text
    for (let at = this.#at; at < text.length; at++) {
      const code = text.charCodeAt(at)
      if (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09) continue
      this.#at = at
      return code
    }
    this.#at = text.length
    return Number.NaN
  }

  #take(code: number): boolean {
    if (this.#next() !== code) return false
    this.#at++
    return true
  }

  #value(depth: number): Json | undefined {
    const code = this.#next()
    if (code === QUOTE) return this.#string(undefined)
    if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (depth >= MAX_DEPTH) return this.#fail(`the nesting passes the limit of ${MAX_DEPTH} levels`)
      this.#at++
      return code === OPEN_OBJECT ? this.#object(depth + 1) : this.#array(depth + 1)
    }
    if (code === 0x6e) return this.#word("null", null)
    if (code === 0x74) return this.#word("true", true)
    if (code === 0x66) return this.#word("false", false)
    const start = this.#at
    numberPattern.lastIndex = start
    if (!numberPattern.test(this.#text)) return this.#fail("a JSON value is expected")
    this.#at = numberPattern.lastIndex
    return new JsonNumber(this.#text.slice(start, this.#at))
  }

  #word(word: string, meaning: Json): Json | undefined {
    if (!this.#text.startsWith(word, this.#at)) return this.#fail("a JSON value is expected")
    this.#at += word.length
    return meaning
  }

  #string(recent: Array<string | undefined> | undefined): string | undefined {
    const text = this.#text
    const start = this.#at + 1
    let escaped = false
    let hash = 0
    let at = start
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at)
      if (code === QUOTE || code < 0x20) break
      hash = (hash * 31 + code) & (KEY_SLOTS - 1)
      if (code !== BACKSLASH) continue
      escaped = true
      at++
    }
    this.#at = Math.min(at, text.length)
    if (text.charCodeAt(at) !== QUOTE) return this.#fail("a control character in a string must be escaped")
    this.#at++
    if (escaped) return this.#unescape(start - 1)
    if (recent === undefined) return text.slice(start, at)
    const seen = recent[hash]
    if (seen?.length === at - start && text.startsWith(seen, start)) return seen
    return (recent[hash] = text.slice(start, at))
  }

  #unescape(opening: number): string | undefined {
    try {
      return (JSON.parse(this.#text.slice(opening, this.#at)) as string).toWellFormed()
    } catch {
      this.#at = opening
      return this.#fail("there is an invalid escape in the string")
    }
  }

  #tooLong(): undefined {
    return this.#fail(`a collection passes the limit of ${limits.collectionLength} elements`)
  }

  #array(depth: number): Json | undefined {
    const items: Array<Json> = []
    if (this.#take(CLOSE_ARRAY)) return items
    do {
      const item = this.#value(depth)
      if (item === undefined) return undefined
      if (items.push(item) > limits.collectionLength) return this.#tooLong()
    } while (this.#take(COMMA))
    return this.#take(CLOSE_ARRAY) ? items : this.#fail('a "," or a "]" is expected')
  }

  #object(depth: number): Json | undefined {
    const entries = new Map<string, Json>()
    if (this.#take(CLOSE_OBJECT)) return entries
    do {
      if (this.#next() !== QUOTE) return this.#fail("a property name in double quotes is expected")
      const key = this.#string(this.#keys)
      if (key === undefined) return undefined
      if (!this.#take(COLON)) return this.#fail('a ":" is expected')
      const item = this.#value(depth)
      if (item === undefined) return undefined
      const problem = this.#checkProperty?.(key, item, entries)
      if (problem !== undefined) return this.#fail(problem)
      if (entries.set(key, item).size > limits.collectionLength) return this.#tooLong()
    } while (this.#take(COMMA))
    return this.#take(CLOSE_OBJECT) ? entries : this.#fail('a "," or a "}" is expected')
  }
}

/** Strict JSON, without a byte-order mark. Of repeated keys the last wins. Never throws. */
export const parseJson = (text: string): Json | Mismatch => new JsonParser(text).document("")
