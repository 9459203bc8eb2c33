import type { Value } from "@planwright/values"
import { credentialsIn } from "./credentials.ts"
import { Finder, SHORTEST_SOUGHT } from "./finder.ts"
import type { Span } from "./finder.ts"
import { linesOf, SHORTEST_LINE, spellingsOf, unindented } from "./spellings.ts"
import { SIGNATURE, visitMarkedTexts, visitOpenTexts } from "./texts.ts"

export const HIDDEN = "(sensitive value)"

/** Anything shorter, such as `1` or `dev`, equals some other value by chance. */
const SHORTEST_SECRET = 4

/** These are what a condition on a secret gives, and they are everywhere. */
const COMMON = new Set(["true", "false", "null"])

/** A key such as `password` or `db_user` names a secret, and is none. */
const isName = (key: string): boolean => /^[a-z_-]+$/i.test(key)

/** The keys of an address, as in `a.b["x"]`, or of several folded into one: `a.b["x", "y"]`. */
const KEYS = /\["(?:[^"\\\n]|\\.)*"(?:, "(?:[^"\\\n]|\\.)*")*/g
const QUOTED = /"(?:[^"\\\n]|\\.)*"/g

/** A line of a private key can also be a stretch in the middle of its public key, which is no secret. */
const standsAlone = (text: string, [start, end]: Span): boolean =>
  !/[\w+/]/.test(text.charAt(end)) && !/(?<!\\)[\w+/]$/.test(text.slice(Math.max(start - 2, 0), start))

/** Where `finder` matches several lines but for their indentation. */
const findIndented = (finder: Finder, text: string): ReadonlyArray<Span> => {
  const bare = text.includes("\n") ? unindented(text) : text
  if (bare.length === text.length) return []
  const spans = finder.find(bare).filter(([start, end]) => bare.slice(start, end).includes("\n"))
  if (spans.length === 0) return spans
  const places: Array<number> = []
  let lineStart = 0
  for (const line of text.split("\n")) {
    const [first, { length }] = [lineStart + line.length - line.trimStart().length, line.trim()]
    for (let at = 0; at <= length; at++) places.push(first + at)
    lineStart += line.length + 1
  }
  return spans.map(([start, end]) => [places[start]!, places[end] ?? text.length])
}

/** Texts, found in all their spellings. They are spelt out at the first search, which many runs never make. */
class Texts {
  readonly all = new Set<string>()
  /** Every line of those that have several. */
  readonly lines = new Set<string>()
  readonly #unspelt: Array<string> = []
  readonly #finder = new Finder()
  readonly #longLines = new Finder()

  add(text: string): void {
    if (text.length < SHORTEST_SECRET || COMMON.has(text) || this.all.has(text)) return
    this.all.add(text)
    if (!text.startsWith(SIGNATURE)) this.#unspelt.push(text)
    for (const line of linesOf(text)) {
      if (line.length >= SHORTEST_SECRET) this.lines.add(line)
      if (line.length >= SHORTEST_LINE) this.#longLines.add(line)
    }
    for (const credential of credentialsIn(text)) this.add(credential)
  }

