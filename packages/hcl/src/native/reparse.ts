// Parses an edited file again, but for the top-level blocks before and after the edit.
import type { Range, SourceFile } from "@planwright/diagnostics"
import type { Block, Body } from "../body.ts"
import { NativeBody } from "./body.ts"
import { StructureParser } from "./structure.ts"

type MovableRange = { -readonly [Field in keyof Range]: Range[Field] }

const ranges = new WeakMap<Block, ReadonlyArray<MovableRange>>()

/** Every range in a block, once. Values hold none, and the others are whatever has a `file`. */
const rangesIn = (block: Block): ReadonlyArray<MovableRange> => {
  const found: Array<MovableRange> = []
  const parts = new Set<object>([block])
  for (const part of parts) {
    if ("file" in part) found.push(part as MovableRange)
    else if (!("holds" in part)) {
      for (const inner of part instanceof Map ? part.values() : Object.values(part)) {
        if (typeof inner === "object" && inner !== null) parts.add(inner)
      }
    }
  }
  return found
}

const move = (block: Block, file: SourceFile, distance: number): void => {
  if (!ranges.has(block)) ranges.set(block, rangesIn(block))
  for (const range of ranges.get(block)!) {
    range.file = file
    range.start += distance
    range.end += distance
  }
}

/** The greatest count up to `most` that is accepted, if each count below an accepted one is too. */
const greatest = (most: number, accepts: (count: number) => boolean): number => {
  let low = 0
  for (let high = most; low < high;) {
    const middle = (low + high + 1) >> 1
    if (accepts(middle)) low = middle
    else high = middle - 1
  }
  return low
}

/**
 * `earlier` is the body of a former version that had no mistakes. The answer takes over its unedited blocks, whose
 * ranges are changed in place to point into `file`. Undefined, with nothing changed, if the file must be parsed whole.
 */
export const reparse = (earlier: Body, file: SourceFile): Body | undefined => {
  if (!(earlier instanceof NativeBody) || earlier.ownAttributes.size > 0) return undefined
  const { blocks } = earlier
  const [old, { text }] = [earlier.range.file.text, file]
  if (old.startsWith("\ufeff") || text.startsWith("\ufeff")) return undefined
  const startOf = (at: number): number => blocks[at]?.header.start ?? old.length
  // A block counts as unedited up to the start of the next one, and from the line break before it.
  // For long texts, `===` is many times quicker than `startsWith`.
  const before = greatest(blocks.length - 1, (count) => text.slice(0, startOf(count)) === old.slice(0, startOf(count)))
  const from = before === 0 ? 0 : startOf(before)
  const distance = text.length - old.length
  const after = greatest(blocks.length - before, (count) => {
    const start = startOf(blocks.length - count)
    const line = old.lastIndexOf("\n", start)
    return line >= 0 && line + distance >= from && text.slice(line + distance) === old.slice(line)
  })
  const to = after === 0 ? text.length : startOf(blocks.length - after) + distance
  const parser = new StructureParser({ file, text: text.slice(from, to), base: from, offsets: undefined })
  const edited = parser.readFile().everything()
  if (parser.diagnostics.length > 0 || edited.attributes.size > 0) return undefined
  const [head, tail] = [blocks.slice(0, before), blocks.slice(blocks.length - after)]
  for (const block of head) move(block, file, 0)
  for (const block of tail) move(block, file, distance)
  return new NativeBody(new Map(), [...head, ...edited.blocks, ...tail], { ...earlier.range, file })
}
