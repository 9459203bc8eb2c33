import { library } from "./lazy.ts"

const iconv = library<typeof import("iconv-lite")>("iconv-lite")

export interface Charset {
  /** May put anything in place of a character that the set lacks. */
  readonly encode: (text: string) => Buffer
  /** Gives U+FFFD for bytes that mean nothing. */
  readonly decode: (bytes: Buffer) => string
}

const standard = (name: string): Charset => ({
  encode: (text) => iconv().encode(text, name),
  decode: (bytes) => iconv().decode(bytes, name, { stripBOM: false }),
})

const utf16: Charset = {
  encode: (text) => standard("utf-16be").encode(`\ufeff${text}`),
  decode: (bytes) => iconv().decode(bytes, bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-16be"),
}

/** The Latin-1 code of each byte of EBCDIC code page 37. */
const EBCDIC =
  "000102039c09867f978d8e0b0c0d0e0f101112139d8508871819928f1c1d1e1f" +
  "80818283840a171b88898a8b8c050607909116939495960498999a9b14159e1a" +
  "20a0e2e4e0e1e3e5e7f1a22e3c282b7c26e9eaebe8edeeefecdf21242a293bac" +
  "2d2fc2c4c0c1c3c5c7d1a62c255f3e3ff8c9cacbc8cdcecfcc603a2340273d22" +
  "d8616263646566676869abbbf0fdfeb1b06a6b6c6d6e6f707172aabae6b8c6a4" +
  "b57e737475767778797aa1bfd0dddeae5ea3a5b7a9a7b6bcbdbe5b5dafa8b4d7" +
  "7b414243444546474849adf4f6f2f3f57d4a4b4c4d4e4f505152b9fbfcf9faff" +
  "5cf7535455565758595ab2d4d6d2d3d530313233343536373839b3dbdcd9da9f"

/** Code page 37, with other characters at some bytes. */
const ebcdic = (changes: Readonly<Record<number, string>>): Charset => {
  const table = (): Array<string> =>
    Array.from(Buffer.from(EBCDIC, "hex"), (code, byte) => changes[byte] ?? String.fromCharCode(code))
  return {
    encode: (text) => {
      const bytes = new Map(table().map((character, byte) => [character, byte]))
      return Buffer.from(Array.from(text, (character) => bytes.get(character) ?? 0))
    },
    decode: (bytes) => {
      const characters = table()
      return Array.from(bytes, (byte) => characters[byte]).join("")
    },
  }
}

/** The text in a multi-byte set, without the high bits. */
const sevenBits = (text: string, base: string): string =>
  Buffer.from(
    standard(base)
      .encode(text)
      .map((byte) => byte & 127),
  ).toString()

const iso2022jp: Charset = {
  encode: (text) => {
    const shifted = text.replace(/[\u0080-\uffff]+/g, (run) => {
      const parts = run.replace(/([\uff61-\uff9f]+)|[^\uff61-\uff9f]+/g, (part, narrow?: string) =>
        narrow ? `\x1b(I${sevenBits(part, "shift_jis")}` : `\x1b$B${sevenBits(part, "euc-jp")}`,
      )
      return `${parts}\x1b(B`
    })
    return Buffer.from(shifted)
  },
  decode: (bytes) => new TextDecoder("iso-2022-jp").decode(bytes),
}

const hz: Charset = {
  encode: (text) => {
    const bytes = Buffer.from(
      text.replace(/~|[\u0080-\uffff]+/g, (run) => (run === "~" ? "~~" : `~{${sevenBits(run, "gbk")}~}`)),
    )
    return /[\u0080-\uffff]$/.test(text) ? bytes.subarray(0, -2) : bytes
  },
  decode: (bytes) =>
    bytes.toString("latin1").replace(/~\{((?:[!-}][!-~])*)(?:~\}|$)|~[~\n]?|[\x80-\xff]/g, (piece, run?: string) => {
      if (run !== undefined) return standard("gbk").decode(Buffer.from(Buffer.from(run).map((byte) => byte | 128)))
      return piece === "~~" ? "~" : piece === "~\n" ? "" : "\ufffd"
    }),
}

