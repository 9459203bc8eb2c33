import { Num } from "@planwright/values"

export interface Layout {
  /** Any of `#0-+` and space. */
  readonly flags: string
  readonly width: number
  readonly precision: number | undefined
}

/** The number `0.digits × 10^point`, without trailing zeros. */
interface Decimal {
  readonly digits: string
  readonly point: number
}

const ZERO: Decimal = { digits: "", point: 1 }

const decimalOf = (units: string, places: number): Decimal => {
  const start = units.search(/[1-9]/)
  let end = units.length
  while (units[end - 1] === "0") end--
  return start < 0 ? ZERO : { digits: units.slice(start, end), point: units.length - start - places }
}

const shortest = (magnitude: Num): Decimal => {
  const [whole = "", fraction = ""] = Num.format(magnitude).split(".")
  return decimalOf(whole + fraction, fraction.length)
}

const exact = (magnitude: Num): Decimal =>
  typeof magnitude === "number" || magnitude.exponent >= 0
    ? decimalOf(Num.toBigInt(magnitude).toString(), 0)
    : decimalOf((magnitude.mantissa * 5n ** BigInt(-magnitude.exponent)).toString(), -magnitude.exponent)

/** To so many digits. A tie goes to the even one. */
const rounded = (decimal: Decimal, count: number): Decimal => {
  const { digits, point } = decimal
  if (count >= digits.length) return decimal
  if (count < 0) return ZERO
  const kept = BigInt(digits.slice(0, count))
  const dropped = digits.slice(count)
  const up = dropped === "5" ? kept % 2n === 1n : dropped > "5"
  return decimalOf(String(up ? kept + 1n : kept), count - point)
}

const positional = ({ digits, point }: Decimal, places: number): string => {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0"
  const fraction = "0".repeat(Math.max(0, -point)) + digits.slice(Math.max(0, point))
  return places > 0 ? `${whole}.${fraction.padEnd(places, "0")}` : whole
}

const scientific = ({ digits, point }: Decimal, places: number): string =>
  `${positional({ digits, point: 1 }, places)}e${point > 0 ? "+" : "-"}${String(Math.abs(point - 1)).padStart(2, "0")}`

const unsignedFloat = (magnitude: Num, verb: string, precision: number | undefined): string => {
  if (verb !== "g") {
    const places = precision ?? 6
    const decimal = exact(magnitude)
    if (verb === "e") return scientific(rounded(decimal, places + 1), places)
    return positional(rounded(decimal, decimal.point + places), places)
  }
  const significant = precision === 0 ? 1 : precision
  const decimal = significant === undefined ? shortest(magnitude) : rounded(exact(magnitude), significant)
  const { digits, point } = decimal
  if (point < -3 || point > (significant ?? 6)) return scientific(decimal, digits.length - 1)
  return positional(decimal, digits.length - point)
}

const signOf = (negative: boolean, flags: string): string =>
  negative ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : ""

/** For the verbs `e`, `E`, `f`, `g` and `G`. */
export const formatFloat = (value: Num, verb: string, { flags, width, precision }: Layout): string => {
  const infinite = Num.isInfinite(value)
  const sign = signOf(Num.sign(value) < 0 || Object.is(value, -0), flags) || (infinite ? "+" : "")
  const lower = verb.toLowerCase()
  const text = infinite
    ? "Inf"
    : unsignedFloat(Num.abs(value), lower, precision).replace("e", verb === lower ? "e" : "E")
  if (flags.includes("0") && !infinite) return sign + text.padStart(width - sign.length, "0")
  return flags.includes("-") ? (sign + text).padEnd(width) : (sign + text).padStart(width)
}

/** For the verbs `b`, `o`, `d`, `x` and `X`. */
export const formatInteger = (value: Num, verb: string, { flags, width, precision }: Layout): string => {
  if (precision === 0 && Num.sign(value) === 0) return ""
  const base = verb === "d" ? 10 : verb === "b" ? 2 : verb === "o" ? 8 : 16
  const magnitude = typeof value === "number" ? Math.abs(value) : Num.toBigInt(Num.abs(value))
  const digits = verb === "X" ? magnitude.toString(base).toUpperCase() : magnitude.toString(base)
  const prefix = !flags.includes("#") || base === 10 ? "" : base === 8 ? "0" : `0${verb}`
  const lead = signOf(Num.sign(value) < 0, flags) + prefix
  if (flags.includes("-")) return (lead + digits.padStart(precision ?? 0, "0")).padEnd(width)
  return (lead + digits.padStart(precision ?? (flags.includes("0") ? width - lead.length : 0), "0")).padStart(width)
}
