// The forms in which a plan can be shown, besides its full text.
import type { Context } from "../command.ts"
import { Refusal } from "../refusal.ts"
import { toggle } from "./flag.ts"

export const summaryFlags = {
  summary: toggle("Show the plan in short: what it destroys by root cause, and changes that are alike as one."),
}

/** Answers with the explaining form that was chosen, if any. None of those ever shows a sensitive value. */
export const refuseTwoForms = ({ flags }: Context): string | undefined => {
  const [first, second] = ["summary", "html", "json", "show-sensitive"].filter((name) => flags[name] === true)
  if (first !== "summary" && first !== "html") return undefined
  if (second) throw new Refusal(`Cannot use -${first} with -${second}`, "Give only one of them.")
  return first
}
