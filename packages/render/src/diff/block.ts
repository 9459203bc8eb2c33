import { blockSchema, markBySchema } from "@planwright/model"
import type { BlockSchema, NestedBlockSchema } from "@planwright/model"
import { hasLegacyId } from "@planwright/plan"
import { dynamicType } from "@planwright/values"
import type { Path, Value } from "@planwright/values"
import { quoted } from "../terminal.ts"
import { hiddenLine, inside, lineStart, sensitivityNotice } from "./layout.ts"
import type { Place } from "./layout.ts"
import { blamed, entriesOf, entryPairs, forcedHere, indexPairs, pair, setPairs } from "./pair.ts"
import { pathsUnder, unlessNull } from "./pair.ts"
import type { Pair } from "./pair.ts"
import { attributeLines, forcedComment, hidesValue, keyText, UNKNOWN_TEXT } from "./value.ts"

type Labelled = readonly [label: string, pair: Pair]

const isEmpty = (value: Value | undefined): boolean =>
  value === undefined || (Array.isArray(value.value) && value.value.length === 0)

/** The blocks of one type. Those that are sensitive or unknown as a whole count as one. */
const blocksOf = (whole: Pair, schema: NestedBlockSchema): Array<Labelled> => {
  const { nesting } = schema
  if (isEmpty(whole.before) && isEmpty(whole.after)) return []
  if (hidesValue(whole)) return [["", whole]]
  if (whole.after?.kind === "unknown") {
    const removed = whole.edit === "update" ? blocksOf(pair(whole.before, undefined), schema) : []
    return [["", whole], ...removed]
  }
  if (nesting === "single" || nesting === "group") return [["", whole]]
  const parts: Array<Labelled> =
    nesting === "map"
      ? entryPairs(whole, true).map(([key, part]) => [` ${quoted(key)}`, part])
      : (nesting === "set" ? setPairs(whole) : indexPairs(whole)).map((part) => ["", part])
  return forcedHere(whole) ? parts.map(([label, part]) => [label, blamed(part)]) : parts
}

const nestedBlockLines = (whole: Pair, block: BlockSchema, place: Place, spaced: boolean): string => {
  let lines = ""
  let hidden = 0
  for (const name of block.type.attributes.keys()) {
    const schema = block.blocks.get(name)
    if (!schema) continue
    const before = unlessNull(entriesOf(whole.before).get(name))
    const after = unlessNull(entriesOf(whole.after).get(name))
    let group = ""
    for (const [label, part] of blocksOf(pair(before, after, pathsUnder(whole.forces, name)), schema)) {
      if (part.edit === "no-op" && !place.showAll) hidden++
      else {
        group += sensitivityNotice(part, place)
        group += `${lineStart(place, part.edit)}${keyText(name)}${label} ${bodyText(part, schema.block, place)}\n`
      }
    }
    if (group !== "") lines += spaced ? `\n${group}` : group
  }
  return hidden === 0 ? lines : `${lines}\n${hiddenLine(place, hidden, "block")}`
}

const bodyText = (whole: Pair, block: BlockSchema, place: Place): string => {
  const inner = inside(place)
  const end = `${lineStart(place)}}`
  const anyForce = forcedComment(whole.forces.length > 0, place)
  if (hidesValue(whole)) return `{${anyForce}\n${inner.indent}  # Not shown: this block holds sensitive values.\n${end}`
  if (whole.after?.kind === "unknown") return UNKNOWN_TEXT + anyForce
  const attributes = attributeLines(whole, block, inner)
  const blocks = block.blocks.size === 0 ? "" : nestedBlockLines(whole, block, inner, attributes !== "")
  const comment = forcedComment(forcedHere(whole), place)
  return attributes === "" && blocks === "" ? `{}${comment}` : `{${comment}\n${attributes}${blocks}${end}`
}

const schemaless = (value: Value): BlockSchema =>
  blockSchema([...entriesOf(value).keys()].map((name) => [name, { type: dynamicType }]))

/** The braces of a resource or an action's configuration, and all between them. */
export const objectText = (
  before: Value,
  after: Value,
  schema: BlockSchema | undefined,
  place: Place,
  forces?: ReadonlyArray<Path>,
): string => {
  const block = schema ?? schemaless(unlessNull(after) ?? before)
  const marked = (value: Value): Value | undefined =>
    value.kind === "null" ? undefined : schema ? markBySchema(schema, value) : value
  const old = marked(before)
  const whole = pair(old, before === after ? old : marked(after), forces)
  return bodyText(whole, block, hasLegacyId(block) ? { ...place, legacy: true } : place)
}
