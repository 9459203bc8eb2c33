import { generateKeyPairSync, randomBytes, sign } from "node:crypto"

/** One side's proof of who it is, made for a single connection. */
export interface Credentials {
  readonly der: Buffer
  readonly cert: string
  readonly key: string
}

const tagged = (tag: number, content: Buffer): Buffer => {
  const { length } = content
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255]
  return Buffer.concat([Buffer.of(tag, ...size), content])
}

const sequence = (...items: ReadonlyArray<Buffer>): Buffer => tagged(0x30, Buffer.concat(items))
const hex = (text: string): Buffer => Buffer.from(text, "hex")

/** X.509 takes a two-digit year until 2049. */
const time = (offsetDays: number): Buffer => {
  const digits = new Date(Date.now() + offsetDays * 86_400_000).toISOString().replace(/\D/g, "").slice(0, 14)
  return digits < "2050" ? tagged(0x17, Buffer.from(`${digits.slice(2)}Z`)) : tagged(0x18, Buffer.from(`${digits}Z`))
}

const toPem = (der: Buffer): string =>
  `-----BEGIN CERTIFICATE-----\n${der.toString("base64").replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`

/** A self-signed certificate for "localhost". The other side trusts this one certificate and no other. */
export const makeCredentials = (): Credentials => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" })
  const host = Buffer.from("localhost")
  const ecdsaWithSha256 = sequence(hex("06082a8648ce3d040302"))
  const commonName = sequence(tagged(0x31, sequence(hex("0603550403"), tagged(0x0c, host))))
  const alternativeName = sequence(hex("0603551d11"), tagged(0x04, sequence(tagged(0x82, host))))
  const isAuthority = sequence(hex("0603551d13"), tagged(0x04, sequence(hex("0101ff"))))
  const versionThree = hex("a003020102")
  const serial = tagged(0x02, Buffer.concat([Buffer.of(1), randomBytes(15)]))
  const signed = sequence(
    versionThree,
    serial,
    ecdsaWithSha256,
    commonName,
    sequence(time(-1), time(3650)),
    commonName,
    publicKey.export({ type: "spki", format: "der" }),
    tagged(0xa3, sequence(alternativeName, isAuthority)),
  )
  const signature = tagged(0x03, Buffer.concat([Buffer.of(0), sign("sha256", signed, privateKey)]))
  const der = sequence(signed, ecdsaWithSha256, signature)
  return { der, cert: toPem(der), key: privateKey.export({ type: "sec1", format: "pem" }).toString() }
}
