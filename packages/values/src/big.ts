import { limits, numberTooLong } from "./limits.ts"

/** Bits of mantissa: of a number read from text, of a counted integer, and of a double. */
export const FULL_PRECISION = 512
export const INTEGER_PRECISION = 64
export const DOUBLE_PRECISION = 53

/** A binary float, `mantissa × 2^exponent`, with an odd mantissa. The infinities are ±1 × 2^Infinity. */
export class Big {
  readonly mantissa: bigint
  readonly exponent: number
  /** Decides how results are rounded, and how many decimal digits tell this number from its neighbours. */
  readonly precision: number

  constructor(mantissa: bigint, exponent: number, precision: number) {
    this.mantissa = mantissa
    this.exponent = exponent
    this.precision = precision
  }
}

/** Every safe integer, negative zero included, is a JS number; everything else is a `Big`. */
export type Num = number | Big

export const infinity = (sign: number): Big => new Big(sign < 0 ? -1n : 1n, Infinity, DOUBLE_PRECISION)

export const magnitude = (n: bigint): bigint => (n < 0n ? -n : n)

export const bitLength = (n: bigint): number => {
  const hex = magnitude(n).toString(16)
  return hex.length * 4 + 28 - Math.clz32(Number.parseInt(hex.charAt(0), 16))
}

const MAX_SCALE = Math.ceil(limits.numberDigits * Math.log2(10))

/** The number of `precision` bits nearest to `mantissa × 2^exponent`; a tie goes to the even one. */
export const round = (mantissa: bigint, exponent: number, precision: number): Num => {
  if (mantissa === 0n) return 0
  let bits = magnitude(mantissa)
  const excess = Math.max(0, bitLength(bits) - precision)
  if (excess > 0) {
    const dropped = BigInt.asUintN(excess, bits)
    const half = 1n << BigInt(excess - 1)
    bits >>= BigInt(excess)
    if (dropped > half || (dropped === half && (bits & 1n) === 1n)) bits += 1n
  }
  const zeros = bitLength(bits & -bits) - 1
  bits >>= BigInt(zeros)
  const power = exponent + excess + zeros
  const scale = power + bitLength(bits)
  if (Math.abs(scale) > MAX_SCALE) throw numberTooLong()
  const signed = mantissa < 0n ? -bits : bits
  return power >= 0 && scale <= 53 ? Number(signed << BigInt(power)) : new Big(signed, power, precision)
}

/** `dividend / divisor × 2^exponent`, rounded once. */
export const roundQuotient = (dividend: bigint, divisor: bigint, exponent: number, precision: number): Num => {
  const shift = Math.max(0, precision + 2 + bitLength(divisor) - bitLength(dividend))
  const scaled = magnitude(dividend) << BigInt(shift)
  const quotient = scaled / magnitude(divisor)
  // One more bit says whether anything remained, so that a near tie is not taken for a tie.
  const bits = (quotient << 1n) | (quotient * magnitude(divisor) === scaled ? 0n : 1n)
  return round(dividend < 0n === divisor < 0n ? bits : -bits, exponent - shift - 1, precision)
}

export const mantissaOf = (n: Num): bigint => (typeof n === "number" ? BigInt(n) : n.mantissa)
export const exponentOf = (n: Num): number => (typeof n === "number" ? 0 : n.exponent)
export const precisionOf = (n: Num): number => (typeof n === "number" ? FULL_PRECISION : n.precision)
