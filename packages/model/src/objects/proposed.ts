import { identical, isMapping, isSequence, nullValue, unknownValue } from "@planwright/values"
import type { Value } from "@planwright/values"
import type { BlockSchema } from "../schema.ts"
import { emptyValue } from "./empty.ts"
import { fingerprint, groupByFingerprint } from "./fingerprint.ts"
import {
  elementOf,
  isSingle,
  mapMembers,
  mapObjects,
  memberOf,
  members,
  membersHolding,
  objectsOf,
  perSchema,
} from "./members.ts"
import type { Nested } from "./members.ts"

const computedMembers = membersHolding((attribute) => attribute.computed)

const configuredNames: (block: BlockSchema) => ReadonlyArray<string> = perSchema((block) =>
  members(block)
    .filter(({ attribute, nested }) => !nested && !attribute!.computed)
    .map(({ name }) => name),
)

/** Whether it holds something that only a configuration can have put there. */
const wasConfigured = (nested: Nested, value: Value): boolean =>
  objectsOf(nested, value, []).some(
    ([object]) =>
      isMapping(object) &&
      members(nested.block).some((member) => {
        const held = memberOf(object, member)
        if (held.kind === "null") return false
        return !member.attribute?.computed || (member.nested !== undefined && wasConfigured(member.nested, held))
      }),
  )

/** Whether the prior object is the configured one, with nothing but computed attributes filled in. */
const derivesFrom = (block: BlockSchema, prior: Value, config: Value): boolean => {
  if (!isMapping(prior)) return true
  if (config.kind === "null") return false
  return members(block).every((member) => {
    const before = memberOf(prior, member)
    const wanted = memberOf(config, member)
    if (identical(before, wanted)) return true
    // The reference engines do not look into a set within a set, and providers' plans depend on that.
    if (wanted.type.kind === "set") return false
    const { nested } = member
    if (!nested) return member.attribute!.computed === true && wanted.kind === "null"
    if (isSingle(nested)) return derivesFrom(nested.block, before, wanted)
    if (!isSequence(before) && !isMapping(before)) return true
    for (const [key, object] of before.value.entries()) {
      const counterpart = elementOf(wanted, key)
      if (!counterpart || !derivesFrom(nested.block, object, counterpart)) return false
    }
    return true
  })
}

/** Elements of a set have no key: each takes the first unclaimed prior element that could have come from it. */
const proposeSet = (nested: Nested, prior: Value, config: Value): Value => {
  if (!isSequence(prior) || prior.value.length === 0) return config
  const { block } = nested
  const names = configuredNames(block)
  const unclaimed = groupByFingerprint(prior.value, names)
  return mapObjects(nested, config, (object) => {
    const candidates = unclaimed.get(fingerprint(object, names)) ?? []
    const at = candidates.findIndex((candidate) => derivesFrom(block, candidate, object))
    return at < 0 ? object : proposeObject(block, candidates.splice(at, 1)[0]!, object)
  })
}

const proposeNested = (nested: Nested, prior: Value, config: Value): Value => {
  if (nested.nesting === "set") return proposeSet(nested, prior, config)
  return mapObjects(nested, config, (object, key) => {
    if (key === undefined) return proposeObject(nested.block, prior, object)
    const before = prior.kind === "unknown" ? unknownValue(nested.block.type) : elementOf(prior, key)
    return before ? proposeObject(nested.block, before, object) : object
  })
}

const proposeObject = (block: BlockSchema, prior: Value, config: Value): Value => {
  if (prior.kind === "null") return config
  return mapMembers(config, computedMembers(block), (wanted, member) => {
    const { attribute, nested } = member
    const before = memberOf(prior, member)
    if (!attribute?.computed || wanted.kind !== "null") return nested ? proposeNested(nested, before, wanted) : wanted
    // An optional nested attribute that was taken out of the configuration goes away.
    return attribute.optional && nested && wasConfigured(nested, before) ? wanted : before
  })
}

/** What a provider starts its plan from: the configuration, with unset computed attributes as they were. */
export const proposedNew = (block: BlockSchema, prior: Value, config: Value): Value => {
  if (config.kind === "null" && prior.kind === "null") return nullValue(block.type)
  if (!isMapping(config)) return prior.kind === "null" ? emptyValue(block) : prior
  return proposeObject(block, prior, config)
}

/** Stands for a data source that is read later: the configuration, with unset computed attributes unknown. */
export const plannedDataValue = (block: BlockSchema, config: Value): Value =>
  proposedNew(block, unknownValue(block.type), config)
