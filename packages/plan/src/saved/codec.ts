import { Malformed, type Reader, type Token, type Writer } from "./stream.ts"

export interface Codec<T> {
  readonly write: (value: T, out: Writer) => void
  readonly read: (input: Reader) => T
}

/** For what is plain JSON already. */
export const plain = <T extends Token>(): Codec<T> => ({
  write: (value, out) => out.put(value),
  read: (input) => input.take() as T,
})

export const text: Codec<string> = { write: (value, out) => out.put(value), read: (input) => input.string() }
export const number: Codec<number> = { write: (value, out) => out.put(value), read: (input) => input.number() }
export const flag: Codec<boolean> = { write: (value, out) => out.put(value), read: (input) => input.take() === true }

/** Stores a value as another, which has a codec. */
export const via = <T, Stored>(
  codec: Codec<Stored>,
  store: (value: T) => Stored,
  load: (stored: Stored) => T,
): Codec<T> => ({
  write: (value, out) => codec.write(store(value), out),
  read: (input) => load(codec.read(input)),
})

export const bytes: Codec<Uint8Array> = via(
  text,
  (value) => Buffer.from(value.buffer, value.byteOffset, value.length).toString("base64"),
  (stored) => new Uint8Array(Buffer.from(stored, "base64")),
)

export const optional = <T>(codec: Codec<T>): Codec<T | undefined> => ({
  write: (value, out) => {
    out.put(value !== undefined)
    if (value !== undefined) codec.write(value, out)
  },
  read: (input) => (input.take() === true ? codec.read(input) : undefined),
})

export const list = <T>(item: Codec<T>): Codec<ReadonlyArray<T>> => ({
  write: (items, out) => {
    out.put(items.length)
    for (const each of items) item.write(each, out)
  },
  read: (input) => {
    const items: Array<T> = []
    for (let left = input.number(); left > 0; left--) items.push(item.read(input))
    return items
  },
})

export const map = <T>(item: Codec<T>): Codec<ReadonlyMap<string, T>> => ({
  write: (entries, out) => {
    out.put(entries.size)
    for (const [key, each] of entries) {
      out.put(key)
      item.write(each, out)
    }
  },
  read: (input) => {
    const entries = new Map<string, T>()
    for (let left = input.number(); left > 0; left--) entries.set(input.string(), item.read(input))
    return entries
  },
})

interface Numbers<Key> {
  get(key: Key): number | undefined
  set(key: Key, number: number): unknown
}

/** Writes a value the first time that its key is met, and after that its number. */
export const shared = <T>(codec: Codec<T>, keyOf: (value: T) => unknown = (value) => value): Codec<T> =>
  numbered(codec, keyOf, () => new Map<unknown, number>())

/** As `shared`, where `table` makes what holds the number of each key. */
export const numbered = <T, Key>(codec: Codec<T>, keyOf: (value: T) => Key, table: () => Numbers<Key>): Codec<T> => {
  const nothingWritten = (): { numbers: Numbers<Key>; count: number } => ({ numbers: table(), count: 0 })
  const self: Codec<T> = {
    write: (value, out) => {
      const written = out.memory(self, nothingWritten)
      const key = keyOf(value)
      const known = written.numbers.get(key)
      out.put(known ?? null)
      if (known !== undefined) return
      codec.write(value, out)
      written.numbers.set(key, written.count++)
    },
    read: (input) => {
      const values = input.memory(self, (): Array<T> => [])
      const token = input.take()
      if (token === null) values.push(codec.read(input))
      const value = token === null ? values.at(-1) : values[Number(token)]
      if (value === undefined) throw new Malformed("it refers to something that it does not hold")
      return value
    },
  }
  return self
}

/** A string is its own token. Anything else follows a null. */
export const textOr = <T extends object>(other: Codec<T>): Codec<string | T> => ({
  write: (value, out) => {
    out.put(typeof value === "string" ? value : null)
    if (typeof value !== "string") other.write(value, out)
  },
  read: (input) => (input.take() as string | null) ?? other.read(input),
})

/** The compiler insists on a codec for every field, optional or not. */
export type Fields<T> = { readonly [Name in keyof Required<T>]: Codec<Exclude<T[Name], undefined>> }

/** One bit of a number says whether a field is present. */
const MAX_FIELDS = 31

/** One field had another name in format 1. */
const nameToday = (name: string): string => (name === "inheritsOrderFrom" ? "createBeforeDestroyFrom" : name)

/** Fields are known by their place, so any change to a record's fields makes a new format: see `savedPlan.ts`. */
export const record = <T>(fields: Fields<NoInfer<T>>): Codec<T> => {
  const codecs = fields as Readonly<Record<string, Codec<unknown>>>
  const [names, inOrder] = [Object.keys(codecs), Object.values(codecs)]
  if (names.length > MAX_FIELDS) throw new RangeError("A record has too many fields.")
  return {
    write: (value, out) => {
      const parts = names.map((name) => (value as Record<string, unknown>)[name])
      let present = 0
      for (let i = 0; i < parts.length; i++) if (parts[i] !== undefined) present |= 1 << i
      out.put(present)
      for (let i = 0; i < parts.length; i++) if (parts[i] !== undefined) inOrder[i]!.write(parts[i], out)
    },
    read: (input) => {
      // Format 1 lists the names of a record's fields before its first use.
      const stored = input.format === 1 ? input.memory(codecs, () => list(text).read(input).map(nameToday)) : names
      const present = input.number()
      const value: Record<string, unknown> = {}
      for (let i = 0; i < stored.length; i++)
        if (present & (1 << i)) value[stored[i]!] = codecs[stored[i]!]!.read(input)
      return value as T
    },
  }
}
