import type { Maker, Random } from "./random.ts"

const WORDS = [
  "a",
  "b",
  "ab",
  "B",
  "1",
  "0",
  "10",
  " ",
  " ",
  "-",
  "_",
  ",",
  "/",
  ".",
  "true",
  "\n",
  "x y",
  "<",
  '"',
  "$",
]
const UNICODE = Array.from("éßİǆΣᾳა日😀\u0301\u200d🏽🇩🇪ᄀ각\u0600ำक्\u00a0\u2028\ufeff\u0085\r\n\t\\\x01\x7f")

const REGEX =
  String.raw`a b ab . \d \w+ \s* [a-c] [^a] (a) (b)? (a|b) (?P<n>.) (?<m>\w) (?:a) * + ? *? {2} {1,2} | ^ $ \b \B
  (?i) (?m) (?s) (?U) \pL \p{Greek} [[:alpha:]] \. \Q(\E \z \A ( ) [ ] 😀 é \x41 \101 \C [(] \( (|a) (?i:B)`.split(
    /\s+/,
  )

const YAML_SCALARS = String.raw`a b k 1 -1 1.50 0x1F 0o7 010 1e3 1_0 .5 +1 yes No ~ null '' "" 'a''b' "a\tb" "\u00e9"
  2001-02-03 2001-02-03T04:05:06+01:00 a:b a#b -a ?a :a a,b a? *x *x << é =`.split(/\s+/)
const YAML_TAGS = "&x &x &x &y !!str !!int !!float !!bool !!null !!map !!seq !!binary !!timestamp"

const yamlFlow = (random: Random, depth: number): string => {
  const inner = (): string => yamlFlow(random, depth - 1)
  const comma = random.pick([", ", ",", ",\n", ", # c\n  "])
  const property = random.percent(12) ? `${random.word(YAML_TAGS)} ` : ""
  if (depth > 0 && random.percent(15)) return `${property}[${random.some(3, inner).join(comma)}]`
  if (depth > 0 && random.percent(15))
    return `${property}{${random.some(3, () => `${random.pick(YAML_SCALARS)}: ${inner()}`).join(comma)}}`
  if (random.percent(90)) return property + random.pick(YAML_SCALARS)
  const quote = random.pick(["", "'", '"'])
  return `${quote}a${random.mix(4, [" ", "\n", "\n      ", "b", "\\\n"])}${quote}`
}

const yamlBlock = (random: Random, depth: number, indent: string): string => {
  const deeper = indent + random.pick(["  ", "  ", " ", "    "])
  const lines = (make: Maker): string =>
    [make(), ...random.some(2, make)].join(random.pick(["\n", "\n", "\n\n", " # c\n"]) + indent)
  const below = (): string => `${random.pick(["", "", " &x"])}\n${deeper}${yamlBlock(random, depth - 1, deeper)}`
  const value = (): string => {
    if (random.percent(15)) {
      const text = random.some(
        4,
        () => `\n${random.pick([deeper, deeper, ""])}${random.pick(["a", "b c", " d", "yes", "1.50", "", "# e"])}`,
      )
      return ` ${random.word("| > |- >- |+ >+ |2 >1-")}${text.join("")}`
    }
    return random.percent(10) ? "" : random.percent(40) ? below() : ` ${yamlFlow(random, 2)}`
  }
  if (depth <= 0) return yamlFlow(random, 2)
  if (random.percent(35))
    return lines(() => (random.percent(30) ? `- ${yamlBlock(random, depth - 1, `${indent}  `)}` : `-${value()}`))
  return lines(() => {
    const key = random.percent(85) ? random.word("a b c d") : random.pick(YAML_SCALARS)
    if (random.percent(8)) return `? ${key}${random.percent(80) ? `\n${indent}:${value()}` : ""}`
    return `${key}:${random.percent(15) ? `\n${indent}-${value()}` : value()}`
  })
}

const jsonText = (random: Random, depth: number): string => {
  const inner = (): string => jsonText(random, depth - 1)
  if (depth > 0 && random.percent(30)) return `[${random.some(3, inner).join()}]`
  if (depth > 0 && random.percent(40))
    return `{${random.some(3, () => `"${random.word("a b é e\u0301")}": ${inner()}`).join()}}`
  return random.word(String.raw`null true 1 -0 1.50 1e3 1E-2 12345678901234567890 "a" "" "\u00e9\n" "\ud83d"`)
}

const address = (random: Random, six: boolean): string =>
  six
    ? random.word(":: ::1 fd00:: 2001:db8:0:0:1:: 1:2:3:4:5:6:7:8 FFFF:ffff:: 64:ff9b::1.2.3.4 1:0:0:2::3")
    : Array.from({ length: 4 }, () => random.word("0 0 10 1 128 255 77 010")).join(".")

