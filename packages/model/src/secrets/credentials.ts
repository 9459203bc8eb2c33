import { JsonNumber, Mismatch, parseJson } from "@planwright/values"
import type { Json } from "@planwright/values"

const CREDENTIAL_NAME =
  /((?<!by|com)pass(word|phrase|wd)?|pwd|secret|token|^auth|(private|secret|api|access)[_-]?key)$/i

/** Whether a name such as `db_password` or `API_KEY` says that its value is a credential. */
export const namesCredential = (name: string): boolean => CREDENTIAL_NAME.test(name)

const PLAIN_FIELD = /(^|[_-])(id|arn|name|user(name)?|host(name)?|region|port)$/i
const CAMEL_CASE_FIELD = /[a-z\d](Id|ID|Arn|Name|User(name)?|Host(name)?|Region|Port)$/

const namesField = (key: string): boolean => namesCredential(key) || PLAIN_FIELD.test(key) || CAMEL_CASE_FIELD.test(key)

/**
 * Whether an object with these keys is a record, such as a login, in which only what is under the name of a credential
 * is secret. Any other is a table, such as passwords by user.
 */
export const isRecord = (keys: Iterable<string>): boolean => [...keys].some(namesField)

const documentIn = (text: string): Json => {
  const json = /^\s*[[{]/.test(text) ? parseJson(text) : null
  return json instanceof Mismatch ? null : json
}

const credentialsUnder = (json: Json, isCredential: boolean): ReadonlyArray<string> => {
  if (json instanceof JsonNumber) return isCredential ? [json.text] : []
  if (typeof json === "string") return isCredential ? [json] : credentialsIn(json)
  if (Array.isArray(json)) return json.flatMap((item) => credentialsUnder(item, isCredential))
  if (!(json instanceof Map)) return []
  const areCredentials = isCredential && !isRecord(json.keys())
  return [...json].flatMap(([name, part]) => credentialsUnder(part, areCredentials || namesCredential(name)))
}

/** The credentials in a JSON document. Its other strings, such as a region or a user's name, are in open use elsewhere. */
export const credentialsIn = (text: string): ReadonlyArray<string> => credentialsUnder(documentIn(text), false)
