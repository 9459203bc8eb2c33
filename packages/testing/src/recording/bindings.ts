import { hasHole, isList, partsOf, UNKNOWN_MARK, UNORDERED_MARK } from "./format.ts"
import type { Pattern } from "./format.ts"
import { placeWithin } from "./secrets.ts"

/** The secrets that one request would give their values. */
type Trial = Map<number, string>

/** Recorded and live items whose order says nothing. */
type Unordered = readonly [ReadonlyArray<Pattern>, ReadonlyArray<Pattern>]

/** One secret can be text in one place and a number in another. */
const asNumber = (text: string): string => text.replace(/^redacted-/, "")

/** What stands in each hole during a replay: what the configuration has put there, or else a stand-in. */
export class Bindings {
  readonly #given = new Map<number, string>()
  readonly #standIns = new Map<number, string>()
  readonly #chosen: ReadonlyMap<string, string>

  constructor(chosen: Readonly<Record<string, string>> = {}) {
    this.#chosen = new Map(Object.entries(chosen))
  }

  /** Gives the secrets in an answer the stand-ins that were chosen for their places, wherever they first show. */
  choose(pattern: Pattern | undefined, place: string): void {
    if (this.#chosen.size === 0 || !pattern) return
    if (typeof pattern === "object") {
      const parts = isList(pattern) ? pattern.entries() : Object.entries(pattern)
      for (const [key, item] of parts) this.choose(item, placeWithin(place, key))
      return
    }
    const [standIn, secret] = [this.#chosen.get(place), /^«(\d+)»$/.exec(String(pattern))?.[1]]
    if (standIn !== undefined && secret) this.#standIns.set(Number(secret), standIn)
  }

  fill(text: string, kind: "string" | "number" | "bool" = "string"): string {
    const valueOf = (secret: number): string => {
      const known = this.#given.get(secret) ?? this.#standIns.get(secret)
      if (known !== undefined) return kind === "number" ? asNumber(known) : known
      const standIn = { string: `redacted-${secret}`, number: String(secret), bool: "false" }[kind]
      this.#standIns.set(secret, standIn)
      return standIn
    }
    return partsOf(text)
      .map((part) => (typeof part === "number" ? valueOf(part) : part))
      .join("")
  }

  /** Whether a request, written with nothing hidden, fits a recorded one. If so, its secrets keep their values. */
  accept(recorded: Pattern, live: Pattern): boolean {
    const trial: Trial = new Map()
    if (!this.#fits(recorded, live, trial)) return false
    for (const [secret, text] of trial) this.#given.set(secret, text)
    return true
  }

  /** What is unordered comes last and by size, when the rest has settled as many secrets as it can. */
  #fits(recorded: Pattern, live: Pattern, trial: Trial): boolean {
    const later: Array<Unordered> = []
    if (!this.#fitsInOrder(recorded, live, trial, later)) return false
    return later.sort(([a], [b]) => a.length - b.length).every((items) => this.#pairUp(items, trial))
  }

  #fitsInOrder(recorded: Pattern, live: Pattern, trial: Trial, later: Array<Unordered>): boolean {
    if (typeof recorded === "string" && hasHole(recorded)) {
      if (typeof live === "object" || live === UNKNOWN_MARK) return false
      return this.#textFits(partsOf(recorded), partsOf(String(live)).join(""), trial)
    }
    if (typeof recorded !== "object" || typeof live !== "object" || !recorded || !live) return recorded === live
    const fits = (item: Pattern, other: Pattern): boolean => this.#fitsInOrder(item, other, trial, later)
    const postpone = (...items: Unordered): boolean => {
      later.push(items)
      return items[0].length === items[1].length
    }
    if (isList(recorded) || isList(live)) {
      if (!isList(recorded) || !isList(live)) return false
      if (recorded[0] === UNORDERED_MARK) return postpone(recorded.slice(1), live)
      return recorded.length === live.length && recorded.every((item, i) => fits(item, live[i]!))
    }
    const entries = Object.entries(recorded)
    if (entries.some(([key]) => hasHole(key))) return postpone(entries, Object.entries(live))
    return (
      entries.length === Object.keys(live).length &&
      entries.every(([key, item]) => Object.hasOwn(live, key) && fits(item, live[key]!))
    )
  }

  /** Those with the fewest open holes choose first, and among equals the order is kept. */
  #pairUp([recorded, live]: Unordered, trial: Trial): boolean {
    const openHoles = (item: Pattern): number =>
      partsOf(JSON.stringify(item)).filter((part) => typeof part === "number" && this.#known(part, trial).length === 0)
        .length
    const ranked = recorded.map((item) => [openHoles(item), item] as const).sort(([a], [b]) => a - b)
    const unpaired = new Set(live.keys())
    return ranked.every(([, item]) => {
      for (const index of unpaired) {
        const attempt = new Map(trial)
        if (!this.#fits(item, live[index]!, attempt)) continue
        for (const [secret, text] of attempt) trial.set(secret, text)
        return unpaired.delete(index)
      }
      return false
    })
  }

  #known(secret: number, trial: Trial): ReadonlyArray<string> {
    const standIn = this.#standIns.get(secret)
    const texts = [trial.get(secret) ?? this.#given.get(secret), standIn, standIn && asNumber(standIn)]
    return texts.filter((text) => text !== undefined)
  }

  #textFits(parts: ReadonlyArray<string | number>, text: string, trial: Trial): boolean {
    let at = 0
    for (const [i, part] of parts.entries()) {
      if (typeof part === "string") {
        if (!text.startsWith(part, at)) return false
        at += part.length
        continue
      }
      const next = parts[i + 1] as string
      const isLast = i + 2 === parts.length
      const ends = (end: number): boolean => (isLast ? end + next.length === text.length : text.startsWith(next, end))
      const known = this.#known(part, trial).find((each) => text.startsWith(each, at) && ends(at + each.length))
      if (known !== undefined) {
        at += known.length
        continue
      }
      const end = isLast ? text.length - next.length : text.indexOf(next, at + 1)
      if (trial.has(part) || this.#given.has(part) || end <= at) return false
      trial.set(part, text.slice(at, end))
      at = end
    }
    return at === text.length
  }
}
