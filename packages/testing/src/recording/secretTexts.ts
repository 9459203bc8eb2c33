import { createHash } from "node:crypto"
import { stringifyJson } from "@planwright/values"
import { escapeText, hole } from "./format.ts"

/** Anything shorter occurs everywhere by chance, so it is hidden only where it is a whole value. */
export const SHORTEST_SOUGHT = 4

const BASE64_RUN = /[\w+/-]{8,}={0,2}/g

/** The forms in which providers pass a secret on. A digest gives a weak one away. */
const formsOf = (text: string): ReadonlyArray<string> => {
  const bytes = Buffer.from(text)
  const digests = ["md5", "sha1", "sha256", "sha512"].map((name) => createHash(name).update(bytes).digest())
  return [
    text.trim(),
    text.toLowerCase(),
    text.toUpperCase(),
    JSON.stringify(text).slice(1, -1),
    stringifyJson(text).slice(1, -1),
    encodeURIComponent(text.toWellFormed()),
    new URLSearchParams({ "": text }).toString().slice(1),
    ...[bytes, ...digests].flatMap((each) => [each.toString("hex"), each.toString("base64")]),
  ]
}

/** Finds secrets within any text. */
export class SecretTexts {
  readonly #learnt = new Set<string>()
  /** By their first characters. */
  readonly #sought = new Map<string, Set<string>>()
  readonly #numbers = new Map<string, number>()

  add(text: string): void {
    if (text.length < SHORTEST_SOUGHT || this.#learnt.has(text)) return
    this.#learnt.add(text)
    for (const form of [text, ...formsOf(text)]) this.#seek(form)
  }

  /** Secrets are numbered as they first occur in the file. */
  holeFor(key: string): string {
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#numbers.size + 1)
    return hole(this.#numbers.get(key)!)
  }

  scrub(text: string): string {
    if (this.#sought.size === 0) return escapeText(text)
    for (const [run] of text.matchAll(BASE64_RUN)) if (this.#encodesSecret(run)) this.#seek(run)
    let [result, from] = ["", 0]
    for (const [at, secret] of this.#occurrences(text)) {
      result += escapeText(text.slice(from, at)) + this.holeFor(secret)
      from = at + secret.length
    }
    return result + escapeText(text.slice(from))
  }

  #seek(text: string): void {
    if (text.length < SHORTEST_SOUGHT) return
    const start = text.slice(0, SHORTEST_SOUGHT)
    this.#sought.set(start, (this.#sought.get(start) ?? new Set<string>()).add(text))
  }

  /** Whatever is written before the encoded part shifts its groups of four. */
  #encodesSecret(run: string): boolean {
    return [0, 1, 2, 3].some(
      (skip) => !this.#occurrences(Buffer.from(run.slice(skip), "base64").toString()).next().done,
    )
  }

  *#occurrences(text: string): Generator<readonly [number, string]> {
    for (let at = 0; at + SHORTEST_SOUGHT <= text.length;) {
      let longest = ""
      for (const secret of this.#sought.get(text.slice(at, at + SHORTEST_SOUGHT)) ?? []) {
        if (secret.length > longest.length && text.startsWith(secret, at)) longest = secret
      }
      if (longest) yield [at, longest]
      at += longest.length || 1
    }
  }
}
