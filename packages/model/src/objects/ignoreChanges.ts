import { identical, isMapping, isSequence, nullValue, typesEqual } from "@planwright/values"
import type { Path, PathStep, Value } from "@planwright/values"
import type { BlockSchema } from "../schema.ts"
import { mapAttributes, withEntries, withItems } from "./members.ts"

/** The configuration that would have given this object. */
const asConfiguration = mapAttributes(
  (attribute) => attribute.computed && !attribute.optional,
  (_held, { type }) => nullValue(type),
)

/** As in the reference engines, `.name` steps only into an object, and `["key"]` only into a map. */
const stepInto = (value: Value, step: PathStep): Value | undefined => {
  if (typeof step === "string") return value.kind === "object" ? value.value.get(step) : undefined
  if (step.kind === "string") return value.kind === "map" ? value.value.get(step.value) : undefined
  const ordered = value.kind === "list" || value.kind === "tuple"
  return ordered && typeof step.value === "number" ? value.value[step.value] : undefined
}

const withElement = (holder: Value, step: PathStep, element: Value): Value => {
  const key = typeof step === "string" ? step : step.value
  if (isSequence(holder) && typeof key === "number") return withItems(holder, holder.value.with(key, element))
  return isMapping(holder) && typeof key === "string"
    ? withEntries(holder, new Map(holder.value).set(key, element))
    : holder
}

/** Only maps are restored key by key. A key after anything else stands for the whole of it. */
const restore = (prior: Value, config: Value, key: string | undefined): Value => {
  if (config.type.kind !== "map") return prior
  if (config.kind === "unknown") return config
  if (key === undefined || (prior.kind !== "map" && prior.kind !== "null")) return prior
  const entries = new Map(config.kind === "map" ? config.value : [])
  const before = prior.kind === "map" ? prior.value.get(key) : undefined
  if (before && !typesEqual(before.type, config.type.element)) return prior
  if (before) entries.set(key, before)
  else if (!entries.delete(key)) return config
  return withEntries(config, entries)
}

const ignorePath = (prior: Value, config: Value, path: Path): Value => {
  const [step, ...rest] = path
  const key = rest.length === 0 && typeof step === "object" && step.kind === "string" ? step.value : undefined
  if (step === undefined || key !== undefined) return identical(prior, config) ? config : restore(prior, config, key)
  const before = stepInto(prior, step)
  const wanted = stepInto(config, step)
  if (!before || !wanted) return config
  const kept = ignorePath(before, wanted, rest)
  if (kept === wanted) return config
  // The elements of a list or a map share one type, so one of them cannot go back to an earlier type alone.
  const uniform = config.kind === "list" || config.kind === "map"
  return uniform && !typesEqual(kept.type, wanted.type) ? config : withElement(config, step, kept)
}

/** The configuration, with the parts that `ignore_changes` names taken from the prior object. */
export const ignoreChanges = (
  block: BlockSchema,
  prior: Value,
  config: Value,
  ignored: "all" | ReadonlyArray<Path>,
): Value => {
  if (prior.kind === "null") return config
  if (ignored === "all") return asConfiguration(block, prior)
  return ignored.reduce((kept, path) => ignorePath(prior, kept, path), config)
}