/** The IANA names and aliases that the engines know, in lower case. The first is the library's name too. */
const NAMES = `
  utf-8 csutf8, utf-16be csutf16be, utf-16le csutf16le, utf-16 csutf16,
  us-ascii iso-ir-6 ansi_x3.4-1968 ansi_x3.4-1986 iso_646.irv:1991 iso646-us us ibm367 cp367 csascii,
  iso-8859-1 iso_8859-1:1987 iso-ir-100 iso_8859-1 latin1 l1 ibm819 cp819 csisolatin1,
  iso-8859-2 iso_8859-2:1987 iso-ir-101 iso_8859-2 latin2 l2 csisolatin2,
  iso-8859-3 iso_8859-3:1988 iso-ir-109 iso_8859-3 latin3 l3 csisolatin3,
  iso-8859-4 iso_8859-4:1988 iso-ir-110 iso_8859-4 latin4 l4 csisolatin4,
  iso-8859-5 iso_8859-5:1988 iso-ir-144 iso_8859-5 cyrillic csisolatincyrillic,
  iso-8859-6 iso_8859-6:1987 iso-ir-127 iso_8859-6 ecma-114 asmo-708 arabic csisolatinarabic
    iso-8859-6-e iso_8859-6-e csiso88596e iso-8859-6-i iso_8859-6-i csiso88596i,
  iso-8859-7 iso_8859-7:1987 iso-ir-126 iso_8859-7 elot_928 ecma-118 greek greek8 csisolatingreek,
  iso-8859-8 iso_8859-8:1988 iso-ir-138 iso_8859-8 hebrew csisolatinhebrew
    iso-8859-8-e iso_8859-8-e csiso88598e iso-8859-8-i iso_8859-8-i csiso88598i,
  iso-8859-9 iso_8859-9:1989 iso-ir-148 iso_8859-9 latin5 l5 csisolatin5,
  iso-8859-10 iso-ir-157 l6 iso_8859-10:1992 csisolatin6 latin6, iso-8859-13 csiso885913,
  iso-8859-14 iso-ir-199 iso_8859-14:1998 iso_8859-14 latin8 iso-celtic l8 csiso885914,
  iso-8859-15 iso_8859-15 latin-9 csiso885915,
  iso-8859-16 iso-ir-226 iso_8859-16:2001 iso_8859-16 latin10 l10 csiso885916,
  windows-874 cswindows874, windows-1250 cswindows1250, windows-1251 cswindows1251, windows-1252 cswindows1252,
  windows-1253 cswindows1253, windows-1254 cswindows1254, windows-1255 cswindows1255, windows-1256 cswindows1256,
  windows-1257 cswindows1257, windows-1258 cswindows1258, koi8-r cskoi8r, koi8-u cskoi8u, macintosh mac csmacintosh,
  cp437 ibm437 437 cspc8codepage437, cp850 ibm850 850 cspc850multilingual, cp852 ibm852 852 cspcp852,
  cp855 ibm855 855 csibm855, ibm00858 ccsid00858 cp00858 pc-multilingual-850+euro csibm00858,
  cp860 ibm860 860 csibm860, cp862 ibm862 862 cspc862latinhebrew, cp863 ibm863 863 csibm863,
  cp865 ibm865 865 csibm865, cp866 ibm866 866 csibm866,
  ibm037 cp037 ebcdic-cp-us ebcdic-cp-ca ebcdic-cp-wt ebcdic-cp-nl csibm037, ibm1047 ibm-1047 csibm1047,
  ibm01140 ccsid01140 cp01140 ebcdic-us-37+euro csibm01140,
  shift_jis ms_kanji csshiftjis, euc-jp extended_unix_code_packed_format_for_japanese cseucpkdfmtjapanese,
  iso-2022-jp csiso2022jp, euc-kr cseuckr, gbk cp936 ms936 windows-936 csgbk, gb18030 csgb18030, hz-gb-2312, big5 csbig5`

const OWN: ReadonlyMap<string, Charset> = new Map([
  ["utf-16", utf16],
  ["iso-2022-jp", iso2022jp],
  ["hz-gb-2312", hz],
  ["ibm00858", standard("cp858")],
  ["ibm037", ebcdic({})],
  ["ibm01140", ebcdic({ 0x9f: "€" })],
  ["ibm1047", ebcdic({ 0x5f: "^", 0xad: "[", 0xb0: "¬", 0xba: "Ý", 0xbb: "¨", 0xbd: "]" })],
])

export const charsetNamed = (name: string): Charset | undefined => {
  const wanted = name.trim().toLowerCase()
  const [found] =
    NAMES.split(",")
      .map((names) => names.trim().split(/\s+/))
      .find((names) => names.includes(wanted)) ?? []
  return found === undefined ? undefined : (OWN.get(found) ?? standard(found))
}
