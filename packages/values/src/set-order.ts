import { formatTenDigits } from "./decimal.ts"
import { isWhollyKnown } from "./inspect.ts"
import { Num } from "./number.ts"
import { compareStrings } from "./strings.ts"
import type { Value } from "./value.ts"

const plain = /^[ !#-[\]-~]*$/

const escape = (character: string): string => {
  const named = '"\\\x07\b\f\n\r\t\v'.indexOf(character)
  if (named >= 0) return `\\${'"\\abfnrtv'.charAt(named)}`
  const code = character.codePointAt(0)!
  const [prefix, width] = code < 0x80 ? ["\\x", 2] : code < 0x10000 ? ["\\u", 4] : ["\\U", 8]
  return prefix + code.toString(16).padStart(width, "0")
}

const quote = (text: string): string =>
  `"${plain.test(text) ? text : text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, escape)}"`

const exactNumber = (n: Num): string =>
  typeof n !== "number" && Num.isInteger(n) ? Num.toBigInt(n).toString() : Num.format(n)

/**
 * A value as text. Sets of anything but primitives iterate in the order of the inexact text, in which numbers have ten
 * digits; configurations can see that order, so each character here matters.
 */
const spell = (v: Value, exact: boolean): string => {
  let text = ""
  switch (v.kind) {
    case "unknown":
      return "?"
    case "null":
      return "~"
    case "bool":
      return v.value ? "T" : "F"
    case "number":
      return exact ? exactNumber(v.value) : formatTenDigits(v.value)
    case "string":
      return quote(v.value)
    case "map":
      for (const [key, item] of v.value) text += `${quote(key)}:${spell(item, exact)};`
      return `{${text}}`
    case "object":
    case "tuple":
      for (const item of v.value.values()) text += `${spell(item, exact)};`
      return `<${text}>`
    default: {
      const parts = v.value.map((item) => `${spell(item, exact)};`)
      return `[${(exact && v.kind === "set" ? parts.sort() : parts).join("")}]`
    }
  }
}

/** The same for two values of one type exactly when they are the same set element, or unknown in the same places. */
export const fingerprint = (v: Value): string => spell(v, true)

/** Zero and negative zero are different elements. */
const compareNumbers = (a: Num, b: Num): number => {
  if (a === 0 && b === 0) return Number(Object.is(b, -0)) - Number(Object.is(a, -0))
  return Num.equals(a, b) ? 0 : Num.compare(a, b)
}

const comparePrimitives = (a: Value, b: Value): number => {
  if (a.kind === "string" && b.kind === "string") return compareStrings(a.value, b.value)
  if (a.kind === "number" && b.kind === "number") return compareNumbers(a.value, b.value)
  return Number(a.value === true) - Number(b.value === true)
}

const arrangePrimitives = (items: Array<Value>): Array<Value> =>
  items.sort(comparePrimitives).filter((item, i) => i === 0 || comparePrimitives(items[i - 1]!, item) !== 0)

const arrangeComposites = (items: ReadonlyArray<Value>): Array<Value> => {
  const keyed = items.map((item) => ({ item, key: spell(item, false) }))
  keyed.sort((a, b) => compareStrings(a.key, b.key))
  const seen = new Set<string>()
  const result: Array<Value> = []
  keyed.forEach(({ item, key }, i) => {
    // Elements with unknown parts may yet differ, so they all stay.
    if (isWhollyKnown(item) && (keyed[i - 1]?.key === key || keyed[i + 1]?.key === key)) {
      const identity = fingerprint(item)
      if (seen.has(identity)) return
      seen.add(identity)
    }
    result.push(item)
  })
  return result
}

/** The distinct elements in iteration order: the known ones, then the unknown ones, then null. */
export const arrange = (items: ReadonlyArray<Value>): ReadonlyArray<Value> => {
  if (items.length < 2) return items
  const known = items.filter((item) => item.kind !== "null" && item.kind !== "unknown")
  const kind = known[0]?.kind
  const isPrimitive = kind === "string" || kind === "number" || kind === "bool"
  const result = isPrimitive ? arrangePrimitives(known) : arrangeComposites(known)
  if (known.length === items.length) return result
  for (const item of items) if (item.kind === "unknown") result.push(item)
  const absent = items.find((item) => item.kind === "null")
  if (absent !== undefined) result.push(absent)
  return result
}
