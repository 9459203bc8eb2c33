// The engines map case one code point to one. JavaScript expands some ("ß" to "SS") and looks at context ("Σ").

const NOT_ASCII = /[\u0080-\uffff]/

const isSingle = (text: string): boolean => text.length === (text.codePointAt(0)! > 0xffff ? 2 : 1)

const upperLetter = (letter: string): string => {
  const upper = letter.toUpperCase()
  if (isSingle(upper)) return upper
  // Greek letters with an iota below have a one-letter capital, which JavaScript passes over.
  const code = letter.charCodeAt(0)
  if (code >= 0x1f80 && code <= 0x1faf) return String.fromCharCode(code | 8)
  return code === 0x1fb3 || code === 0x1fc3 || code === 0x1ff3 ? String.fromCharCode(code + 9) : letter
}

const lowerLetter = (letter: string): string => (letter === "İ" ? "i" : letter.toLowerCase())

const titleLetter = (letter: string): string => {
  const code = letter.charCodeAt(0)
  const digraph = [0x1c5, 0x1c8, 0x1cb, 0x1f2].find((title) => Math.abs(code - title) <= 1)
  if (digraph !== undefined) return String.fromCharCode(digraph)
  const georgian = code >= 0x10d0 && code <= 0x10ff
  return georgian ? letter : upperLetter(letter)
}

export const upperCase = (text: string): string =>
  NOT_ASCII.test(text) ? Array.from(text, upperLetter).join("") : text.toUpperCase()

export const lowerCase = (text: string): string =>
  NOT_ASCII.test(text) ? Array.from(text, lowerLetter).join("") : text.toLowerCase()

/** A word starts after white space, or after an ASCII character that cannot be part of an identifier. */
export const titleCase = (text: string): string =>
  text.replace(/(?<![\w\P{ASCII}](?<!\p{White_Space}))./gsu, titleLetter)
