import { namesCredential } from "@planwright/model"
import type { Secrets } from "@planwright/model"
import { isMapping, isSequence, mark, SENSITIVE } from "@planwright/values"
import type { MappingValue, Value } from "@planwright/values"

const IDENTIFIER = /(^|_)(id|arn|name)$/

/** Such as passwords by user, and unlike the attributes of a resource or the outputs of a module. */
const isTable = ({ value: entries }: MappingValue): boolean =>
  [...entries].every(([key, part]) => part.kind === "string" && !IDENTIFIER.test(key))

const learnParts = (secrets: Secrets, value: Value, isSecret: boolean): void => {
  if (isSequence(value)) {
    for (const part of value.value) learnParts(secrets, part, isSecret)
  } else if (isMapping(value)) {
    const areSecret = isSecret && isTable(value)
    for (const [key, part] of value.value) learnParts(secrets, part, areSecret || namesCredential(key))
  } else if (isSecret) secrets.learn(mark(value, SENSITIVE))
}

/**
 * Learns from a root output, if it is sensitive. One often exports a whole resource or module, whose ids and names are
 * no secret, so of such an object only the credentials count.
 */
export const learnOutput = (secrets: Secrets, output: Value): void => {
  if (output.marks !== 0) learnParts(secrets, output, true)
}