/** Makers of the little languages that functions take in strings. Each gives the text itself, not a literal. */
export const textMakers = (random: Random): Readonly<Record<string, Maker>> => ({
  text: () => (random.percent(25) ? random.mix(6, [...UNICODE, "a"]) : random.mix(4, WORDS)),
  prose: () =>
    random.mix(
      random.pick([10, 60, 900]),
      [...WORDS, "word ", "lorem ipsum ", "  ", "é"].filter(() => random.percent(70)).concat("z"),
    ),
  digits: () => random.mix(1, ["-", "+"]) + random.mix(random.pick([3, 3, 30]), Array.from("0011279afFzZ")),
  regex: () => random.mix(4, REGEX),
  slashed: () => `/${random.mix(3, REGEX)}/`,
  replacement: () => random.mix(3, ["x", "-", "$1", "${1}", "$0", "$n", "${m}", "$$", "$", "$2"]),
  verb: () => {
    const layout = random.mix(2, Array.from("0-+# ")) + random.mix(1, ["1", "5", "12"])
    const precision = random.percent(35) ? random.word(". .0 .1 .3 .20") : ""
    return `${random.pick(["", "", "id-", "ab", "%%"])}%${layout}${precision}${random.percent(8) ? "[1]" : ""}`
  },
  yaml: () => {
    const document = random.pick(["", "", "", "---\n", "--- ", "# c\n"]) + yamlBlock(random, random.below(3), "")
    return random.damaged(document + random.pick(["", "\n", "\n", "\n...\n"]), 25, " \n\t:-#[]{},?\"'|\r")
  },
  json: () => random.damaged(jsonText(random, 2), 15, ' ,:[]{}"0.'),
  csv: () => {
    const row = (): string => `${random.word('a b 1 "c,d" "e""" "" é')},${random.pick(["x", "", " y", '"p\nq"'])}`
    return random.damaged(random.some(3, row).join(random.pick(["\n", "\r\n", "\n\n"])), 30, '",\n\r ')
  },
  base64: () => random.damaged(Buffer.from(random.mix(4, [...WORDS, "é"])).toString("base64"), 20, "=\n/A_"),
  charset: () =>
    random.word(`UTF-8 utf-16 UTF-16LE UTF-16BE latin1 ISO-8859-15 windows-1252 IBM037 IBM1047 IBM437 US-ASCII
    Shift_JIS EUC-JP ISO-2022-JP EUC-KR GBK GB18030 HZ-GB-2312 Big5 KOI8-R macintosh cp1252 ascii`),
  escaped: () => random.mix(4, ["a", "+", "%20", "%C3%A9", "%2f", "%", "é"]),
  ip: () => random.damaged(address(random, random.percent(30)), 8, ":.0g"),
  cidr: () => {
    const six = random.percent(30)
    return random.damaged(`${address(random, six)}/${random.below(six ? 130 : 34)}`, 8, ":./0 ")
  },
  time: () => {
    const day = random.word("2020-02-29 1999-12-31 0001-01-01 9999-12-31 2023-02-28 2024-07-04")
    const rest = random.word("00:00:00 23:59:59 12:30:05.25 04:05:06") + random.word("Z Z +00:00 -03:30 +14:00")
    return random.damaged(`${day}T${rest}`, 15, "0139:-.,")
  },
  duration: () => random.mix(1, ["-", "+"]) + random.mix(3, "1h 90m 1.5s .25h 999ms 7us 1ns 0 8760h 1d 1.s".split(" ")),
  layout: () =>
    random.mix(
      5,
      "YYYY YY MMMM MMM MM M DD D EEEE EEE hh h HH H AA aa mm m ss s ZZZZZ ZZZZ ZZZ Z ' '' 'at' - : é".split(" "),
    ),
  namespace: () => random.damaged(random.word("dns url oid x500 00112233-4455-6677-8899-aabbccddeeff"), 20, "-a{"),
  path: () => random.mix(4, ["a", "b.c", "/", "/", "..", ".", "~"]),
  file: () =>
    random.word("files/a.txt files/b.json files/sub/c.txt files/sub/../.hidden files/absent files files/a.txt/x"),
  folder: () => random.word("files files/ files/sub ./files/sub/deep files/absent"),
  glob: () => random.mix(4, "* * ** **/ / ? .txt sub sub/ a [a-c] [^a] {a,b} {*.json,sub/*} .".split(" ")),
  templatePath: () => random.word("files/sub/deep/d.tftpl files/sub/e.tftpl files/a.txt"),
  template: () => random.mix(3, ["x ", "${a}", "${b}", "${upper(a)}", "%{ if a == 1 ~} y%{ endif }", "$${", "\n"]),
  tfvars: () =>
    random.some(2, () => `${random.word("a b c")} = ${random.word('1 "x" [1,null] {k=1} a 1+2')}`).join("\n"),
})
