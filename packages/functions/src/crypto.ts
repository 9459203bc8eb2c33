import { CallFailure } from "@planwright/hcl"
import type { KeyObject } from "node:crypto"
import { type Family, onText } from "./define.ts"
import { decodeBase64 } from "./encodings.ts"
import { crypto, library } from "./lazy.ts"

const ssh = library<typeof import("ssh2")>("ssh2")

type Digest = (data: string | Uint8Array) => string

const digest =
  (algorithm: string, encoding: "hex" | "base64"): Digest =>
  (data) =>
    crypto().hash(algorithm, data, encoding)

/** Each is a function of a string and, with `file` before its name, of a file. */
export const digests: ReadonlyArray<readonly [name: string, digest: Digest]> = [
  ["md5", digest("md5", "hex")],
  ["sha1", digest("sha1", "hex")],
  ["sha256", digest("sha256", "hex")],
  ["sha512", digest("sha512", "hex")],
  ["base64sha256", digest("sha256", "base64")],
  ["base64sha512", digest("sha512", "base64")],
]

export const formatUuid = (bytes: Buffer): string =>
  bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")

const NAMESPACES: ReadonlyMap<string, string> = new Map([
  ["dns", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"],
  ["url", "6ba7b811-9dad-11d1-80b4-00c04fd430c8"],
  ["oid", "6ba7b812-9dad-11d1-80b4-00c04fd430c8"],
  ["x500", "6ba7b814-9dad-11d1-80b4-00c04fd430c8"],
])

const namespaceBytes = (namespace: string): Buffer => {
  const uuid = NAMESPACES.get(namespace) ?? namespace.replace(/^urn:uuid:(.{36})$|^.(.{36}).$/i, "$1$2")
  if (/^(?:[\da-f]{32}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i.test(uuid)) {
    return Buffer.from(uuid.replaceAll("-", ""), "hex")
  }
  throw new CallFailure('The namespace must be "dns", "url", "oid", "x500" or a UUID.', 0)
}

const attempt = <T>(action: () => T): T | undefined => {
  try {
    return action()
  } catch {
    return undefined
  }
}

const rsaKey = (text: string): KeyObject => {
  const openSsh = text.includes("BEGIN OPENSSH PRIVATE KEY") ? ssh().utils.parseKey(text) : undefined
  const pem = openSsh === undefined || openSsh instanceof Error ? text : openSsh.getPrivatePEM()
  // Without a passphrase, OpenSSL would ask for one on the terminal.
  const key = attempt(() => crypto().createPrivateKey({ key: pem, passphrase: "" }))
  if (key?.asymmetricKeyType === "rsa") return key
  throw new CallFailure("An RSA private key in PEM form, without a passphrase, is required.", 1)
}

export const cryptoFunctions: Family = {
  ...Object.fromEntries(digests.map(([name, compute]) => [name, onText(["str"], compute)])),

  uuidv5: onText(["namespace", "name"], (namespace, name) => {
    const bytes = crypto().createHash("sha1").update(namespaceBytes(namespace)).update(name).digest()
    bytes[6] = (bytes[6]! & 0x0f) | 0x50
    bytes[8] = (bytes[8]! & 0x3f) | 0x80
    return formatUuid(bytes)
  }),

  rsadecrypt: onText(["ciphertext", "privatekey"], (ciphertext, privateKey) => {
    const bytes = decodeBase64(ciphertext)
    const key = rsaKey(privateKey)
    // Node no longer removes PKCS #1 v1.5 padding itself.
    const block = attempt(() => crypto().privateDecrypt({ key, padding: crypto().constants.RSA_NO_PADDING }, bytes))
    const paddingEnd = block?.readUInt16BE(0) === 2 ? block.indexOf(0, 2) : -1
    if (!block || paddingEnd < 10) throw new CallFailure("The ciphertext was not encrypted for this key.", 0)
    return block.toString("utf8", paddingEnd + 1)
  }),
}
