import {
  Big,
  bitLength,
  DOUBLE_PRECISION,
  exponentOf,
  FULL_PRECISION,
  infinity,
  INTEGER_PRECISION,
  mantissaOf,
  type Num as Exact,
  precisionOf,
  round,
  roundQuotient,
} from "./big.ts"
import { format, parse } from "./decimal.ts"
import { LimitExceeded } from "./limits.ts"

export type Num = Exact

const notANumber = (cause: string): LimitExceeded => new LimitExceeded(`The result is not a number: ${cause}.`)

const isInfinite = (n: Num): boolean => typeof n !== "number" && n.exponent === Infinity
const isInteger = (n: Num): boolean => typeof n === "number" || (n.exponent >= 0 && n.exponent !== Infinity)
const sign = (n: Num): number => (n === 0 ? 0 : (typeof n === "number" ? n : n.mantissa) < 0 ? -1 : 1)
/** As `sign`, but a zero has one too. */
const direction = (n: Num): number => (Object.is(n, -0) ? -1 : sign(n) || 1)
const zero = (side: number): number => (side < 0 ? -0 : 0)
const wider = (a: Num, b: Num): number => Math.max(precisionOf(a), precisionOf(b))

const fromDouble = (double: number): Num => {
  if (Number.isSafeInteger(double)) return double
  if (Number.isNaN(double)) throw notANumber("the operation is not defined for these arguments")
  if (!Number.isFinite(double)) return infinity(double)
  let exponent = 0
  let scaled = double
  for (; !Number.isInteger(scaled); exponent -= 32) scaled *= 2 ** 32
  return round(BigInt(scaled), exponent, DOUBLE_PRECISION)
}

/** Exact, however long the integer is. */
const fromBigInt = (integer: bigint): Num => round(integer, 0, Math.max(INTEGER_PRECISION, bitLength(integer)))

const toDouble = (n: Num): number => {
  if (typeof n === "number") return n
  const scale = n.exponent + bitLength(n.mantissa)
  if (scale > 1024) return sign(n) * Infinity
  // The smallest doubles have fewer bits.
  const precision = Math.min(DOUBLE_PRECISION, scale + 1074)
  if (precision < 0) return zero(sign(n))
  const near = round(n.mantissa, n.exponent, precision)
  if (near === 0) return zero(sign(n))
  if (typeof near === "number") return near
  const half = near.exponent >> 1
  return Number(near.mantissa) * 2 ** half * 2 ** (near.exponent - half)
}

/** Drops any fraction. */
const toBigInt = (n: Num): bigint => {
  if (typeof n === "number") return BigInt(n)
  if (isInfinite(n)) throw new LimitExceeded("Infinity is not a whole number.")
  return n.mantissa < 0n ? -(-n.mantissa << BigInt(n.exponent)) : n.mantissa << BigInt(n.exponent)
}

const neg = (n: Num): Num => (typeof n === "number" ? -n : new Big(-n.mantissa, n.exponent, n.precision))
const abs = (n: Num): Num => (direction(n) < 0 ? neg(n) : n)

/** The mantissa of `n` when it is written with an exponent no higher than its own. */
const alignedTo = (exponent: number, n: Num): bigint => mantissaOf(n) << BigInt(exponentOf(n) - exponent)

const add = (a: Num, b: Num, precision: number = wider(a, b)): Num => {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b)) return a + b
  if (isInfinite(a) && isInfinite(b) && sign(a) !== sign(b)) throw notANumber("opposite infinities cannot be added")
  if (isInfinite(a)) return a
  if (isInfinite(b)) return b
  const exponent = Math.min(exponentOf(a), exponentOf(b))
  return round(alignedTo(exponent, a) + alignedTo(exponent, b), exponent, precision)
}

const sub = (a: Num, b: Num, precision: number = wider(a, b)): Num => add(a, neg(b), precision)

