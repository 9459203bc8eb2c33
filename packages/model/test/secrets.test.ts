import { mark, SENSITIVE, stringValue } from "@planwright/values"
import { expect, test } from "vitest"
import { Secrets } from "../src/index.ts"

const knowing = (texts) => {
  const secrets = new Secrets()
  for (const text of texts) secrets.learn(mark(stringValue(text), SENSITIVE))
  return secrets
}

const LINE = "MHcCAQEEIBk2Zx9vTq1LmNo"
const PEM = `-----BEGIN EC PRIVATE KEY-----\n${LINE}\n-----END EC PRIVATE KEY-----\n`

test.for([
  ["inside other text", ["s3cret"], "a s3cret!", "a #!"],
  ["a short one only in quotes", ["s3cr"], 's3crets "s3cr"', "s3crets #"],
  ["nothing for a common one", ["true", "1", ""], 'true "true" 1', 'true "true" 1'],
  ["two that overlap", ["abcdefgh", "efghijkl"], "<abcdefghijkl>", "<#>"],
  ["escaped as Go does", ['a<b>"cd'], 'a\\u003cb\\u003e\\"cd', "#"],
  ["in a URL", ["p@ss w/rd!"], "?a=p%40ss+w%2Frd%21&b=p%40ss%20w%2Frd!", "?a=#&b=#"],
  ["cut short", ["a-long-secret-token"], "got a-long-secr... instead", "got #... instead"],
  ["nothing that only opens alike", ["a-long-secret-token"], "a-long way off...", "a-long way off..."],
  ["a line of a key", [PEM], `  ${LINE}\n-----END EC PRIVATE KEY-----`, "  #\n-----END EC PRIVATE KEY-----"],
  ["short lines, indented", ["user: a\npin: 12"], "doc: |\n  user: a\n  pin: 12\nend", "doc: |\n  #\nend"],
  ["those that open alike", ["ghp_ab1", "ghp_ab1234567", "ghp_ab123456789"], "ghp_ab12345678 ghp_ab12", "#8 #2"],
  ["nothing in the middle of a public key", [PEM], `AAAA${LINE}`, `AAAA${LINE}`],
])("a message hides: %s", ([, texts, message, wanted]) => {
  expect(knowing(texts).hide(message, () => "#")).toBe(wanted)
})

test("a program's line is hidden if it is one of a secret's, however short", () => {
  const secrets = knowing(["user: a\npin: 12"])
  expect(["  pin: 12", "pin: 123"].map((line) => secrets.hideLine(line))).toEqual(["(sensitive value)", "pin: 123"])
})

test.for(["", "u", "us", "user:"])("a secret is found in base64 after %j", (before) => {
  expect(knowing(["s3cret"]).areIn(Buffer.from(`${before}s3cret and more`).toString("base64"))).toBe(true)
})

test("a disclosed text shows the secret inside it, and no other copy", () => {
  const secrets = knowing(["s3cret"])
  secrets.disclose(stringValue("app:s3cret"))
  expect(secrets.hide("app:s3cret, s3cret", () => "#")).toBe("app:s3cret, #")
})

test("an address keeps a name that equals a secret", () => {
  expect(knowing(["postgres"]).hideKeys('db.postgres["postgres", "other"]')).toBe(
    'db.postgres[(sensitive value), "other"]',
  )
})

test.for([
  { region: "eu-west-1", db: [{ masterPassword: "20260101" }] },
  { bypass: "eu-west-1", password: [{ value: 20260101 }] },
  { SecretString: JSON.stringify({ region: "eu-west-1", api_key: "20260101" }) },
])("in the secret document %j the credential is a secret, until the document is disclosed", (document) => {
  const secrets = knowing([JSON.stringify(document), "{ no json"])
  expect(secrets.hide("in eu-west-1 with 20260101", () => "#")).toBe("in eu-west-1 with #")
  secrets.discloseText(JSON.stringify(document))
  expect(secrets.areIn("20260101")).toBe(false)
})
