import { scratchFolder } from "@planwright/tooling"
import { objectValue, stringValue } from "@planwright/values"
import * as Effect from "effect/Effect"
import { expect, test } from "vitest"
import type { Encryption } from "../src/encryption/encryption.ts"
import { encryptedStore, openBackend } from "../src/index.ts"

type Texts = Readonly<Record<string, string>>

/** Opening a backend contacts nothing. */
const locationOf = async (type: string, settings: Texts, env: Texts, encryption?: Encryption) => {
  const dir = scratchFolder()
  const config = objectValue(Object.entries(settings).map(([name, text]) => [name, stringValue(text)] as const))
  const context = { rootDir: dir, dataDir: dir, env: { HOME: dir, ...env } }
  const store = await Effect.runPromise(openBackend(type, config, context))
  return (await Effect.runPromise(encryptedStore(store, encryption))).location
}

const S3 = { bucket: "b", key: "k", access_key: "a", secret_key: "s" }
const PG = { PGHOST: "one.test", PGDATABASE: "infra", PGUSER: "planner" }
const AWS = { AWS_REGION: "eu-west-1" }
const AZURE = { storage_account_name: "account", container_name: "c", key: "k" }
const http = (address: string): Texts => ({ TF_HTTP_ADDRESS: address })
const HTTP = http("https://one.test/s?name=a&token=1&X-Amz-Signature=1")

const unused = (): Promise<never> => Promise.reject(new Error("No key is needed to open a backend"))
const ENCRYPTION: Encryption = { encrypts: true, sealer: unused, unseal: unused }

test.for([
  ["pg", { PGHOST: "two.test" }, false, {}, PG],
  ["pg", { PGPORT: "5433" }, false, {}, PG],
  ["pg", { PGDATABASE: "other" }, false, {}, PG],
  ["pg", { PG_SCHEMA_NAME: "other" }, false, {}, PG],
  ["pg", { PGUSER: "applier", PGPASSWORD: "other" }, true, {}, PG],
  ["s3", { AWS_ENDPOINT_URL: "https://store.test" }, false, S3, AWS],
  ["s3", { AWS_REGION: "cn-north-1" }, false, S3, AWS],
  ["s3", { AWS_ENDPOINT_URL: "https://s3.eu-west-1.amazonaws.com" }, true, S3, AWS],
  ["gcs", { STORAGE_EMULATOR_HOST: "two.test" }, false, { bucket: "b" }, { STORAGE_EMULATOR_HOST: "one.test" }],
  ["pg", { PGDATABASE: "other" }, false, { layout: "objects" }, PG],
  ["pg", { PGHOST: "127.0.0.1", PGPORT: "40001" }, true, {}, { ...PG, PGHOST: "localhost" }],
  ["pg", { PGDATABASE: "other" }, false, {}, { ...PG, PGHOST: "localhost" }],
  ["s3", { AWS_ENDPOINT_URL: "https://bucket.vpce-1a.s3.eu-west-1.vpce.amazonaws.com" }, true, S3, AWS],
  ["s3", { AWS_ENDPOINT_URL: "https://s3-store-1.eu-west-1.elb.amazonaws.com" }, false, S3, AWS],
  ["http", http("https://one.test/s?token=2&name=a&X-Amz-Signature=2"), true, {}, HTTP],
  ["http", http("https://one.test/s?name=b&token=1&X-Amz-Signature=1"), false, {}, HTTP],
  ["http", http("https://two.test/s?name=a"), false, {}, HTTP],
  ["azurerm", { ARM_ENVIRONMENT: "Global" }, true, AZURE, {}],
  ["azurerm", { ARM_ENVIRONMENT: "china" }, false, AZURE, {}],
  ["consul", { CONSUL_HTTP_ADDR: "two.test:8500" }, true, { path: "p" }, {}],
  ["consul", { CONSUL_NAMESPACE: "other" }, false, { path: "p" }, {}],
  ["consul", { CONSUL_HTTP_TOKEN: "other" }, true, { path: "p" }, {}],
] as const)("%s with %j is the same location: %s", async ([type, change, isSame, settings, env]) => {
  for (const encryption of [undefined, ENCRYPTION]) {
    const before = await locationOf(type, settings, env, encryption)
    expect(before === (await locationOf(type, settings, { ...env, ...change }, encryption))).toBe(isSame)
  }
})
