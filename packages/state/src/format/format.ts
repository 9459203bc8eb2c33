import { OPENTOFU_LEVEL, providerAddress } from "@planwright/model"
import type { CheckResult } from "@planwright/model"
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
import { array, flag, indentedArray, indentedObject, jsonFields, object, quote } from "./layout.ts"
import type { Field } from "./layout.ts"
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

const resourceJson = (state: State, { address, provider, entries }: StoredResource): string => {
  const withKey = (key: typeof provider.key): typeof provider =>
    providerAddress(provider.module, provider.source, provider.alias, key)
  // OpenTofu moves the provider down to the instances where its configuration has keys.
  const keyed = entries.some((entry) => entry.object.provider.key !== undefined)
  const instances = entries.map((entry) =>
    indentedObject(instanceFields(entry, entry.object, keyed ? withKey(entry.object.provider.key) : undefined), 4),
  )
  return indentedObject(
    [
      ...resourceFields(address),
      ["provider", keyed ? undefined : quote(withKey(undefined).text)],
      ["instances", indentedArray(instances, 3)],
      ...unknownAt(state, places.resource(address.text)),
    ],
    2,
  )
}

/** The text of a state file, in format version 4. */
export const formatState = (state: State): string => {
  const resources = state
    .storedResources()
    .toSorted((a, b) => compareStrings(a.address.module.text, b.address.module.text))
    .map((resource) => resourceJson(state, resource))
  const fields: Array<Field> = [
    ["version", String(FORMAT_VERSION)],
    // Both engines demand only that this is a version number.
    ["terraform_version", quote(OPENTOFU_LEVEL)],
    ["serial", String(state.serial)],
    ["lineage", quote(state.lineage)],
    ["outputs", outputsJson(state)],
    ["resources", indentedArray(resources, 1)],
    ["check_results", checksJson(state)],
    ...unknownAt(state, places.top),
  ]
  return `${indentedObject(fields, 0)}\n`
}