const product = (a: Num, b: Num, precision: number): Num => {
  if (typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a * b)) return a * b
  if (isInfinite(a) || isInfinite(b)) {
    if (a === 0 || b === 0) throw notANumber("zero cannot be multiplied by infinity")
    return infinity(sign(a) * sign(b))
  }
  if (a === 0 || b === 0) return zero(direction(a) * direction(b))
  return round(mantissaOf(a) * mantissaOf(b), exponentOf(a) + exponentOf(b), precision)
}

/** Unlike other results, a product takes as many bits as it needs, up to full precision. */
const mul = (a: Num, b: Num, precision: number = wider(a, b)): Num => {
  const result = product(a, b, FULL_PRECISION)
  if (typeof result === "number" || precision === FULL_PRECISION) return result
  return new Big(result.mantissa, result.exponent, Math.max(precision, bitLength(result.mantissa)))
}

const div = (a: Num, b: Num, precision: number = wider(a, b)): Num => {
  if (typeof a === "number" && typeof b === "number" && a % b === 0) return a / b
  if (a === 0 && b === 0) throw notANumber("zero cannot be divided by zero")
  if (isInfinite(a) && isInfinite(b)) throw notANumber("infinity cannot be divided by infinity")
  if (b === 0 || isInfinite(a)) return infinity(direction(a) * direction(b))
  if (a === 0 || isInfinite(b)) return zero(direction(a) * direction(b))
  return roundQuotient(mantissaOf(a), mantissaOf(b), exponentOf(a) - exponentOf(b), precision)
}

/** Has the sign of `a`, and its precision, `own`. The remainder of a division by zero is `a`. */
const mod = (a: Num, b: Num, precision: number = wider(a, b), own: number = precisionOf(a)): Num => {
  if (b === 0) return a
  if (isInfinite(a) || isInfinite(b)) throw notANumber("a division with infinity has no remainder")
  if (a === 0) return sign(b) < 0 ? 0 : a
  if (typeof a === "number" && typeof b === "number") return (a % b) + 0
  const times = round(toBigInt(div(a, b, precision)), 0, own)
  return sub(a, product(b, times, own), own)
}

/** By exact value. */
const compare = (a: Num, b: Num): number => {
  if (typeof a === "number" && typeof b === "number") return a < b ? -1 : a > b ? 1 : 0
  if (isInfinite(a) || isInfinite(b)) return Math.sign((isInfinite(a) ? sign(a) : 0) - (isInfinite(b) ? sign(b) : 0))
  const exponent = Math.min(exponentOf(a), exponentOf(b))
  const difference = alignedTo(exponent, a) - alignedTo(exponent, b)
  return difference < 0n ? -1 : difference > 0n ? 1 : 0
}

/** The language's `==`. Fractions go by their text, so that a provider's double 0.1 equals the literal 0.1. */
const equals = (a: Num, b: Num): boolean => {
  if (typeof a === "number" || typeof b === "number") return a === b
  if (a.exponent < 0 && b.exponent < 0 && a.precision !== b.precision) return format(a) === format(b)
  return a.exponent === b.exponent && a.mantissa === b.mantissa
}

const floor = (n: Num): Num => {
  if (typeof n === "number") return n + 0
  return n.exponent >= 0 ? n : round(n.mantissa >> BigInt(-n.exponent), 0, n.precision)
}
const ceil = (n: Num): Num => floor(neg(floor(neg(n))))
const trunc = (n: Num): Num => (sign(n) < 0 ? ceil(n) : floor(n))

/** Exact numbers. An operation that has no result (0/0, ∞−∞, 0×∞, ∞/∞, NaN) throws `LimitExceeded`. */
export const Num = {
  parse,
  format,
  fromDouble,
  fromBigInt,
  toDouble,
  toBigInt,
  add,
  sub,
  mul,
  div,
  mod,
  neg,
  abs,
  compare,
  equals,
  isInteger,
  isInfinite,
  floor,
  ceil,
  trunc,
  sign,
}
