import { boolValue, dynamicType, nullValue, Num, numberValue, stringValue, type Value } from "@planwright/values"
import { formatInstant, instantOf } from "../time.ts"

const NULL = /^(?:~|null|Null|NULL|)$/
const TRUE = /^(?:[yY]|yes|Yes|YES|true|True|TRUE|on|On|ON)$/
const FALSE = /^(?:[nN]|no|No|NO|false|False|FALSE|off|Off|OFF)$/
const INFINITY = /^([+-]?)\.(?:inf|Inf|INF)$/
const NOT_A_NUMBER = /^\.(?:nan|NaN|NAN)$/
const NUMBER = /^(?:[+-]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][+-]?\d+)?|\.\d+[pP][+-]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/
const ZONED = /^(\d{4})-(\d\d?)-(\d\d?)[Tt](\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/
const UNZONED = /^(\d{4})-(\d\d?)-(\d\d?)(?: +(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?)?$/

const keyword = (text: string): Value | undefined => {
  if (text.length > 5) return undefined
  if (NULL.test(text)) return nullValue(dynamicType)
  if (TRUE.test(text) || FALSE.test(text)) return boolValue(TRUE.test(text))
  return INFINITY.test(text) ? numberValue(Num.fromDouble(text.startsWith("-") ? -Infinity : Infinity)) : undefined
}

const timestamp = (text: string): Value | undefined => {
  const fields = ZONED.exec(text) ?? UNZONED.exec(text)
  const instant = fields ? instantOf(fields.slice(1)) : undefined
  return instant && stringValue(formatInstant(instant))
}

const number = (text: string): Value | undefined => {
  const compact = text.replaceAll("_", "")
  const decimal = Num.parse(compact)
  if (decimal !== undefined) return numberValue(decimal)
  if (!/^[+-]?0(?:x[\da-f]+|o[0-7]+|b[01]+)$/i.test(compact)) return undefined
  const whole = BigInt(compact.replace(/^[+-]/, "")) * (compact.startsWith("-") ? -1n : 1n)
  return whole >= -(2n ** 63n) && whole < 2n ** 64n ? numberValue(Num.fromBigInt(whole)) : undefined
}

/** What a scalar without quotes or a tag means in YAML 1.1. Undefined for a number that the language cannot hold. */
export const untagged = (text: string): Value | undefined => {
  if (NOT_A_NUMBER.test(text)) return undefined
  return keyword(text) ?? (NUMBER.test(text) ? number(text) : (timestamp(text) ?? stringValue(text)))
}

const isBase64 = (text: string): boolean =>
  /^[A-Za-z\d+/\r\n]*(?:=[\r\n]*){0,2}$/.test(text) && text.replace(/[\r\n]/g, "").length % 4 === 0

/** By the name of a standard tag. Undefined when the tag is unsupported or does not suit the text. */
export const tagged = (tag: string, text: string, quoted: boolean): Value | undefined => {
  if (tag === "str") return stringValue(text)
  if (tag === "binary") return isBase64(text) ? stringValue(text) : undefined
  if (!["bool", "int", "float", "null", "timestamp"].includes(tag)) return undefined
  // The engines let the look of the text win over these tags.
  if (quoted && /^(?:$|[-+.\d~yYnNtTfFoO])/.test(text)) return stringValue(text)
  const evident = keyword(text) ?? (NUMBER.test(text) ? number(text) : undefined)
  if (evident || tag === "bool") return evident
  return tag === "null" ? nullValue(dynamicType) : tag === "timestamp" ? timestamp(text) : number(text)
}
