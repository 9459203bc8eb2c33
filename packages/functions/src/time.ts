export interface Instant {
  /** What a clock in its zone shows, held as if in UTC. */
  readonly clock: Date
  readonly nanoseconds: number
  /** Minutes east of UTC. */
  readonly offset: number
}

export const padded = (value: number, width: number): string =>
  (value < 0 ? "-" : "") + String(Math.abs(value)).padStart(width, "0")

/** From year, month, day, hour, minute, second, fraction and zone. Undefined when there is no such time. */
export const instantOf = (fields: ReadonlyArray<string | undefined>): Instant | undefined => {
  const [year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0] = fields
    .slice(0, 6)
    .map((field) => Number(field ?? 0))
  const [fraction = "", zone = "Z"] = fields.slice(6)
  const [zoneHours, zoneMinutes] = [Number(zone.slice(1, 3)), Number(zone.slice(4))]
  const clock = new Date(0)
  clock.setUTCFullYear(year, month - 1, day)
  if (clock.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second > 59) return undefined
  if (zoneHours > 24 || zoneMinutes > 60) return undefined
  clock.setUTCHours(hour, minute, second)
  const offset = (zone.startsWith("-") ? -1 : 1) * (zoneHours * 60 + zoneMinutes)
  return { clock, nanoseconds: Number(fraction.slice(0, 9).padEnd(9, "0")), offset }
}

export const formatOffset = (offset: number, separator: string): string =>
  `${offset < 0 ? "-" : "+"}${padded(Math.floor(Math.abs(offset) / 60), 2)}${separator}${padded(Math.abs(offset) % 60, 2)}`

export const formatZone = (offset: number): string => (offset === 0 ? "Z" : formatOffset(offset, ":"))

/** RFC 3339, in whole seconds. */
export const formatInstant = ({ clock, offset }: Pick<Instant, "clock" | "offset">): string =>
  padded(clock.getUTCFullYear(), 4) + clock.toISOString().slice(-20, -5) + formatZone(offset)
