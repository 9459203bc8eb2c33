import type { Diagnostic } from "@planwright/hcl"
import { compareStrings } from "@planwright/values"

const placeOrder = ({ range: a }: Diagnostic, { range: b }: Diagnostic): number =>
  a && b ? compareStrings(a.file.name, b.file.name) || a.start - b.start : Number(!a) - Number(!b)

/** Each mistake once, however many instances meet it, in the order of the source and not of chance. */
export const once = (diagnostics: ReadonlyArray<Diagnostic>): ReadonlyArray<Diagnostic> => {
  const seen = new Set<string>()
  const isFirst = ({ severity, summary, detail, range, address }: Diagnostic): boolean => {
    const identity = [severity, summary, detail, range ? `${range.file.name}:${range.start}` : address].join("\n")
    return !seen.has(identity) && seen.add(identity).size > 0
  }
  return diagnostics
    .toSorted((a, b) => placeOrder(a, b) || compareStrings(a.address ?? "", b.address ?? ""))
    .filter(isFirst)
}
