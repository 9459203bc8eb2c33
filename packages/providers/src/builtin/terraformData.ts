import { checked, error } from "@planwright/diagnostics"
import type { Checked } from "@planwright/diagnostics"
import { blockSchema, emptyValue } from "@planwright/model"
import type {
  AttributeSchema,
  BlockSchema,
  IdentitySchema,
  MoveRequest,
  PlannedObject,
  RawObject,
  ResourceSchema,
} from "@planwright/model"
import {
  attribute,
  boolType,
  dynamicType,
  identical,
  isMapping,
  mapType,
  Mismatch,
  nullValue,
  objectValue,
  parseJson,
  sortedObjectValue,
  stringType,
  stringValue,
  unknownValue,
  valueFromJson,
} from "@planwright/values"
import type { Path, Type, Value } from "@planwright/values"

const argument = { type: dynamicType, optional: true }
const result = { type: dynamicType, computed: true }
const flag = { type: boolType, optional: true }

const storeBlock = blockSchema([
  ["input", { ...argument, writeOnly: true }],
  ["output", result],
  ["replace", flag],
  ["sensitive", flag],
  ["sensitive_output", { ...result, sensitive: true }],
  ["version", argument],
])

export const identitySchema: IdentitySchema = {
  version: 0,
  block: blockSchema([["id", { type: stringType, required: true, description: "The id of the object." }]]),
}

const attributes = new Map<string, AttributeSchema>([
  ["id", { type: stringType, computed: true }],
  ["input", argument],
  ["output", result],
  ["triggers_replace", argument],
])

export const dataSchema: ResourceSchema = { version: 0, block: blockSchema(attributes), identity: identitySchema }

/** As in Terraform 1.16. The schema version is the same, and each form reads the other's objects. */
export const dataSchemaWithStore: ResourceSchema = {
  ...dataSchema,
  block: blockSchema(attributes, [["store", { nesting: "single", block: storeBlock }]]),
}

const nothing = nullValue(dynamicType)
const unknownId = unknownValue(stringType, { notNull: true })

const get = (object: Value, name: string): Value => attribute(object, name) ?? nothing

/** Leaves out `store` where the schema in use lacks it. */
const withAttributes = (object: Value, changes: Readonly<Record<string, Value>>): Value => {
  const entries = new Map(isMapping(object) ? object.value : [])
  for (const name in changes) if (entries.has(name)) entries.set(name, changes[name]!)
  return sortedObjectValue(entries)
}

/** An output has its input's type, even while it is unknown. */
const outputFor = (input: Value): Value => (input.kind === "null" ? input : unknownValue(input.type))

/** With a `version`, the stored value follows the input only when the version changes. */
const storeIsStale = (prior: Value, config: Value): boolean => {
  if (!isMapping(prior) || !identical(get(prior, "version"), get(config, "version"))) return true
  if (get(config, "version").kind !== "null") return false
  const [stored, input] = [storedValue(prior), get(config, "input")]
  return !(stored.kind === "null" && input.kind === "null") && !identical(stored, input)
}

const isSensitiveStore = (store: Value): boolean => get(store, "sensitive").value === true
const storedValue = (store: Value): Value => get(store, isSensitiveStore(store) ? "sensitive_output" : "output")

const storing = (store: Value, value: Value): Value => {
  const undecided = get(store, "sensitive").kind === "unknown"
  const shown = (here: boolean): Value => (undecided ? unknownValue(dynamicType) : here ? value : nothing)
  const sensitive = isSensitiveStore(store)
  return withAttributes(store, { input: nothing, output: shown(!sensitive), sensitive_output: shown(sensitive) })
}

/** An ephemeral input can differ at apply, in type too, so what will be stored is never known before. */
const planStore = (prior: Value, config: Value, stale: boolean): Value =>
  isMapping(config) ? storing(config, stale ? unknownValue(dynamicType) : storedValue(prior)) : config

