import { checked, error, hasErrors } from "@planwright/hcl"
import type { Checked, Diagnostic } from "@planwright/hcl"
import {
  ignoreChanges,
  invalidPlanPaths,
  markBySchema,
  normalizeLegacy,
  nullWriteOnly,
  proposedNew,
  writeOnlyPaths,
} from "@planwright/model"
import type {
  Answer,
  BlockSchema,
  Emit,
  InstanceAddress,
  PlannedObject,
  Provider,
  ProviderAddress,
  RemoteObject,
} from "@planwright/model"
import {
  formatPath,
  getPath,
  identical,
  isWhollyKnown,
  markedPaths,
  markPaths,
  pathsEqual,
  SENSITIVE,
  unmarkDeep,
} from "@planwright/values"
import type { Mismatch, Path, Value } from "@planwright/values"
import * as Effect from "effect/Effect"

/** One resource type of one configured provider. */
export interface ProviderType {
  readonly provider: Provider
  readonly providerAddress: ProviderAddress
  readonly type: string
  readonly block: BlockSchema
  readonly providerMeta: Value | undefined
  readonly deferralAllowed: boolean
}

export const providerFault = (summary: string, { providerAddress }: ProviderType, what: string): Diagnostic =>
  error(summary, `The provider ${providerAddress.source} ${what}\n\nThis is a fault in the provider.`)

export const listMismatches = (mismatches: ReadonlyArray<Mismatch>): string =>
  mismatches.map(({ path, message }) => `\n  ${formatPath(path) || "the object"}: ${message}`).join("")

/** Gives a provider's answer the sensitivity of the value that it came from, and that of the schema. */
export const withSensitivity = (block: BlockSchema, value: Value, from: Value): Value =>
  markBySchema(block, from.holds & SENSITIVE ? markPaths(value, markedPaths(from, SENSITIVE), SENSITIVE) : value)

export const sameSensitivity = (a: Value, b: Value): boolean => {
  if (((a.holds | b.holds) & SENSITIVE) === 0) return true
  const texts = (value: Value): string => markedPaths(value, SENSITIVE).map(formatPath).join("\n")
  return texts(a) === texts(b)
}

/** Providers name attributes that would force a replacement whether or not they change. */
const changedPaths = (
  paths: ReadonlyArray<Path>,
  prior: Value,
  planned: Value,
  set: ReadonlyArray<Path>,
): Array<Path> =>
  paths.filter((path, index) => {
    if (paths.findIndex((other) => pathsEqual(other, path)) < index) return false
    if (set.some((other) => pathsEqual(other, path))) return true
    const [before, after] = [getPath(prior, path), getPath(planned, path)]
    if (!before || !after) return ((before ?? after)?.kind ?? "null") !== "null"
    if (before.kind === "null" || after.kind === "null") return before.kind !== after.kind
    return !isWhollyKnown(after) || !identical(before, after)
  })

/**
 * Asks a provider what would become of an object, and holds the answer to the configuration. Planning and applying both
 * come here, so that a final plan is made exactly as the saved one was. The answer carries its marks.
 */
export const planObject: (
  target: ProviderType,
  prior: RemoteObject,
  desired: Value,
  ignored: "all" | ReadonlyArray<Path>,
) => Effect.Effect<Checked<PlannedObject | undefined>> = Effect.fnUntraced(function* (target, prior, desired, ignored) {
  const { block, type, providerMeta, deferralAllowed } = target
  const before = unmarkDeep(prior.value)
  const ignoring = before.kind !== "null" && (ignored === "all" || ignored.length > 0)
  const marked = ignoring ? ignoreChanges(block, prior.value, desired, ignored) : desired
  const config = unmarkDeep(marked)
  const { value: answer, diagnostics } = yield* target.provider.plan({
    type,
    prior: { value: before, private: prior.private, identity: prior.identity },
    proposed: proposedNew(block, before, config),
    config,
    providerMeta,
    deferralAllowed,
  })
  if (!answer || hasErrors(diagnostics)) return checked(undefined, diagnostics)

  const refuse = (what: string): Checked<undefined> =>
    checked(undefined, [...diagnostics, providerFault("Provider produced invalid plan", target, what)])
  let planned = answer.value
  if (answer.deferred !== undefined) {
    if (!deferralAllowed) return refuse("deferred the change, which this run does not allow.")
    if (planned.kind === "null") planned = proposedNew(block, before, config)
  } else if (planned.kind !== "object") {
    return refuse("planned no object where the configuration asks for one.")
  } else if (answer.legacy) {
    // Such a provider may put back what the user asked us to ignore.
    if (ignoring) planned = ignored === "all" ? before : ignoreChanges(block, before, planned, ignored)
    planned = normalizeLegacy(block, planned)
  } else {
    const mismatches = invalidPlanPaths(block, before, config, planned)
    if (mismatches.length > 0) return refuse(`planned values against the configuration:${listMismatches(mismatches)}`)
  }

  const requiresReplace =
    before.kind === "null" || answer.requiresReplace.length === 0
      ? []
      : changedPaths(answer.requiresReplace, before, planned, writeOnlyPaths(block, config))
  const value = withSensitivity(block, nullWriteOnly(block, planned), nullWriteOnly(block, marked))
  return checked({ ...answer, value, requiresReplace }, diagnostics)
})

/** Reads a data source whose configuration is wholly known. The value carries its marks. */
export const readData = (
  target: ProviderType,
  address: InstanceAddress,
  config: Value,
  emit: Emit | undefined,
): Answer<DataResult> =>
  Effect.suspend(() => {
    const started = performance.now()
    emit?.({ type: "apply_start", address, action: "read" })
    return Effect.map(fetchData(target, config), (read) => {
      const [id, elapsed] = [read.value && displayId(read.value.value), performance.now() - started]
      emit?.({ type: read.value ? "apply_complete" : "apply_errored", address, action: "read", id, elapsed })
      return read
    })
  })

type DataResult = Pick<PlannedObject, "value" | "deferred">

const fetchData: (target: ProviderType, config: Value) => Answer<DataResult> = Effect.fnUntraced(
  function* (target, config) {
    const { type, providerMeta, deferralAllowed } = target
    const request = { type, config: unmarkDeep(config), providerMeta, deferralAllowed }
    const { value: answer, diagnostics } = yield* target.provider.readData(request)
    if (!answer || hasErrors(diagnostics)) return checked(undefined, diagnostics)
    const fault = answer.deferred
      ? !deferralAllowed && "deferred the read, which this run does not allow."
      : answer.value.kind === "null"
        ? "answered the read with no object."
        : !isWhollyKnown(answer.value) && "answered the read with unknown values."
    if (fault)
      return checked(undefined, [...diagnostics, providerFault("Provider produced invalid object", target, fault)])
    return checked({ ...answer, value: withSensitivity(target.block, answer.value, config) }, diagnostics)
  },
)

/** The attribute by which progress messages name an object. */
export const displayId = (object: Value): { readonly key: string; readonly value: string } | undefined => {
  if (object.kind !== "object" || object.marks !== 0) return undefined
  for (const key of ["id", "name"]) {
    const candidate = object.value.get(key)
    if (candidate?.kind === "string" && candidate.marks === 0) return { key, value: candidate.value }
  }
  return undefined
}
