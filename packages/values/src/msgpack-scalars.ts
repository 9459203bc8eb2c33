import { doubleValue, integerValue } from "./arithmetic.ts"
import { INTEGER_PRECISION } from "./big.ts"
import { Mismatch } from "./mismatch.ts"
import { MsgpackReader } from "./msgpack-reader.ts"
import { MsgpackWriter } from "./msgpack-writer.ts"
import { Num } from "./number.ts"
import { nullValue, numberValue, numberWithPrecision } from "./primitives.ts"
import type { Type } from "./type.ts"
import { type RefinementsDraft, unknownValue } from "./unknown.ts"
import type { NumberValue, Refinements, Value } from "./value.ts"

/** As an integer or a double if one holds the number exactly, and as decimal text otherwise. */
export const writeNumber = (out: MsgpackWriter, n: Num): void => {
  if (typeof n === "number") return out.integer(n)
  if (Num.isInteger(n)) {
    const integer = Num.toBigInt(n)
    return BigInt.asIntN(64, integer) === integer ? out.integer64(integer) : out.string(Num.format(n))
  }
  const double = Num.toDouble(n)
  return Num.compare(Num.fromDouble(double), n) === 0 ? out.double(double) : out.string(Num.format(n))
}

export const readNumber = (input: MsgpackReader): NumberValue | undefined => {
  const integer = input.integer()
  if (typeof integer === "number") return integerValue(integer)
  if (integer !== undefined) return numberWithPrecision(Num.fromBigInt(integer), INTEGER_PRECISION)
  const double = input.float()
  if (double !== undefined) return doubleValue(double)
  const n = Num.parse(input.string() ?? "")
  return n === undefined ? undefined : numberValue(n)
}

// An unknown value is an extension: a plain one, or one whose body is a map of refinements under these keys.
const PLAIN_UNKNOWN = 0
const REFINED_UNKNOWN = 12
const IS_NULL = 1
const PREFIX = 2
const MIN = 3
const MAX = 4
const MIN_LENGTH = 5
const MAX_LENGTH = 6

// Peers refuse a body of more than a kilobyte. Saying less about an unknown is always safe.
const MAX_BODY_BYTES = 1024
const MAX_PREFIX_BYTES = 256

const shortened = (prefix: string): string => {
  if (Buffer.byteLength(prefix) <= MAX_PREFIX_BYTES) return prefix
  const { read } = new TextEncoder().encodeInto(prefix, new Uint8Array(MAX_PREFIX_BYTES))
  return prefix.slice(0, read)
}

const refinementBytes = ({ notNull, prefix, min, max, minLength, maxLength }: Refinements): Uint8Array => {
  const out = new MsgpackWriter()
  out.map([notNull, prefix, min, max, minLength, maxLength].filter((part) => part !== undefined).length)
  const field = <T>(key: number, part: T | undefined, write: (part: T) => void): void => {
    if (part === undefined) return
    out.integer(key)
    write(part)
  }
  const writeBound = (bound: NonNullable<Refinements["min"]>): void => {
    out.array(2)
    writeNumber(out, bound.value)
    out.bool(bound.inclusive)
  }
  field(IS_NULL, notNull, () => out.bool(false))
  field(PREFIX, prefix, (text) => out.string(shortened(text)))
  field(MIN, min, writeBound)
  field(MAX, max, writeBound)
  field(MIN_LENGTH, minLength, (n) => out.integer(n))
  field(MAX_LENGTH, maxLength, (n) => out.integer(n))
  return out.finish()
}

const emptyBody = new Uint8Array(1)

export const writeUnknown = (out: MsgpackWriter, refinements: Refinements | undefined): void => {
  if (refinements === undefined) return out.extension(PLAIN_UNKNOWN, emptyBody)
  const body = refinementBytes(refinements)
  if (body.length <= MAX_BODY_BYTES) out.extension(REFINED_UNKNOWN, body)
  else writeUnknown(out, refinements.notNull && { notNull: true })
}

const readBound = (input: MsgpackReader): Refinements["min"] => {
  const number = input.array() === 2 ? readNumber(input) : undefined
  const inclusive = number && input.bool()
  return number && inclusive !== undefined ? { value: number.value, inclusive } : undefined
}

const readLength = (input: MsgpackReader): number | undefined => {
  const length = input.integer()
  return length === undefined || length < 0 ? undefined : Number(length)
}

/** Answers whether the field was well formed. Fields from later versions of the protocol are passed over. */
const readField = (input: MsgpackReader, key: number, into: RefinementsDraft): boolean => {
  if (key === PREFIX) return (into.prefix = input.string()) !== undefined
  if (key === MIN) return (into.min = readBound(input)) !== undefined
  if (key === MAX) return (into.max = readBound(input)) !== undefined
  if (key === MIN_LENGTH) return (into.minLength = readLength(input)) !== undefined
  if (key === MAX_LENGTH) return (into.maxLength = readLength(input)) !== undefined
  return input.skip()
}

export const readUnknown = (code: number, body: Uint8Array, type: Type): Value | Mismatch => {
  if (body.length <= 1) return unknownValue(type)
  const malformed = new Mismatch("the description of an unknown value is malformed")
  const input = new MsgpackReader(body)
  const count = code === REFINED_UNKNOWN ? input.map() : undefined
  if (count === undefined) return malformed
  const refinements: RefinementsDraft = {}
  for (let i = 0; i < count; i++) {
    const key = input.integer()
    if (key === IS_NULL) {
      const isNull = input.bool()
      if (isNull !== false) return isNull ? nullValue(type) : malformed
      refinements.notNull = true
    } else if (key === undefined || !readField(input, Number(key), refinements)) return malformed
  }
  return unknownValue(type, refinements)
}
