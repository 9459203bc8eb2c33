import { peers, requires, scratchFolder, startMoto } from "@planwright/tooling"
import { afterAll, beforeAll, describe, expect, test } from "vitest"
import { backendContract } from "./contract.ts"
import { configure, failure, namesIn, open, read, READ, run, save, stateOf, WRITE } from "./support.ts"

describe.runIf(requires("moto", peers.moto))("on moto", () => {
  let moto
  let buckets = 0
  beforeAll(async () => {
    moto = await startMoto()
    await moto.createLockTable("locks")
  })
  afterAll(() => moto?.stop())
  const fresh = async (rest) => {
    const bucket = `bucket-${buckets++}`
    await moto.createBucket(bucket)
    return { ...moto.backendArguments, bucket, key: "team/state", ...rest }
  }
  const storeFor = (config, env = {}, rootDir = scratchFolder()) => run(configure("s3", config, rootDir, env))

  describe("with a lock file", () => backendContract("s3", () => fresh({ use_lockfile: true })))
  describe("with DynamoDB", () => backendContract("s3", () => fresh({ dynamodb_table: "locks" })))

  test("with both kinds of lock, a half-taken one is given back, and force-unlock needs the ID", async () => {
    const config = await fresh({ dynamodb_table: "locks" })
    const [one, both] = [await storeFor(config), await storeFor({ ...config, use_lockfile: true })]
    const holder = await open(one)
    const [, id] = /ID: +(\S+)/.exec(await failure(both.open("default", WRITE)))
    expect(await failure(both.forceUnlock("default", "wrong"))).toContain(`The lock's ID is "${id}"`)
    await run(both.forceUnlock("default", id))
    await (await open(both)).end()
    await holder.end()
    expect(holder.warnings).toMatchObject([{ summary: "Failed to release the state lock" }])
  })

  test("a state that does not match its digest is refused", async () => {
    const config = await fresh({})
    const checking = await storeFor({ ...config, dynamodb_table: "locks" })
    await save(checking, stateOf("a"))
    await save(await storeFor(config), stateOf("b"))
    expect(await failure(checking.open("default", READ))).toMatch(/does not match its digest/)
  })

  test("encrypts, and sets access and tags", async () => {
    const config = await fresh({ encrypt: true, kms_key_id: "my-key", acl: "public-read", state_tags: { a: "b c" } })
    await save(await storeFor(config), stateOf("a"))
    const { headers } = await fetch(`${moto.url}/${config.bucket}/${config.key}`)
    expect(Object.fromEntries(headers)).toMatchObject({
      "x-amz-server-side-encryption": "aws:kms",
      "x-amz-server-side-encryption-aws-kms-key-id": "my-key",
      "x-amz-tagging-count": "1",
    })
  })

  const role = { role_arn: "arn:aws:iam::123456789012:role/state", duration: "1h" }
  const keys = { AWS_ACCESS_KEY_ID: "test", AWS_SECRET_ACCESS_KEY: "test" }
  test.for([
    ["the environment", {}, keys],
    ["a profile", { profile: "work", shared_credentials_files: ["~/keys"] }, {}],
    ["a role", { assume_role: { ...role, external_id: "outside", tags: { a: "b" } } }, keys],
    ["a web identity", { assume_role_with_web_identity: { ...role, web_identity_token: "token" } }, {}],
  ])("takes credentials from %s", async ([, settings, env]) => {
    const rootDir = scratchFolder({ keys: "[work]\naws_access_key_id = test\naws_secret_access_key = test\n" })
    const store = await storeFor(await fresh({ access_key: null, secret_key: null, ...settings }), env, rootDir)
    await save(store, stateOf("a"))
    expect(namesIn((await read(store)).state)).toEqual(["a"])
  })

  test.for([
    [{ allowed_account_ids: ["111111111111", "123456789012"] }, undefined],
    [{ forbidden_account_ids: ["111111111111"], sts_region: "eu-west-1" }, undefined],
    [{ allowed_account_ids: ["111111111111"] }, 'account 123456789012 is not in "allowed_account_ids"'],
    [{ forbidden_account_ids: ["123456789012"] }, 'account 123456789012 is in "forbidden_account_ids"'],
    [
      { allowed_account_ids: ["123456789012"], assume_role: { role_arn: "arn:aws:iam::111111111111:role/state" } },
      "account 111111111111 is not in",
    ],
  ])("checks the account against %j", async ([settings, refusal]) => {
    const store = await storeFor(await fresh({ use_lockfile: true, ...settings }))
    if (refusal) return expect(await failure(store.open("default", WRITE))).toContain(refusal)
    await save(store, stateOf("a"))
    expect(namesIn((await read(store)).state)).toEqual(["a"])
  })

  test("says when there are no credentials, or no bucket", async () => {
    const config = await fresh({})
    const anonymous = await storeFor({ ...config, access_key: null, secret_key: null })
    expect(await failure(anonymous.open("default", READ))).toMatch(/No AWS credentials were found/)
    const missing = await storeFor({ ...config, bucket: "missing" })
    expect(await failure(missing.open("default", READ))).toMatch(/s3:\/\/missing\/.*bucket does not exist/)
  })
})
