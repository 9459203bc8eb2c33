import { MAX_TEXT_BYTES } from "@planwright/files"
import { OPENTOFU_LEVEL, providerAddress } from "@planwright/model"
import type { CheckResult, InstanceKey, ProviderAddress } from "@planwright/model"
import {
  compareStrings,
  deepMarks,
  SENSITIVE,
  typeToJson,
  unknownAsNull,
  unmarkDeep,
  valueToJson,
} from "@planwright/values"
import type { State, StoredResource } from "../state.ts"
import { array, compact, flag, indentedObject, ITEMS, jsonFields, object, objectAround, quote } from "./layout.ts"
import type { Field } from "./layout.ts"
import { NOTES_FIELD, notesJson } from "./notes.ts"
import { instanceFields, resourceFields } from "./objects.ts"
import { FORMAT_VERSION } from "./parse.ts"
import { places } from "./places.ts"

const unknownAt = (state: State, place: string): Array<Field> => jsonFields(state.unknownFields.get(place))

export const outputsJson = (state: State): string =>
  object(
    [...state.outputs]
      .sort(([a], [b]) => compareStrings(a, b))
      .map(([name, marked]) => {
        const value = unknownAsNull(unmarkDeep(marked))
        const fields: Array<Field> = [
          ["value", valueToJson(value, value.type)],
          ["type", typeToJson(value.type)],
          ["sensitive", flag((deepMarks(marked) & SENSITIVE) !== 0)],
          ...unknownAt(state, places.output(name)),
        ]
        return [name, object(fields)]
      }),
  )

const checkJson = (state: State, check: CheckResult): string => {
  const objects = check.objects?.map(({ address, status, failures }) =>
    object([
      ["object_addr", quote(address)],
      ["status", quote(status)],
      ["failure_messages", failures.length > 0 ? array(failures.map(quote)) : undefined],
      ...unknownAt(state, places.checkedObject(address)),
    ]),
  )
  return object([
    ["object_kind", quote(check.kind)],
    ["config_addr", quote(check.block)],
    ["status", quote(check.status)],
    ["objects", objects?.length ? array(objects) : "null"],
    ...unknownAt(state, places.check(check.block)),
  ])
}

const checksJson = (state: State): string => {
  const foreign = unknownAt(state, places.foreignChecks).map(([, json]) => json!)
  const checks = state.checks.map((check) => checkJson(state, check)).concat(foreign)
  return checks.length > 0 ? array(checks) : "null"
}

const resourcePieces = (
  state: State,
  { address, provider, entries }: StoredResource,
  depth: number,
  isLaidOut: () => boolean,
): Iterable<string> => {
  const withKey = (key: InstanceKey): ProviderAddress =>
    providerAddress(provider.module, provider.source, provider.alias, key)
  // OpenTofu moves the provider down to the instances where its configuration has keys.
  const keyed = entries.some((entry) => entry.object.provider.key !== undefined)
  const fields: Array<Field> = [
    ...resourceFields(address),
    ["provider", keyed ? undefined : quote(withKey(undefined).text)],
    ["instances", ITEMS],
    ...unknownAt(state, places.resource(address.text)),
  ]
  return objectAround(fields, depth, entries, (entry, inner) => {
    const own = instanceFields(entry, entry.object, keyed ? withKey(entry.object.provider.key) : undefined)
    return [isLaidOut() ? indentedObject(own, inner) : object(own)]
  })
}

function* piecesOf(state: State, isLaidOut: () => boolean): Generator<string> {
  const resources = state
    .storedResources()
    .toSorted((a, b) => compareStrings(a.address.module.text, b.address.module.text))
  const fields: Array<Field> = [
    ["version", String(FORMAT_VERSION)],
    // Both engines demand only that this is a version number.
    ["terraform_version", quote(OPENTOFU_LEVEL)],
    ["serial", String(state.serial)],
    ["lineage", quote(state.lineage)],
    ["outputs", outputsJson(state)],
    ["resources", ITEMS],
    ["check_results", checksJson(state)],
    // The previous release keeps the notes as a field that it does not know, so its saved plans can hold a copy.
    ...unknownAt(state, places.top).filter(([name]) => name !== NOTES_FIELD),
    [NOTES_FIELD, notesJson(state)],
  ]
  yield* objectAround(fields, 0, resources, (resource, depth) => resourcePieces(state, resource, depth, isLaidOut))
  yield "\n"
}

/** In characters. The layout about doubles a state, which must fit in a string to be read, and in base64 if encrypted. */
const MOST_LAID_OUT = 128 * 2 ** 20

export function* statePieces(state: State, mostLaidOut: number = MOST_LAID_OUT): Generator<string> {
  let length = 0
  for (const piece of piecesOf(state, () => length <= mostLaidOut))
    yield (length += piece.length) <= mostLaidOut ? piece : compact(piece)
}

/** The text of a state file, in format version 4. */
export const formatState = (state: State): string => [...statePieces(state)].join("")

const CHUNK_LENGTH = 1 << 16

/** The most that UTF-8 takes for one code unit. */
const UNIT_BYTES = 3

/**
 * The same as bytes, without the whole text ever being on the heap. Room that is not written to takes no memory, so the
 * buffer grows in long strides.
 */
export const stateBytes = (state: State): Buffer => {
  let bytes = Buffer.alloc(0)
  let [length, text] = [0, ""]
  const flush = (): void => {
    const needed = length + UNIT_BYTES * text.length
    if (needed > bytes.length) {
      const larger = Buffer.alloc(length === 0 ? needed : needed + Math.min(7 * needed, MAX_TEXT_BYTES))
      bytes.copy(larger, 0, 0, length)
      bytes = larger
    }
    length += bytes.write(text, length)
    text = ""
  }
  for (const piece of statePieces(state)) if ((text += piece).length >= CHUNK_LENGTH) flush()
  flush()
  return bytes.subarray(0, length)
}
