import { once } from "./lazy.ts"

// The extended grapheme clusters of Unicode 15.0, which both engines use. `Intl.Segmenter` follows a later version that
// joins Indic conjuncts, and takes quadratic time.
const cluster = once(() => {
  const prepend = String.raw`[\u0600-\u0605\u06DD\u070F\u0890\u0891\u08E2\u0D4E\u{110BD}\u{110CD}\u{111C2}\u{111C3}\u{1193F}\u{11941}\u{11A3A}\u{11A84}-\u{11A89}\u{11D46}\u{11F02}]`
  const extend = String.raw`[\p{Grapheme_Extend}\p{Emoji_Modifier}]`
  const standalone = String.raw`[\u102B\u102C\u1038\u1062-\u1064\u1067-\u106D\u1083\u1087-\u108C\u108F\u109A-\u109C\u1A61\u1A63\u1A64\uAA7B\uAA7D\u{11720}\u{11721}]`
  const trailing = String.raw`[${extend}\u200D\u0E33\u0EB3[\p{Mc}--${standalone}]]`
  const control = String.raw`[[\p{Cc}\p{Cf}\p{Zl}\p{Zp}[\p{Cn}&&\p{DI}]]--${trailing}--${prepend}]`
  const lead = String.raw`[\u1100-\u115F\uA960-\uA97C]`
  const vowel = String.raw`[\u1160-\u11A7\uD7B0-\uD7C6]`
  const tail = String.raw`[\u11A8-\u11FF\uD7CB-\uD7FB]`
  const open = `[${Array.from({ length: 399 }, (_, index) => String.fromCharCode(0xac00 + index * 28)).join("")}]`
  const hangul = String.raw`${lead}*(?:${vowel}+|${open}${vowel}*|[\uAC00-\uD7A3])${tail}*|${lead}+|${tail}+`
  const emoji = String.raw`\p{Extended_Pictographic}(?:${extend}*\u200D\p{Extended_Pictographic})*`
  const core = String.raw`${hangul}|\p{Regional_Indicator}{2}|${emoji}|[^${control}]`
  return new RegExp(String.raw`\r\n|${control}|${prepend}*(?:${core})${trailing}*`, "gv")
})

const MAY_JOIN = /[\u0300-\uffff\r]/

/** The characters of a text as a reader counts them. The text itself stands in when each code unit is one. */
export const graphemes = (text: string): string | ReadonlyArray<string> =>
  MAY_JOIN.test(text) ? (text.match(cluster()) ?? []) : text

export const sliceGraphemes = (characters: string | ReadonlyArray<string>, start: number, end?: number): string =>
  typeof characters === "string" ? characters.slice(start, end) : characters.slice(start, end).join("")
