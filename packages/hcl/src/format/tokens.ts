import { Scanner, type Token } from "../native/scanner.ts"

/** A token, a comment or a line break. A line comment includes its line break. */
export interface Lexeme {
  readonly kind: Token | "comment" | "newline"
  readonly text: string
  /** Its offset in the source, or -1 if a rewrite made it. */
  readonly start: number
}

export const made = (kind: Lexeme["kind"], text: string = kind): Lexeme => ({ kind, text, start: -1 })

/** Everything in the text but its spaces and tabs. */
export const lex = (text: string): Array<Lexeme> => {
  const lexemes: Array<Lexeme> = []
  const scanner = new Scanner(text)
  do {
    scanner.next()
    const { previousEnd, start, end, token } = scanner
    for (const match of text.slice(previousEnd, start).matchAll(/(\r?\n)|(?:#|\/\/)[^\n]*\n?|\/\*[^]*?\*\//g)) {
      lexemes.push({ kind: match[1] ? "newline" : "comment", text: match[0], start: previousEnd + match.index })
    }
    if (token !== "eof") lexemes.push({ kind: token, text: text.slice(start, end), start })
  } while (scanner.token !== "eof")
  return lexemes
}