const replacedBy = (prior: Value, proposed: Value, stale: boolean): ReadonlyArray<Path> => {
  if (prior.kind === "null") return []
  if (!identical(get(prior, "triggers_replace"), get(proposed, "triggers_replace"))) return [["triggers_replace"]]
  const replace = get(get(proposed, "store"), "replace")
  return stale && (replace.value === true || replace.kind === "unknown") ? [["store"]] : []
}

export const planData = (prior: Value, proposed: Value, config: Value): PlannedObject => {
  if (proposed.kind === "null") return { value: proposed, requiresReplace: [] }
  const input = get(proposed, "input")
  const [priorStore, wantedStore] = [get(prior, "store"), get(config, "store")]
  const stale = wantedStore.kind !== "null" && storeIsStale(priorStore, wantedStore)
  const requiresReplace = replacedBy(prior, proposed, stale)
  const fresh = prior.kind === "null" || requiresReplace.length > 0
  const sameInput = identical(get(prior, "input"), input)
  if (!fresh && sameInput && wantedStore.kind === "null") return { value: proposed, requiresReplace }
  const value = withAttributes(proposed, {
    id: fresh ? unknownId : get(proposed, "id"),
    output: fresh ? outputFor(input) : sameInput ? get(proposed, "output") : unknownValue(input.type),
    store: planStore(priorStore, wantedStore, fresh || stale),
  })
  return { value, requiresReplace }
}

export const applyData = (planned: Value, config: Value): Value => {
  if (planned.kind === "null") return planned
  const [id, output, store] = [get(planned, "id"), get(planned, "output"), get(planned, "store")]
  return withAttributes(planned, {
    id: id.kind === "unknown" ? stringValue(crypto.randomUUID()) : id,
    output: output.kind === "unknown" ? get(planned, "input") : output,
    store: storedValue(store).kind === "unknown" ? storing(store, get(get(config, "store"), "input")) : store,
  })
}

export const importData = (block: BlockSchema, id: Value): Value => withAttributes(emptyValue(block), { id })

/** Attributes that the state lacks are null, and those that it has beyond these are dropped. */
const readStored = (
  { attributes: text }: RawObject,
  wanted: ReadonlyMap<string, Type>,
): Checked<ReadonlyMap<string, Value> | undefined> => {
  const unreadable = (why: string): Checked<undefined> =>
    checked(undefined, [error("Invalid object in state", `It cannot be read as a terraform_data: ${why}.`)])
  const json = typeof text === "string" ? parseJson(text) : undefined
  if (!(json instanceof Map)) return unreadable("its attributes are not a JSON object")
  const values = new Map<string, Value>()
  for (const [name, type] of wanted) {
    const value = valueFromJson(json.get(name) ?? null, type)
    if (value instanceof Mismatch) return unreadable(`in ${name}, ${value.message}`)
    values.set(name, value)
  }
  return checked(values)
}

export const upgradeData = (block: BlockSchema, stored: RawObject): Checked<Value | undefined> => {
  const { value, diagnostics } = readStored(stored, block.type.attributes)
  return checked(value && sortedObjectValue(value), diagnostics)
}

export const moveToData = (
  block: BlockSchema,
  { sourceProvider, sourceType, source }: MoveRequest,
): Checked<Value | undefined> => {
  if (sourceType !== "null_resource" || !sourceProvider.endsWith("/hashicorp/null")) {
    const detail = `Only a null_resource of hashicorp/null can become a terraform_data, not a ${sourceType} of ${sourceProvider}.`
    return checked(undefined, [error("Unsupported move", detail)])
  }
  const wanted = new Map<string, Type>().set("id", stringType).set("triggers", mapType(stringType))
  const { value, diagnostics } = readStored(source, wanted)
  if (!value) return checked(undefined, diagnostics)
  const triggers = value.get("triggers")!
  // An object is what the same braces give in `triggers_replace`, so the move alone replaces nothing.
  const triggersReplace = isMapping(triggers) ? objectValue(triggers.value) : nothing
  return checked(withAttributes(importData(block, value.get("id")!), { triggers_replace: triggersReplace }))
}
