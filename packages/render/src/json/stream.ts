import { stringifyJson } from "@planwright/values"

/** What `stringifyJson` takes. */
export type Writable = object | string | number | boolean | null

/** JSON text that is made piece by piece, as it is read. */
export class Streamed {
  readonly pieces: Iterable<string>

  constructor(pieces: Iterable<string>) {
    this.pieces = pieces
  }
}

function* listPieces<T>(items: Iterable<T>, write: (item: T) => Writable | Streamed): Generator<string> {
  let separator = "["
  for (const item of items) {
    const json = write(item)
    if (json instanceof Streamed) {
      yield separator
      yield* json.pieces
    } else yield separator + stringifyJson(json)
    separator = ","
  }
  yield "]"
}

/** Undefined when there are no items, because these documents leave out empty lists. */
export const streamedList = <T>(
  items: ReadonlyArray<T>,
  write: (item: T) => Writable | Streamed,
): Streamed | undefined => (items.length === 0 ? undefined : new Streamed(listPieces(items, write)))

function* objectPieces(fields: Readonly<Record<string, Writable | Streamed | undefined>>): Generator<string> {
  let separator = ""
  yield "{"
  for (const [name, json] of Object.entries(fields)) {
    if (json === undefined) continue
    yield `${separator}"${name}":`
    if (json instanceof Streamed) yield* json.pieces
    else yield stringifyJson(json)
    separator = ","
  }
  yield "}"
}

export const streamedObject = (fields: Readonly<Record<string, Writable | Streamed | undefined>>): Streamed =>
  new Streamed(objectPieces(fields))

export function* documentPieces(document: Streamed): Generator<string> {
  yield* document.pieces
  yield "\n"
}

export const nonEmpty = <T>(items: ReadonlyArray<T>): ReadonlyArray<T> | undefined =>
  items.length === 0 ? undefined : items

/** An object whose keys are the user's, or undefined when it would be empty. */
export const keyed = <T>(entries: Iterable<readonly [string, T]>): Map<string, T> | undefined => {
  const map = new Map(entries)
  return map.size === 0 ? undefined : map
}
