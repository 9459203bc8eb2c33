import { areFieldNames, holdersAmong } from "@planwright/model"
import type { Holder, Secrets } from "@planwright/model"
import { isMapping, isSequence, mark, SENSITIVE } from "@planwright/values"
import type { MappingValue, Value } from "@planwright/values"

/** Values of other types are the sign of a resource's attributes, or of a module's outputs. */
const isTable = ({ value: entries }: MappingValue): boolean =>
  !areFieldNames(entries.keys()) && [...entries.values()].every((part) => part.kind === "string")

const learnParts = (secrets: Secrets, value: Value, isSecret: boolean, holder?: Holder): void => {
  if (isSequence(value)) {
    // A provider's block, such as `master_user_secret`, is a list of objects, and only refers to the secret in its name.
    for (const part of value.value) learnParts(secrets, part, isSecret)
  } else if (isMapping(value)) {
    const areSecret = isSecret && isTable(value)
    const holderOf = holdersAmong(value.value.keys(), holder)
    for (const [key, part] of value.value) {
      const inner = holderOf(key)
      learnParts(secrets, part, areSecret || inner !== undefined, inner)
    }
  } else if (isSecret) secrets.learn(mark(value, SENSITIVE))
}

/**
 * Learns from a root output, if it is sensitive. One often exports a whole resource or module, whose ids and names are
 * no secret, so of such an object only the credentials count.
 */
export const learnOutput = (secrets: Secrets, output: Value): void => {
  if (output.marks !== 0) learnParts(secrets, output, true)
}
