import { counted, groupBy } from "@planwright/render"
import type { Explainer } from "../causes/explainer.ts"
import { reviewItems } from "../review/items.ts"
import { reviewCaution, reviewWarnings, type Warning } from "../review/warnings.ts"
import { digest, sizeOf } from "../summary/digest.ts"
import { driftGroups, headline } from "../summary/drift.ts"
import { asides } from "../summary/summaryText.ts"
import { choose, write, type Piece } from "./fit.ts"
import { MARKDOWN_LIMIT } from "./limit.ts"
import { DESTROYED, Sections } from "./sections.ts"

export interface MarkdownOptions {
  readonly limit?: number | undefined
  /** Those of the run that made the plan. */
  readonly warnings?: ReadonlyArray<Warning> | undefined
}

const omissionNotice = (omitted: ReadonlyArray<Piece>, limit: number, lacksCauses: boolean): string => {
  const nouns = groupBy(
    omitted.toSorted((a, b) => a.rank - b.rank),
    ({ noun }) => noun,
  )
  const parts = Array.from(nouns, ([noun, pieces]) => {
    const words = counted(
      pieces.reduce((sum, { count }) => sum + count, 0),
      noun,
    )
    return noun === DESTROYED ? `**${words}**` : words
  })
  if (lacksCauses) parts.push("the root causes")
  if (parts.length === 0) return ""
  return `\n> Left out to fit ${limit} characters: ${parts.join(", ")}. \`planwright show\` prints all of a saved plan.\n`
}

/** What `-markdown` prints. */
export const planMarkdown = (explainer: Explainer, options: MarkdownOptions = {}): string => {
  const { plan, objects } = explainer
  const { limit = MARKDOWN_LIMIT.usual } = options
  const sections = new Sections((text) => objects.secrets.hideKeys(text))
  const { destructive, suggestions, others } = digest(explainer)
  const drift = driftGroups(plan)
  const items = reviewItems(explainer, drift)
  const destroyed = sizeOf(destructive.flatMap(({ entries }) => entries))

  const caution = reviewCaution(plan)
  const title = `## ${headline(plan, drift)}\n${caution ? `\n> **${caution}**\n` : ""}`
  let verdict = `\n### ${counted(destroyed, "object")} to destroy or replace\n`
  if (destroyed === 0) {
    if (caution) verdict = ""
    else if (items.length === 0) verdict = "\nNo changes.\n"
    else if (plan.mode !== "refresh-only") verdict = "\nNothing is destroyed.\n"
    else verdict = "\nThis is a refresh-only plan. Applying it records these values in the state.\n"
  }
  const rest = [
    sections.drift(drift),
    sections.warnings(reviewWarnings(plan, options.warnings)),
    sections.notes(plan.changes),
    sections.suggestions(suggestions),
    sections.others(others, asides(explainer, false), destroyed + drift.length > 0 ? "Other changes" : "Changes"),
    sections.diffs(items),
  ].flat()

  const room = limit - title.length - verdict.length
  const fitted = (first: ReadonlyArray<Piece>, lacksCauses: boolean): { text: string; namesAll: boolean } => {
    const pieces = [...first, ...rest]
    const fitsWhole = !lacksCauses && choose(pieces, room).size === pieces.length
    // No notice is longer than the one that leaves out everything.
    const kept = choose(pieces, fitsWhole ? room : room - omissionNotice(pieces, limit, lacksCauses).length)
    const omitted = pieces.filter((piece) => !kept.has(piece))
    const body = write(pieces.filter((piece) => kept.has(piece)))
    return {
      text: title + omissionNotice(omitted, limit, lacksCauses) + verdict + body,
      namesAll: !omitted.some(({ noun }) => noun === DESTROYED),
    }
  }
  const { text, namesAll } = fitted(sections.byCause(destructive), false)
  return namesAll ? text : fitted(sections.namesOnly(destructive), true).text
}
