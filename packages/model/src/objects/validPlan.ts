import { identical, isMapping, isSequence, isWhollyKnown, Mismatch, nullValue } from "@planwright/values"
import type { Path, Value } from "@planwright/values"
import type { BlockSchema } from "../schema.ts"
import { elementOf, isSingle, keyStep, memberOf, members } from "./members.ts"
import type { Member, Nested } from "./members.ts"

/** One place in the prior object, the configuration and the provider's plan. */
interface Place {
  readonly prior: Value
  readonly config: Value
  readonly planned: Value
  readonly path: Path
}

type Report = (path: Path, message: string) => void

/** Says what is wrong when one of the two is null or unknown, and the other is not. */
const presenceFault = ({ config, planned }: Place): string | undefined => {
  if (config.kind === "unknown") {
    return planned.kind === "unknown" ? undefined : "it is planned as known, but its configuration is not known yet"
  }
  if (config.kind === "null") return planned.kind === "null" ? undefined : "it is planned, but not configured"
  if (planned.kind === "null") return "it is configured, but planned to be absent"
  return planned.kind === "unknown" ? "it is configured, but planned as unknown" : undefined
}

const checkSet = (place: Place, isBlock: boolean, report: Report): void => {
  const { config, planned, path } = place
  if (!isSequence(config) || !isSequence(planned)) return
  // Elements cannot be paired, and unknown ones may yet turn out equal, so little can be said.
  if (isBlock) {
    if (planned.value.some((item) => item.kind === "unknown")) report(path, "a whole block is planned as unknown")
    return
  }
  const fewest = (set: typeof config): number => (isWhollyKnown(set) ? set.value.length : 1)
  if (planned.value.length < fewest(config) || config.value.length < fewest(planned)) {
    report(path, `${planned.value.length} elements are planned, but ${config.value.length} are configured`)
  }
}

const checkNested = (nested: Nested, place: Place, isBlock: boolean, report: Report): void => {
  if (isSingle(nested)) return checkObject(nested.block, place, report)
  const { prior, config, planned, path } = place
  const fault = presenceFault(place)
  if (fault) return report(path, fault)
  if (nested.nesting === "set") return checkSet(place, isBlock, report)
  if (!(isSequence(config) || isMapping(config)) || !(isSequence(planned) || isMapping(planned))) return
  const wanted = [...config.value.entries()]
  const count = isSequence(planned) ? planned.value.length : planned.value.size
  if (count !== wanted.length) return report(path, `${count} elements are planned, but ${wanted.length} are configured`)
  for (const [key, object] of wanted) {
    const absent = nullValue(object.type)
    const inner = {
      prior: elementOf(prior, key) ?? absent,
      config: object,
      planned: elementOf(planned, key) ?? absent,
      path: [...path, keyStep(key)],
    }
    checkObject(nested.block, inner, report)
  }
}

const checkMember = (member: Member, parent: Place, report: Report): void => {
  const { attribute, nested } = member
  const config = memberOf(parent.config, member)
  const planned = memberOf(parent.planned, member)
  if (attribute?.writeOnly) {
    if (planned.kind !== "null") report([...parent.path, member.name], "it is write-only, but a value is planned")
    return
  }
  if (attribute?.computed && (config.kind === "null" || !attribute.optional)) return
  if (identical(planned, config)) return
  const prior = memberOf(parent.prior, member)
  // A provider may keep the prior value to say that the configured one means the same.
  if (attribute && prior.kind !== "null" && config.kind !== "null" && identical(planned, prior)) return
  const place = { prior, config, planned, path: [...parent.path, member.name] }
  if (nested) checkNested(nested, place, !attribute, report)
  else if (config.kind === "null") report(place.path, "a value is planned, but it is neither configured nor computed")
  else report(place.path, "the planned value is neither the configured one nor the prior one")
}

const checkObject = (block: BlockSchema, place: Place, report: Report): void => {
  // An unknown nested object may be planned as an object of unknowns.
  const fault = place.config.kind === "unknown" && isMapping(place.planned) ? undefined : presenceFault(place)
  if (fault) report(place.path, fault)
  else if (isMapping(place.planned)) for (const member of members(block)) checkMember(member, place, report)
}

/** Where a provider's plan departs from the configuration further than it may. No message quotes a value. */
export const invalidPlanPaths = (block: BlockSchema, prior: Value, config: Value, planned: Value): Array<Mismatch> => {
  const found: Array<Mismatch> = []
  checkObject(block, { prior, config, planned, path: [] }, (path, message) => found.push(new Mismatch(message, path)))
  return found
}
