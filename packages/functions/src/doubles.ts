// `log` and `pow` round as the engines do on amd64. JavaScript's own differ in the last digit, which shows in a plan.

/** Splits a positive, finite number into a fraction in [0.5, 1) and a power of two. */
const split = (x: number): [fraction: number, exponent: number] => {
  let exponent = Math.floor(Math.log2(x)) + 1
  if (scale(x, -exponent) < 0.5) exponent--
  else if (scale(x, -exponent) >= 1) exponent++
  return [scale(x, -exponent), exponent]
}

const powerOfTwo = (exponent: number): number =>
  exponent < 0 ? 1 / powerOfTwo(-exponent) : Number(1n << BigInt(exponent))

/** In two steps, because the factor alone may be out of range. */
const scale = (x: number, exponent: number): number => {
  const bounded = Math.max(-2040, Math.min(2040, exponent))
  const half = Math.trunc(bounded / 2)
  return x * powerOfTwo(half) * powerOfTwo(bounded - half)
}

const highBits = (x: number): number => {
  const shifted = 134217729 * x
  return shifted - (shifted - x)
}

/** `a * b + c` without rounding the product. */
const fused = (a: number, b: number, c: number): number => {
  const product = a * b
  const [aHigh, bHigh] = [highBits(a), highBits(b)]
  const [aLow, bLow] = [a - aHigh, b - bHigh]
  const productError = aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow
  const sum = product + c
  const part = sum - product
  return sum + (product - (sum - part) + (c - part) + productError)
}

export const naturalLog = (x: number): number => {
  if (!(x > 0 && x < Infinity)) return Math.log(x)
  const [fraction, exponent] = split(x)
  const [f, k] = fraction < Math.SQRT1_2 ? [fraction * 2 - 1, exponent - 1] : [fraction - 1, exponent]
  const s = f / (2 + f)
  const s2 = s * s
  const s4 = s2 * s2
  const odd =
    s2 * (0.6666666666666735 + s4 * (0.2857142874366239 + s4 * (0.1818357216161805 + s4 * 0.14798198605116586)))
  const even = s4 * (0.3999999999940942 + s4 * (0.22222198432149784 + s4 * 0.15313837699209373))
  const halfSquare = 0.5 * f * f
  return k * 0.6931471803691238 - (halfSquare - (s * (halfSquare + (odd + even)) + k * 1.9082149292705877e-10) - f)
}

const exponential = (x: number): number => {
  // Adding and taking away this much rounds to a whole number, and a tie to the even one.
  const exponent = x * Math.LOG2E + 1.5 * 2 ** 52 - 1.5 * 2 ** 52
  const small = fused(-exponent, 2.8235290563031577e-13, fused(-exponent, 0.693147180559663, x)) / 16
  let lessOne = small * [5040, 720, 120, 24, 6, 2, 1].reduce((sum, n) => fused(sum, small, 1 / n), 1 / 40320)
  for (let squarings = 0; squarings < 3; squarings++) lessOne *= lessOne + 2
  return scale(fused(lessOne, lessOne + 2, 1), exponent)
}

export const power = (base: number, exponent: number): number => {
  if (base === 1 || (base === -1 && Math.abs(exponent) >= 2 ** 63)) return 1
  if (base === 0 || exponent === 1 || !Number.isFinite(base) || Math.abs(exponent) >= 2 ** 63) return base ** exponent
  if (Math.abs(exponent) === 0.5) return exponent > 0 ? Math.sqrt(base) : 1 / Math.sqrt(base)
  let whole = Math.trunc(Math.abs(exponent))
  let rest = Math.abs(exponent) - whole
  if (rest !== 0 && base < 0) return NaN
  if (rest > 0.5) [whole, rest] = [whole + 1, rest - 1]
  const sign = base < 0 && whole % 2 === 1 ? -1 : 1

  let result = rest === 0 ? 1 : exponential(rest * naturalLog(base))
  let resultExponent = 0
  for (let [square, squareExponent] = split(Math.abs(base)); whole > 0; whole = Math.floor(whole / 2)) {
    if (whole % 2 === 1) [result, resultExponent] = [result * square, resultExponent + squareExponent]
    square *= square
    squareExponent *= 2
    if (square < 0.5) [square, squareExponent] = [square * 2, squareExponent - 1]
  }
  return sign * (exponent < 0 ? scale(1 / result, -resultExponent) : scale(result, resultExponent))
}
