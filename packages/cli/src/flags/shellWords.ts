import { Refusal } from "../refusal.ts"

const PIECE = /\s+|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/sy

/** Splits an environment variable into words as a shell would, but expands nothing. */
export const shellWords = (variable: string, text: string): ReadonlyArray<string> => {
  const pattern = new RegExp(PIECE)
  const words: Array<string> = []
  let inWord = false
  while (pattern.lastIndex < text.length) {
    const match = pattern.exec(text)
    if (!match) throw new Refusal(`Invalid ${variable}`, "It ends inside quotes, or with a backslash.")
    const piece = match[1] ?? match[2]?.replace(/\\(["\\$`])/g, "$1") ?? match[3] ?? match[4]
    if (piece !== undefined) words.push((inWord ? words.pop()! : "") + piece)
    inWord = piece !== undefined
  }
  return words
}