  find(text: string, cutBy?: string): ReadonlyArray<Span> {
    if (this.all.size === 0) return []
    if (this.all.has(text)) return [[0, text.length]]
    if (text.length < SHORTEST_SOUGHT || text.startsWith(SIGNATURE)) return []
    for (let next = this.#unspelt.pop(); next !== undefined; next = this.#unspelt.pop()) {
      for (const spelling of spellingsOf(next)) this.#finder.add(spelling)
    }
    const spans = this.#finder.find(text, cutBy)
    if (this.lines.size === 0) return spans
    const lines = this.#longLines.find(text, cutBy).filter((span) => standsAlone(text, span))
    return [...spans, ...lines, ...findIndented(this.#finder, text)].sort(([a], [b]) => a - b)
  }
}

const inOrder = (some: ReadonlyArray<Span>, others: ReadonlyArray<Span>): ReadonlyArray<Span> =>
  others.length === 0 ? some : [...some, ...others].sort(([a], [b]) => a - b)

/** The spans that no cover encloses. Both lists are in order. */
const uncovered = (spans: ReadonlyArray<Span>, covers: ReadonlyArray<Span>): ReadonlyArray<Span> => {
  let [next, reach] = [0, 0]
  return spans.filter(([start, end]) => {
    for (; next < covers.length && covers[next]![0] <= start; next++) reach = Math.max(reach, covers[next]![1])
    return end > reach
  })
}

/**
 * The secrets that are known, and the search for their copies. Marks follow a value only through expressions: a
 * provider's answer, a message and a log line hold the same characters without them.
 */
export class Secrets {
  readonly #secret = new Texts()
  readonly #disclosed = new Texts()
  readonly #inMessages = new Texts()
  readonly #seen = new WeakSet<Value>()
  readonly #seenDisclosed = new WeakSet<Value>()

  get isEmpty(): boolean {
    return this.#secret.all.size === 0
  }

  get leavesMessagesAlone(): boolean {
    return this.isEmpty && this.#inMessages.all.size === 0
  }

  get hasDisclosures(): boolean {
    return this.#disclosed.all.size > 0
  }

  /** Takes the sensitive and ephemeral parts of a value for secrets. */
  learn(value: Value): void {
    const add = (text: string, isKey: boolean): void => (isKey && isName(text) ? undefined : this.#secret.add(text))
    visitMarkedTexts(value, add, this.#seen)
  }

  learnFrom(other: Secrets): void {
    for (const text of other.#secret.all) this.#secret.add(text)
  }

  learnText(text: string): void {
    this.#secret.add(text)
  }

  /** Takes a text for a secret in `hide` alone, so that values and addresses are shown as they are. */
  learnForMessages(text: string): void {
    this.#inMessages.add(text)
  }

  /** Lets the result of `nonsensitive()` be shown, with any secret inside it. */
  disclose(value: Value): void {
    if (this.#seenDisclosed.has(value)) return
    this.#seenDisclosed.add(value)
    visitOpenTexts(value, (text) => this.discloseText(text))
  }

  discloseText(text: string): void {
    this.#disclosed.add(text)
  }

  /** Whether a text is a secret or holds one that is not disclosed. */
  areIn(text: string): boolean {
    return this.#find(text).length > 0
  }

  /** Whether a text holds secrets, these or those of `others`, and `nonsensitive()` has disclosed them all here. */
  areDisclosedIn(text: string, others?: Secrets): boolean {
    const covers = this.#disclosed.find(text)
    if (covers.length === 0) return false
    const spans = inOrder(this.#secret.find(text), others ? others.#secret.find(text) : [])
    return spans.length > 0 && uncovered(spans, covers).length === 0
  }

  /** A message with something else in the place of each secret, also of one that `...` cuts short. */
  hide(message: string, replace: (secret: string) => string = () => HIDDEN): string {
    const found = inOrder(this.#secret.find(message, "..."), this.#inMessages.find(message, "..."))
    if (found.length === 0) return message
    const spans = uncovered(found, this.#disclosed.find(message, "..."))
    let [hidden, done] = ["", 0]
    for (let next = 0; next < spans.length;) {
      const [start] = spans[next]!
      let end = start
      for (; next < spans.length && spans[next]![0] <= end; next++) end = Math.max(end, spans[next]![1])
      hidden += message.slice(done, start) + replace(message.slice(start, end))
      done = end
    }
    return hidden + message.slice(done)
  }

  /** For what a program prints one line at a time, where even a short line of a secret is one. */
  hideLine(line: string): string {
    const bare = line.trim()
    const isSecret = this.#secret.lines.has(bare) || this.#inMessages.lines.has(bare)
    return isSecret && !this.#disclosed.lines.has(bare) ? HIDDEN : this.hide(line)
  }

  /** Hides the secret keys of the addresses in a text. Names stay, even where one equals a secret. */
  hideKeys(text: string): string {
    if (this.isEmpty || !text.includes('["')) return text
    return text.replace(KEYS, (keys) => this.hideQuoted(keys))
  }

  /** Hides each quoted string that holds a secret. */
  hideQuoted(text: string): string {
    return text.replace(QUOTED, (literal) => (this.areIn(literal) ? HIDDEN : literal))
  }

  #find(text: string): ReadonlyArray<Span> {
    const spans = this.isEmpty ? [] : this.#secret.find(text)
    return spans.length === 0 ? spans : uncovered(spans, this.#disclosed.find(text))
  }
}
