import type { Round } from "../generate/scenario.ts"

/** Names the difference in docs/compatibility.md that explains a line. `all` are the lines of its round. */
export const knownDifference = (line: string, round: Round, all: ReadonlyArray<string>): string | undefined => {
  const some = (pattern: RegExp): boolean => all.some((other) => pattern.test(other))
  if (/^only their (plan|apply) fails: +Error: Cycle/.test(all.find((other) => other.startsWith("only")) ?? "")) {
    return "Terraform reports a cycle"
  }
  if (round.mode === "destroy" && some(/actions: ours "forget", theirs "delete"/)) return "a destroy honours removed"
  if (
    round.targets.length > 0 &&
    some(/createBeforeDestroy: ours true|ours "create\+delete", theirs "delete\+create"/)
  ) {
    if (/createBeforeDestroy|^state after failure|actions|only their apply/.test(line))
      return "create_before_destroy from outside the targets"
  }
  return undefined
}
