import { scratchFolder } from "@planwright/tooling"
import { objectValue, stringValue } from "@planwright/values"
import * as Effect from "effect/Effect"
import { expect, test } from "vitest"
import { openBackend } from "../src/index.ts"

type Texts = Readonly<Record<string, string>>

/** Opening a backend contacts nothing. */
const locationOf = async (type: string, settings: Texts, env: Texts) => {
  const dir = scratchFolder()
  const config = objectValue(Object.entries(settings).map(([name, text]) => [name, stringValue(text)] as const))
  const context = { rootDir: dir, dataDir: dir, env: { HOME: dir, ...env } }
  return (await Effect.runPromise(openBackend(type, config, context))).location
}

const S3 = { bucket: "b", key: "k", access_key: "a", secret_key: "s" }
const PG = { PGHOST: "one.test", PGDATABASE: "infra", PGUSER: "planner" }
const AWS = { AWS_REGION: "eu-west-1" }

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
  ["consul", { CONSUL_HTTP_ADDR: "two.test:8500" }, false, { path: "p" }, {}],
  ["consul", { CONSUL_HTTP_TOKEN: "other" }, true, { path: "p" }, {}],
] as const)("%s with %j is the same location: %s", async ([type, change, isSame, settings, env]) => {
  const before = await locationOf(type, settings, env)
  expect(before === (await locationOf(type, settings, { ...env, ...change }))).toBe(isSame)
})
