import { PbfReader, PbfWriter } from "pbf"

export interface Codec<T> {
  read(reader: PbfReader): T
  write(writer: PbfWriter, tag: number, value: T): void
}

export interface Message<T> extends Codec<T> {
  decode(bytes: Uint8Array): T
  /** Leaves `headroom` bytes free at the front, so that framing needs no copy. */
  encode(value: T, headroom?: number): Uint8Array
}

export type Decoded<M> = M extends Codec<infer T> ? T : never

type Field = readonly [tag: number, codec: Codec<unknown>, repeated?: "repeated"]

type Fields<Table extends Readonly<Record<string, Field>>> = {
  readonly [Name in keyof Table]?:
    (Table[Name][2] extends "repeated" ? ReadonlyArray<Decoded<Table[Name][1]>> : Decoded<Table[Name][1]>) | undefined
}

export const string: Codec<string> = {
  read: (reader) => reader.readString(),
  write: (writer, tag, value) => writer.writeStringField(tag, value),
}

/** Read without a copy. */
export const bytes: Codec<Uint8Array> = {
  read: (reader) => reader.readBytes(),
  write: (writer, tag, value) => writer.writeBytesField(tag, value),
}

export const int: Codec<number> = {
  read: (reader) => reader.readVarint(true),
  write: (writer, tag, value) => writer.writeVarintField(tag, value),
}

export const bool: Codec<boolean> = {
  read: (reader) => reader.readBoolean(),
  write(writer, tag, value) {
    if (value) writer.writeBooleanField(tag, true)
  },
}

/** A message described by its fields. Those that are absent are undefined, and those not listed are skipped. */
export const message = <const Table extends Readonly<Record<string, Field>>>(table: Table): Message<Fields<Table>> => {
  const fields = Object.entries(table).map(([name, [tag, codec, repeated]]) => ({ name, tag, codec, repeated }))
  const byTag: Array<(typeof fields)[number]> = []
  for (const field of fields) byTag[field.tag] = field

  const readField = (tag: number, result: Record<string, unknown>, reader: PbfReader): void => {
    const field = byTag[tag]
    if (!field) return
    const value = field.codec.read(reader)
    if (field.repeated) ((result[field.name] ??= []) as Array<unknown>).push(value)
    else result[field.name] = value
  }
  const writeFields = (values: Readonly<Record<string, unknown>>, writer: PbfWriter): void => {
    for (const { name, tag, codec, repeated } of fields) {
      const value = values[name]
      if (value === undefined) continue
      if (repeated) for (const item of value as ReadonlyArray<unknown>) codec.write(writer, tag, item)
      else codec.write(writer, tag, value)
    }
  }
  return {
    read: (reader) => reader.readMessage(readField, {}) as Fields<Table>,
    write: (writer, tag, value) => writer.writeMessage(tag, writeFields, value),
    decode: (data) => new PbfReader(data).readFields(readField, {}) as Fields<Table>,
    encode(value, headroom = 0) {
      const writer = new PbfWriter(Buffer.allocUnsafe(1024))
      writer.pos = headroom
      writeFields(value, writer)
      return writer.finish()
    },
  }
}

export const utf8 = (data: Uint8Array): string => Buffer.from(data.buffer, data.byteOffset, data.length).toString()
