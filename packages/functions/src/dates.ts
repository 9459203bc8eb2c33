import { CallFailure } from "@planwright/hcl"
import { integerValue, numberType } from "@planwright/values"
import { define, type Family, onText, string, textOf } from "./define.ts"
import { formatInstant, formatOffset, formatZone, type Instant, instantOf, padded } from "./time.ts"

const STRICT = /^(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/
/** What `timecmp` accepts. */
const LENIENT = /^(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/

const parseInstant = (text: string, syntax: RegExp, argument: number): Instant => {
  const fields = syntax.exec(text)
  if (!fields) throw new CallFailure('An RFC 3339 timestamp is required, such as "2030-01-31T23:59:00Z".', argument)
  const instant = instantOf(fields.slice(1))
  if (!instant) throw new CallFailure("The timestamp names a day or a time that does not exist.", argument)
  return instant
}

const MONTHS = "January February March April May June July August September October November December".split(" ")
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ")

/** What a letter stands for, by how often it is repeated. */
const spellings = (letter: string, { clock, offset }: Instant): ReadonlyArray<string | undefined> => {
  const numeric = (value: number): Array<string> => [String(value), padded(value, 2)]
  const named = (name: string): Array<string> => [name.slice(0, 3), name]
  const half = clock.getUTCHours() < 12 ? "am" : "pm"
  switch (letter) {
    case "Y":
      return [undefined, padded(clock.getUTCFullYear() % 100, 2), undefined, padded(clock.getUTCFullYear(), 4)]
    case "M":
      return [...numeric(clock.getUTCMonth() + 1), ...named(MONTHS[clock.getUTCMonth()]!)]
    case "D":
      return numeric(clock.getUTCDate())
    case "E":
      return [undefined, undefined, ...named(WEEKDAYS[clock.getUTCDay()]!)]
    case "h":
      return numeric(clock.getUTCHours())
    case "H":
      return numeric(clock.getUTCHours() % 12 || 12)
    case "A":
      return [undefined, half.toUpperCase()]
    case "a":
      return [undefined, half]
    case "m":
      return numeric(clock.getUTCMinutes())
    case "s":
      return numeric(clock.getUTCSeconds())
    case "Z": {
      const compact = formatOffset(offset, "")
      return [formatZone(offset), undefined, offset === 0 ? "UTC" : compact, compact, formatOffset(offset, ":")]
    }
    default:
      return []
  }
}

const formatDate = (format: string, instant: Instant): string =>
  format.replace(/''|'[^']*(?:''[^']*)*'?|([A-Za-z])\1*/g, (piece, letter: string | undefined, at: number) => {
    if (letter !== undefined) {
      const spelling = spellings(letter, instant)[piece.length - 1]
      if (spelling !== undefined) return spelling
      throw new CallFailure(`The letters at character ${at + 1} are no date field. Put literal text in 'quotes'.`, 0)
    }
    if (piece === "''") return "'"
    if (piece.length === 1 || !piece.endsWith("'")) {
      throw new CallFailure(`The quote at character ${at + 1} is never closed.`, 0)
    }
    return piece.slice(1, -1).replace(/''?/g, "'")
  })

const SECOND = 1_000_000_000n
const UNITS: ReadonlyMap<string, bigint> = new Map([
  ["ns", 1n],
  ["us", 1000n],
  ["\u00b5s", 1000n],
  ["\u03bcs", 1000n],
  ["ms", 1_000_000n],
  ["s", SECOND],
  ["m", 60n * SECOND],
  ["h", 3600n * SECOND],
])

/** In nanoseconds. */
const parseDuration = (text: string): bigint => {
  const unsigned = text.replace(/^[+-]/, "")
  if (unsigned === "0") return 0n
  let total = 0n
  const term = /(\d*)(?:\.(\d*))?([^\d.]*)/y
  do {
    const [, whole = "", fraction = "", name = ""] = term.exec(unsigned)!
    const unit = UNITS.get(name)
    if (unit === undefined || whole + fraction === "") {
      throw new CallFailure('A duration such as "1h30m" is required. The units are ns, us, ms, s, m and h.', 1)
    }
    const digits = fraction.slice(0, 18)
    total += BigInt(whole) * unit + BigInt(Math.trunc(Number(digits) * (Number(unit) / Number(`1e${digits.length}`))))
  } while (term.lastIndex < unsigned.length)
  const signed = text.startsWith("-") ? -total : total
  if (BigInt.asIntN(64, signed) !== signed) throw new CallFailure("A duration can be at most about 292 years.", 1)
  return signed
}

export const dateFunctions: Family = {
  formatdate: onText(["format", "time"], (format, time) => formatDate(format, parseInstant(time, STRICT, 1))),

  timeadd: onText(["timestamp", "duration"], (timestamp, duration) => {
    const { clock, nanoseconds, offset } = parseInstant(timestamp, STRICT, 0)
    const added = parseDuration(duration) + BigInt(nanoseconds)
    const seconds = added / SECOND - (added % SECOND < 0n ? 1n : 0n)
    return formatInstant({ clock: new Date(clock.getTime() + Number(seconds) * 1000), offset })
  }),

  timecmp: define({
    parameters: [string("timestamp_a"), string("timestamp_b")],
    returns: numberType,
    call: ([first, second]) => {
      const [a, b] = [parseInstant(textOf(first), LENIENT, 0), parseInstant(textOf(second), LENIENT, 1)]
      const milliseconds = a.clock.getTime() - b.clock.getTime() - (a.offset - b.offset) * 60_000
      return integerValue(Math.sign(milliseconds || a.nanoseconds - b.nanoseconds))
    },
  }),
}
