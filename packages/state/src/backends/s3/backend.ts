import { createHash } from "node:crypto"
import { posix } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import type { Backend, StateSlot } from "../../store/backend.ts"
import { DEFAULT_WORKSPACE } from "../../store/store.ts"
import { required } from "../settings.ts"
import type { BackendContext } from "../settings.ts"
import { Bucket } from "./bucket.ts"
import { serviceOptions } from "./clients.ts"
import type { S3Settings } from "./credentials.ts"
import { lockAcross } from "./lock.ts"
import type { LockPlace } from "./lock.ts"
import type { Table } from "./table.ts"

/** How long to wait, in turn, for an object and its digest to agree. */
const DIGEST_WAITS = [100, 400, 1500, 3000]

const md5 = (bytes: Uint8Array | undefined): string =>
  createHash("md5")
    .update(bytes ?? "")
    .digest("hex")

interface Storage {
  readonly settings: S3Settings
  readonly bucket: Bucket
  readonly table: Table | undefined
  readonly endpoint: string | undefined
}

const lockRow = (bucket: Bucket, key: string): string => `${bucket.name}/${key}`
const digestRow = (bucket: Bucket, key: string): string => `${lockRow(bucket, key)}-md5`

const lockPlaces = ({ settings, bucket, table }: Storage, key: string): Array<LockPlace> => {
  const [file, row] = [`${key}.tflock`, lockRow(bucket, key)]
  const places: Array<LockPlace> = []
  if (settings.use_lockfile) {
    places.push({
      create: (info) => bucket.put(file, Buffer.from(info), { tags: settings.lock_tags, onlyIfAbsent: true }),
      read: () => bucket.get(file).then((bytes) => bytes && new TextDecoder().decode(bytes)),
      remove: () => bucket.delete(file),
    })
  }
  if (table) {
    places.push({
      create: (info) => table.put(row, "Info", info),
      read: () => table.get(row, "Info"),
      remove: () => table.delete(row),
    })
  }
  return places
}

const s3Slot = (storage: Storage, key: string): StateSlot => {
  const { settings, bucket, table, endpoint } = storage
  const name = `s3://${bucket.name}/${key}${endpoint ? ` at ${new URL(endpoint).host}` : ""}`
  const row = digestRow(bucket, key)
  const places = lockPlaces(storage, key)
  return {
    name,
    read: async () => {
      for (let tries = 0; ; tries++) {
        const [bytes, expected] = await Promise.all([bucket.get(key), table?.get(row, "Digest")])
        if (!expected || expected === md5(bytes)) return bytes
        if (tries === DIGEST_WAITS.length) {
          throw new Error(
            `${name} does not match its digest in DynamoDB. If the state is the right one, set the Digest of the row ` +
              `"${row}" to ${md5(bytes)}`,
          )
        }
        await sleep(DIGEST_WAITS[tries])
      }
    },
    write: async (bytes) => {
      // A kill between the object and its digest must leave no digest, which is accepted, and not a wrong one.
      await table?.delete(row)
      await bucket.put(key, bytes, { tags: settings.state_tags })
      await table?.put(row, "Digest", md5(bytes))
    },
    lock: places.length > 0 ? lockAcross(places) : undefined,
  }
}

export const s3Backend = async (settings: S3Settings, context: BackendContext): Promise<Backend> => {
  const key = required(settings.key, "key")
  const prefix = settings.workspace_key_prefix ?? "env:"
  if (/^\/|\/$|\/\//.test(key)) throw new Error('"key" must not start or end with a slash, or hold two in a row')
  if (/^\/|\/$/.test(prefix)) throw new Error('"workspace_key_prefix" must not start or end with a slash')
  const options = serviceOptions(settings, context)
  const bucket = new Bucket(settings, context.env, options.s3)
  const tableName = settings.dynamodb_table
  const table = tableName ? new (await import("./table.ts")).Table(tableName, options.dynamodb) : undefined
  const keyOf = (workspace: string): string =>
    workspace === DEFAULT_WORKSPACE ? key : posix.join(prefix, workspace, key)
  return {
    open: async (workspace) => s3Slot({ settings, bucket, table, endpoint: options.s3.endpoint }, keyOf(workspace)),
    workspaces: async () => {
      const start = prefix && `${prefix}/`
      const names: Array<string> = []
      for await (const found of bucket.keys(start)) {
        const name = found.slice(start.length).split("/", 1)[0]!
        if (keyOf(name) === found && found !== key) names.push(name)
      }
      return names
    },
    deleteWorkspace: async (name) => {
      await table?.delete(digestRow(bucket, keyOf(name)))
      await bucket.delete(keyOf(name))
    },
  }
}
