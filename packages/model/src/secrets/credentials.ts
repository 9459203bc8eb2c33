import { JsonNumber, Mismatch, parseJson } from "@planwright/values"
import type { Json } from "@planwright/values"

const CREDENTIAL_NAME =
  /((?<!by|com)pass(word|phrase|wd)?|pwd|secret|token|^auth|(private|secret|api|access)[_-]?key)$/i

/** Whether a name such as `db_password` or `API_KEY` says that its value is a credential. */
export const namesCredential = (name: string): boolean => CREDENTIAL_NAME.test(name)

const PLAIN_FIELD = /(^|[_-])(id|arn|name|user(name)?|host(name)?|region|port)$/i
const CAMEL_CASE_FIELD = /[a-z\d](Id|ID|Arn|Name|User(name)?|Host(name)?|Region|Port)$/

const namesPlainField = (key: string): boolean => PLAIN_FIELD.test(key) || CAMEL_CASE_FIELD.test(key)

/** These name a login or a reference to a secret as often as they name a credential. */
const LOGIN_NAME = /^(auth|secret)$/i

/** Vault's AppRole calls its user and its password so. Elsewhere the id of a secret is only its name. */
const [ROLE_ID, SECRET_ID] = [/role[_-]?id$/i, /secret[_-]?id$/i]

/**
 * Whether an object with these keys is a record, such as a login, in which only what is under the name of a credential
 * is secret. Any other is a table, such as passwords by user.
 */
export const areFieldNames = (keys: Iterable<string>): boolean =>
  [...keys].some((key) => namesCredential(key) || namesPlainField(key))

const documentIn = (text: string): Json => {
  const json = /^\s*[[{]/.test(text) ? parseJson(text) : null
  return json instanceof Mismatch ? null : json
}

/** What a part of a document stands under. A login's plain fields are in the open again. */
export type Holder = "login" | "credential" | undefined

/** Tells what each field stands under, in an object that has these keys and stands under `outer`. */
export const holdersAmong = (keys: Iterable<string>, outer: Holder): ((name: string) => Holder) => {
  const isAppRole = [...keys].some((key) => ROLE_ID.test(key))
  return (name: string): Holder => {
    if (outer === "credential") return outer
    if (namesCredential(name)) return LOGIN_NAME.test(name) ? "login" : "credential"
    if (SECRET_ID.test(name)) return isAppRole ? "credential" : outer
    return namesPlainField(name) ? undefined : outer
  }
}

const credentialsUnder = (json: Json, holder?: Holder): ReadonlyArray<string> => {
  if (json instanceof JsonNumber) return holder ? [json.text] : []
  if (typeof json === "string") return holder ? [json] : credentialsIn(json)
  if (Array.isArray(json)) return json.flatMap((item) => credentialsUnder(item, holder))
  if (!(json instanceof Map)) return []
  const holderOf = holdersAmong(json.keys(), holder)
  return [...json].flatMap(([name, part]) => credentialsUnder(part, holderOf(name)))
}

/** The credentials in a JSON document. Its other strings, such as a region or a user's name, are in open use elsewhere. */
export const credentialsIn = (text: string): ReadonlyArray<string> => credentialsUnder(documentIn(text))
