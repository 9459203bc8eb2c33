import type { Extension, Finding, PlannedChange } from "@planwright/engine"

const LISTED = 20

const nameOf = ({ address, deposed, action }: PlannedChange): string =>
  `${address.text}${deposed === undefined ? "" : ` (deposed ${deposed})`}${action === "delete" ? "" : " (replaced)"}`

const tooMany = (doomed: ReadonlyArray<PlannedChange>, max: number): Finding => {
  const names = doomed.slice(0, LISTED).map(nameOf)
  if (doomed.length > LISTED) names.push(`and ${doomed.length - LISTED} more`)
  const objects = doomed.length === 1 ? "1 object" : `${doomed.length} objects`
  const detail = `The plan would delete ${objects}, and the limit is ${max}:\n  ${names.join("\n  ")}`
  return { severity: "error", summary: "Too many deletions", detail }
}

/** Refuses a plan that would delete more than `max` objects. Those that are replaced count, unless `replacements` is false. */
export const capDeletions = (
  max: number,
  { replacements = true }: { readonly replacements?: boolean | undefined } = {},
): Extension => {
  if (!Number.isInteger(max) || max < 0) throw new TypeError("capDeletions takes a whole number of 0 or more.")
  const deletes = ({ action }: PlannedChange): boolean =>
    action === "delete" || (replacements && (action === "delete-then-create" || action === "create-then-delete"))
  return {
    name: "cap-deletions",
    plan: () => ({
      reviewChanges: (changes) => {
        const doomed = changes.filter(deletes)
        return doomed.length > max ? [tooMany(doomed, max)] : []
      },
    }),
  }
}
