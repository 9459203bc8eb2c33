import type { InstanceAddress } from "@planwright/model"
import { storedValue } from "@planwright/state"
import type { State, StateEntry, StoredObject } from "@planwright/state"
import { Mismatch } from "@planwright/values"
import { inChunks } from "./chunks.ts"
import { objectText } from "./diff/block.ts"
import { listingStyle, topPlace } from "./diff/layout.ts"
import type { Place } from "./diff/layout.ts"
import { pair } from "./diff/pair.ts"
import { keyText, valueText } from "./diff/value.ts"
import { byName } from "./outputs.ts"
import { blockHeader } from "./plan/change.ts"
import { resourceSchema } from "./schemas.ts"
import type { Schemas } from "./schemas.ts"
import { oneLine } from "./terminal.ts"

/** Without a schema that fits, there is no telling which attributes are secret. */
const bodyOf = (address: InstanceAddress, object: StoredObject, schemas: Schemas, place: Place): string => {
  const withheld = (cause: string): string => `{\n    # Not shown: ${cause}\n}`
  const schema = resourceSchema(schemas, object.provider.source, address.resource)
  if (!schema) return withheld(`${oneLine(object.provider.source)} gave no schema for this type.`)
  const value = storedValue(object, schema)
  return value instanceof Mismatch
    ? withheld("it does not fit the provider's schema. A refresh-only apply upgrades it.")
    : objectText(value, value, schema.block, place)
}

const entryText = ({ address, deposed, object }: StateEntry, schemas: Schemas, place: Place): string => {
  const status = deposed !== undefined ? ` (deposed object ${deposed})` : object.tainted ? " (tainted)" : ""
  const heading = oneLine(`# ${address.text}:${status}`)
  return `${heading}\n${blockHeader(address.resource)} ${bodyOf(address, object, schemas, place)}\n`
}

/** One object, as `state show` prints it. */
export const storedObjectText = (entry: StateEntry, schemas: Schemas, { color }: { readonly color: boolean }): string =>
  entryText(entry, schemas, topPlace(listingStyle(color), true))

function* statePieces(state: State, schemas: Schemas, place: Place): Generator<string> {
  let module: string | undefined
  for (const entry of state.objects()) {
    const { text } = entry.address.resource.module
    if (module !== undefined) yield module === text ? "\n" : "\n\n"
    module = text
    yield entryText(entry, schemas, place)
  }
  if (state.outputs.size === 0) {
    if (module === undefined) yield "The state file is empty. No resources are represented.\n"
    return
  }
  yield "\n\nOutputs:\n\n"
  for (const [name, value] of byName(state.outputs)) {
    yield `${keyText(name)} = ${valueText(pair(value, value), { ...place, untyped: true }, "")}\n`
  }
}

/** The whole state, as `show` prints it. */
export const stateText = (state: State, schemas: Schemas, { color }: { readonly color: boolean }): Iterable<string> =>
  inChunks(statePieces(state, schemas, topPlace(listingStyle(color), true)))
