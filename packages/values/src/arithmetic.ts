import { DOUBLE_PRECISION, INTEGER_PRECISION } from "./big.ts"
import { Num } from "./number.ts"
import { numberWithPrecision, precisionOfValue } from "./primitives.ts"
import type { NumberValue } from "./value.ts"

/** A length, an index or another counted integer. These have 64 bits of precision, where literals have 512. */
export const integerValue = (count: number): NumberValue => numberWithPrecision(count, INTEGER_PRECISION)

/** The result of a computation on doubles, such as `pow`, which keeps their 53 bits even when it is whole. */
export const doubleValue = (double: number): NumberValue =>
  numberWithPrecision(Num.fromDouble(double), DOUBLE_PRECISION)

const operations = { "+": Num.add, "-": Num.sub, "*": Num.mul, "/": Num.div }

/** An arithmetic operator of the language. Unlike `Num`, it knows the precision of small integers. Drops marks. */
export const calculate = (operator: "+" | "-" | "*" | "/" | "%", a: NumberValue, b: NumberValue): NumberValue => {
  const own = precisionOfValue(a)
  const precision = Math.max(own, precisionOfValue(b))
  if (operator === "%") return numberWithPrecision(Num.mod(a.value, b.value, precision, own), own)
  return numberWithPrecision(operations[operator](a.value, b.value, precision), precision)
}
