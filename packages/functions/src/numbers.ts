import { CallFailure, type StrictFunction } from "@planwright/hcl"
import {
  calculate,
  doubleValue,
  integerValue,
  isWhollyKnown,
  limits,
  listType,
  listValue,
  mark,
  Num,
  numberType,
  type NumberValue,
  numberValue,
  unknownValue,
  type Value,
} from "@planwright/values"
import { anything, converted, define, type Family, integerOf, itemsOf, number, numberOf } from "./define.ts"
import { naturalLog, power } from "./doubles.ts"
import { hasSequenceType } from "./lengths.ts"
import { notSequence } from "./sequences.ts"

const LONGEST_RANGE = 1024

const unary = (compute: (value: NumberValue) => Value): StrictFunction =>
  define({ parameters: [number("num")], returns: numberType, call: ([value]) => compute(value as NumberValue) })

/** The whole number keeps the precision of the argument. */
const rounding = (round: (value: Num) => Num): StrictFunction =>
  unary((value) => {
    const whole = round(value.value)
    if (typeof whole !== "number") return numberValue(whole)
    return calculate("+", calculate("-", value, value), doubleValue(whole))
  })

const doubleOf = (value: Value, argument: number): number => {
  const double = Num.toDouble(numberOf(value))
  if (Number.isFinite(double) || Num.isInfinite(numberOf(value))) return double
  throw new CallFailure("The number must fit in a 64-bit float.", argument)
}

const onDoubles = (second: string, compute: (a: number, b: number) => number): StrictFunction =>
  define({
    parameters: [number("num"), number(second)],
    returns: numberType,
    call: ([a, b]) => {
      const result = compute(doubleOf(a, 0), doubleOf(b, 1))
      if (Number.isNaN(result)) throw new CallFailure("The result is not a real number.")
      return doubleValue(result)
    },
  })

const extreme = (side: 1 | -1): StrictFunction =>
  define({
    parameters: [],
    variadic: number("numbers", { allowDynamic: true }),
    returns: numberType,
    call: (numbers) => {
      if (numbers.length === 0) throw new CallFailure("At least one number is required.")
      return numbers.reduce((best, next) => (Num.compare(numberOf(next), numberOf(best)) === side ? next : best))
    },
  })

const add = (a: NumberValue, b: NumberValue): NumberValue => {
  if (Num.isInfinite(a.value) && Num.isInfinite(b.value) && Num.sign(a.value) !== Num.sign(b.value)) {
    throw new CallFailure("Opposite infinities cannot be added.")
  }
  return calculate("+", a, b)
}

const range = (given: ReadonlyArray<Value>): Value => {
  if (given.length < 1 || given.length > 3) throw new CallFailure("One, two or three arguments are required.")
  const [start, end, stated] = (given.length === 1 ? [doubleValue(0), ...given] : given) as Array<NumberValue>
  const direction = Num.compare(end!.value, start!.value)
  const step = stated ?? integerValue(direction || 1)
  const stepDirection = Num.sign(step.value) || 1
  if (direction === -stepDirection) throw new CallFailure("The step must lead from the start towards the limit.")
  const items: Array<Value> = []
  const before = ({ value }: NumberValue): boolean =>
    Num.compare(end!.value, value) === stepDirection && !Num.equals(end!.value, value)
  for (let next = start!; before(next); next = add(next, step)) {
    if (items.push(next) > LONGEST_RANGE) throw new CallFailure(`A range can have at most ${LONGEST_RANGE} numbers.`)
  }
  return listValue(numberType, items)
}

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/** By halves, which keeps long numbers from taking quadratic time. */
const fromDigits = (digits: ReadonlyArray<number>, base: bigint): bigint => {
  if (digits.length <= 64) return digits.reduce((whole, digit) => whole * base + BigInt(digit), 0n)
  const low = digits.length >> 1
  return fromDigits(digits.slice(0, -low), base) * base ** BigInt(low) + fromDigits(digits.slice(-low), base)
}

const parseInteger = (text: string, base: number): Value => {
  if (base < 2 || base > 62) throw new CallFailure("The base must be from 2 to 62.", 1)
  if (text.length > 4 * limits.numberDigits) throw new CallFailure("The number has too many digits.", 0)
  const digits = Array.from(text.replace(/^[+-]/, ""), (letter) => {
    const digit = DIGITS.indexOf(letter)
    return base <= 36 && digit >= 36 ? digit - 26 : digit
  })
  if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base)) {
    throw new CallFailure(`The text is not a whole number in base ${base}.`, 0)
  }
  const whole = Num.fromBigInt(fromDigits(digits, BigInt(base)) * (text.startsWith("-") ? -1n : 1n))
  return typeof whole === "number" ? integerValue(whole) : numberValue(whole)
}

const notText = (): CallFailure => new CallFailure("A string is required.", 0)

export const numberFunctions: Family = {
  abs: define({
    parameters: [number("num", { allowDynamic: true, allowMarked: true })],
    returns: numberType,
    call: ([value]) =>
      Num.sign(numberOf(value)) > 0 ? value : mark(calculate("-", doubleValue(0), value as NumberValue), value.marks),
  }),
  ceil: rounding(Num.ceil),
  floor: rounding(Num.floor),
  signum: unary((value) => integerValue(Math.sign(integerOf(value, 0)) || 0)),
  log: onDoubles("base", (value, base) => naturalLog(value) / naturalLog(base)),
  pow: onDoubles("power", power),
  max: extreme(1),
  min: extreme(-1),
  range: define({ parameters: [], variadic: number("params"), returns: listType(numberType), call: range }),

  parseint: define({
    parameters: [anything("number"), number("base")],
    returns: ([text]) => {
      if (text.type.kind !== "string") throw notText()
      return numberType
    },
    call: ([text, base]) => {
      if (text.kind !== "string") throw notText()
      return parseInteger(text.value, integerOf(base, 1))
    },
  }),

  sum: define({
    parameters: [anything("list")],
    returns: numberType,
    call: ([list]) => {
      if (!hasSequenceType(list)) throw notSequence(0)
      if (itemsOf(list).length === 0) throw new CallFailure("An empty list has no sum.", 0)
      if (!isWhollyKnown(list)) return unknownValue(numberType)
      const terms = itemsOf(list).map((item) => {
        const term = converted(item, numberType, 0)
        if (term.kind !== "number") throw new CallFailure("A null element cannot be added.", 0)
        return term
      })
      return terms.reduce((total, term) => add(total, term))
    },
  }),
}
