import { type Big, bitLength, FULL_PRECISION, infinity, magnitude, type Num, round, roundQuotient } from "./big.ts"
import { LimitExceeded, limits } from "./limits.ts"

const smallInteger = /^-?\d{1,15}$/
const anyNumber = /^([+-]?)(\d*)(?:\.(\d*))?(?:([eEpP])([+-]?\d+))?$/

/** Decimal text, with a power of ten (`e`) or of two (`p`), or `Inf`. Undefined if malformed or past the limit. */
export const parse = (text: string): Num | undefined => {
  if (smallInteger.test(text)) return Number(text)
  if (/^[+-]?[Ii]nf$/.test(text)) return infinity(text.startsWith("-") ? -1 : 1)
  const match = text.length > 3 * limits.numberDigits ? null : anyNumber.exec(text)
  if (match === null) return undefined
  const [, sign = "", whole = "", fraction = "", letter = "e", power = "0"] = match
  if (whole === "" && fraction === "") return undefined
  const digits = BigInt(sign + whole + fraction)
  if (digits === 0n) return sign === "-" ? -0 : 0
  const twos = Number(power) - fraction.length
  const fives = letter === "e" || letter === "E" ? twos : -fraction.length
  if (Math.abs(twos) > 4 * limits.numberDigits) return undefined
  try {
    const factor = 5n ** BigInt(Math.abs(fives))
    return fives < 0
      ? roundQuotient(digits, factor, twos, FULL_PRECISION)
      : round(digits * factor, twos, FULL_PRECISION)
  } catch (error) {
    if (error instanceof LimitExceeded) return undefined
    throw error
  }
}

/** The number `0.digits × 10^point`. */
interface Decimal {
  readonly digits: string
  readonly point: number
}

/** Multiplying `m` by `factor` turns `m × 2^exponent` into a whole count of units of `10^-places`. */
const decimalScale = (exponent: number): { factor: bigint; places: number } =>
  exponent < 0 ? { factor: 5n ** BigInt(-exponent), places: -exponent } : { factor: 1n << BigInt(exponent), places: 0 }

const toDecimal = (units: bigint, places: number): Decimal => {
  const text = units.toString()
  let end = text.length
  while (text.charCodeAt(end - 1) === 0x30) end--
  return { digits: text.slice(0, end), point: text.length - places }
}

const nearestMultiple = (n: bigint, step: bigint): bigint => {
  const count = n / step
  const twiceRest = (n - count * step) * 2n
  return (twiceRest > step || (twiceRest === step && (count & 1n) === 1n) ? count + 1n : count) * step
}

/** The fewest digits that lie within half a unit in the last place of `n`. */
const shortest = (n: Big): Decimal => {
  const spare = n.precision + 1 - bitLength(n.mantissa)
  const { factor: half, places } = decimalScale(n.exponent - spare)
  const exact = (magnitude(n.mantissa) << BigInt(spare)) * half
  // The ends of the interval read back as `n` only if its last bit is even.
  const reach = spare > 1 ? half : half - 1n
  const low = exact - reach
  const high = exact + reach
  // The interval holds a multiple of 10^k exactly when these two differ before their last k digits.
  const upper = high.toString()
  const below = (low - 1n).toString().padStart(upper.length, "0")
  let common = 0
  while (upper[common] === below[common]) common++
  const step = 10n ** BigInt(upper.length - common - 1)
  const nearest = nearestMultiple(exact, step)
  return toDecimal(nearest < low ? nearest + step : nearest > high ? nearest - step : nearest, places)
}

const positional = ({ digits, point }: Decimal): string => {
  if (point <= 0) return `0.${"0".repeat(-point)}${digits}`
  return point >= digits.length ? digits.padEnd(point, "0") : `${digits.slice(0, point)}.${digits.slice(point)}`
}

/** The language's text for a number: the shortest that reads back the same, never with an exponent. */
export const format = (n: Num): string => {
  if (typeof n === "number") return Object.is(n, -0) ? "-0" : String(n)
  if (n.exponent === Infinity) return n.mantissa < 0n ? "-Inf" : "+Inf"
  return (n.mantissa < 0n ? "-" : "") + positional(shortest(n))
}

/** As C's `%.10g`. Sets of collections are ordered by this text. */
export const formatTenDigits = (n: Num): string => {
  if (typeof n === "number" ? Math.abs(n) < 1e10 : n.exponent === Infinity) return format(n)
  const mantissa = typeof n === "number" ? BigInt(n) : n.mantissa
  const { factor, places } = decimalScale(typeof n === "number" ? 0 : n.exponent)
  const exact = magnitude(mantissa) * factor
  const step = 10n ** BigInt(Math.max(0, exact.toString().length - 10))
  const decimal = toDecimal(nearestMultiple(exact, step), places)
  const sign = mantissa < 0n ? "-" : ""
  const power = decimal.point - 1
  if (power >= -4 && power < 10) return sign + positional(decimal)
  const suffix = (power < 0 ? "e-" : "e+") + String(Math.abs(power)).padStart(2, "0")
  return sign + positional({ digits: decimal.digits, point: 1 }) + suffix
}
