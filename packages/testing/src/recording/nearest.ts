import { printable } from "@planwright/render"
import { hasHole, isList, partsOf, UNKNOWN_MARK, UNORDERED_MARK } from "./format.ts"
import type { Pattern } from "./format.ts"

const HIDDEN = "(sensitive value)"
const LINES_SHOWN = 20

const shown = (text: string): string =>
  partsOf(text)
    .map((part) => (typeof part === "number" ? HIDDEN : part))
    .join("")

const flatten = (pattern: Pattern, path: string, into: Map<string, string>): Map<string, string> => {
  if (pattern === null) return into
  if (typeof pattern === "string") {
    const text =
      pattern === UNKNOWN_MARK ? "(known after apply)" : hasHole(pattern) ? HIDDEN : JSON.stringify(shown(pattern))
    return into.set(path, text)
  }
  if (typeof pattern !== "object") return into.set(path, String(pattern))
  const parts = isList(pattern)
    ? pattern.filter((item) => item !== UNORDERED_MARK).map((item, i) => [`[${i}]`, item] as const)
    : Object.entries(pattern).map(
        ([key, item]) => [/^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(shown(key))}]`, item] as const,
      )
  if (parts.length === 0) into.set(path, isList(pattern) ? "[]" : "{}")
  for (const [step, item] of parts) flatten(item, path + step, into)
  return into
}

/** What faces a secret may be that very secret, so it is not shown. */
const differences = (recorded: Map<string, string>, live: Map<string, string>): ReadonlyArray<string> =>
  [...new Set([...recorded.keys(), ...live.keys()])].sort().flatMap((path) => {
    const [was, is] = [recorded.get(path) ?? "null", live.get(path) ?? "null"]
    if (was === is || ([was, is].includes(HIDDEN) && ![was, is].includes("null"))) return []
    return [`  ${path.slice(1)}: recorded ${was}, now ${is}`]
  })

/** Says how a request, with its secrets hidden, differs from the most similar of those recorded. */
export const describeNearest = (
  request: Pattern,
  candidates: ReadonlyArray<{ readonly request: Pattern; readonly address: string | undefined }>,
): string => {
  const live = flatten(request, "", new Map())
  const { address, lines } = candidates
    .map((candidate) => ({ ...candidate, lines: differences(flatten(candidate.request, "", new Map()), live) }))
    .reduce((best, each) => (each.lines.length < best.lines.length ? each : best))
  const nearest = `The nearest recorded call${address ? `, for ${shown(address)},` : ""}`
  if (lines.length === 0) return `${nearest} differs only in a sensitive value, or has been replayed already.`
  const more = lines.length > LINES_SHOWN ? [`  and ${lines.length - LINES_SHOWN} more`] : []
  return printable([`${nearest} differs:`, ...lines.slice(0, LINES_SHOWN), ...more].join("\n"))
}
