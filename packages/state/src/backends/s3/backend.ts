import { createHash } from "node:crypto"
import { setMaxListeners } from "node:events"
import { posix } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { SegmentLog } from "../../journal/segmentLog.ts"
import { changedMeanwhile } from "../../store/backend.ts"
import type { Backend, JournalLog, StateSlot } from "../../store/backend.ts"
import { DEFAULT_WORKSPACE } from "../../store/store.ts"
import { urlLocation } from "../location.ts"
import { required } from "../settings.ts"
import type { BackendContext } from "../settings.ts"
import { Bucket, isRefusal, s3Client } from "./bucket.ts"
import { errorName, serviceOptions } from "./clients.ts"
import type { ServiceOptions } from "./clients.ts"
import type { S3Settings } from "./profiles.ts"
import { lockAcross } from "./lock.ts"
import type { LockPlace } from "./lock.ts"
import type { Table } from "./table.ts"

/** How long to wait, in turn, for an object and its digest to agree. */
const DIGEST_WAITS = [100, 400, 1500, 3000]

const USUAL_PREFIX = "env:"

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

/** The other engines get by with a role that may delete only the rows of locks. */
const dropDigest = async (table: Table | undefined, row: string): Promise<void> =>
  table?.delete(row).catch((cause: unknown) => (isRefusal(cause) ? undefined : Promise.reject(cause)))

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

/** No engine takes these for a workspace's state, whose key must end in the backend's `key`. */
const journalBeside = ({ settings, bucket }: Storage, key: string): JournalLog => {
  const prefix = `${key}.journal/`
  return new SegmentLog(
    {
      keys: (start) => bucket.keys(start),
      get: (name) => bucket.get(name),
      put: (name, bytes) => bucket.put(name, bytes, { tags: settings.state_tags }),
      delete: (names) => bucket.deleteAll(names),
      isRefusal,
    },
    prefix,
    `the objects under s3://${bucket.name}/${prefix}`,
  )
}

/** Writes the state only if it is still the one with this ETag, or still absent, where the server can see to that. */
const putUnlessChanged = async (
  { settings, bucket }: Storage,
  key: string,
  bytes: Uint8Array,
  etag: string | undefined,
): Promise<void> => {
  const tags = settings.state_tags
  const isWritten = await bucket
    .put(key, bytes, { tags, onlyIf: etag, onlyIfAbsent: etag === undefined })
    .catch((cause: unknown) => (isRefusal(cause) ? false : Promise.reject(cause)))
  if (isWritten) return
  const now = await bucket.getVersioned(key)
  // The request was repeated, and had arrived the first time.
  if (now.bytes && Buffer.compare(now.bytes, bytes) === 0) return
  if (now.etag !== etag) throw changedMeanwhile()
  // Nothing has changed, so it is the condition itself that this server does not take.
  await bucket.put(key, bytes, { tags })
}

const s3Slot = (storage: Storage, key: string): StateSlot => {
  const { bucket, table, endpoint } = storage
  const name = `s3://${bucket.name}/${key}${endpoint ? ` at ${new URL(endpoint).host}` : ""}`
  const row = digestRow(bucket, key)
  const places = lockPlaces(storage, key)
  let lastEtag: string | undefined
  return {
    name,
    read: async () => {
      for (let tries = 0; ; tries++) {
        // The digest is only a second opinion, and a role that reads state need not have any right to the table.
        const digest = table?.get(row, "Digest").catch(() => undefined)
        const [{ bytes, etag }, expected] = await Promise.all([bucket.getVersioned(key), digest])
        lastEtag = etag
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
      await dropDigest(table, row)
      await putUnlessChanged(storage, key, bytes, lastEtag)
      await table?.put(row, "Digest", md5(bytes))
    },
    lock: places.length > 0 ? lockAcross(places) : undefined,
    journal: journalBeside(storage, key),
  }
}

/** Other hosts of that domain, such as load balancers, can lead to anyone's server. */
const AWS_S3_HOST = /(^|\.)s3(-fips|-accelerate|-external-1|(-[a-z]+){2,4}-\d)?\.([\w-]+\.)*amazonaws\.com(\.cn)?$/

/** A bucket's name means one bucket in a whole partition of AWS, through whichever of its endpoints. */
const serverOf = ({ endpoint, region }: ServiceOptions): string => {
  const url = endpoint === undefined ? undefined : new URL(endpoint)
  if (url && !AWS_S3_HOST.test(url.hostname)) return urlLocation(url)
  return /^(cn|us-gov|[a-z]+-iso[a-z]?|eusc)-/.exec(region)?.[1] ?? "aws"
}

export const s3Backend = async (settings: S3Settings, context: BackendContext): Promise<Backend> => {
  const key = required(settings.key, "key")
  const prefix = settings.workspace_key_prefix ?? USUAL_PREFIX
  if (/^\/|\/$|\/\//.test(key)) throw new Error('"key" must not start or end with a slash, or hold two in a row')
  if (/^\/|\/$/.test(prefix)) throw new Error('"workspace_key_prefix" must not start or end with a slash')
  const options = serviceOptions(settings, context)
  const tableName = settings.dynamodb_table
  const tables = tableName ? await import("./table.ts") : undefined
  // Slots share the clients, which keep the credentials that they have fetched.
  const [s3, dynamodb] = [s3Client(settings, options.s3), tables?.tableClient(options.dynamodb)]
  const connect = (signal?: AbortSignal): Storage => ({
    settings,
    bucket: new Bucket(settings, context.env, s3, signal),
    table: tables && new tables.Table(tableName!, dynamodb!, signal),
    endpoint: options.endpointInName,
  })
  const { bucket, table } = connect()
  let gap: string | undefined
  const keyOf = (workspace: string): string =>
    workspace === DEFAULT_WORKSPACE ? key : posix.join(prefix, workspace, key)
  return {
    location: serverOf(options.s3),
    open: async (workspace) => {
      const closing = new AbortController()
      // Each request listens to it, and many run at once.
      setMaxListeners(0, closing.signal)
      return { ...s3Slot(connect(closing.signal), keyOf(workspace)), close: async () => closing.abort() }
    },
    workspaces: async () => {
      const start = prefix && `${prefix}/`
      const names: Array<string> = []
      try {
        for await (const found of bucket.keys(start)) {
          const name = found.slice(start.length).split("/", 1)[0]!
          if (keyOf(name) === found && found !== key) names.push(name)
        }
      } catch (cause) {
        // As in the other engines, a team that uses no workspaces needs no right to look for them.
        if (prefix !== USUAL_PREFIX || errorName(cause) !== "AccessDenied") throw cause
        gap = `The role lacks s3:ListBucket for s3://${bucket.name}/${start}, where the other workspaces would be.`
      }
      return names
    },
    listingGap: () => gap,
    deleteWorkspace: async (name) => {
      await dropDigest(table, digestRow(bucket, keyOf(name)))
      await bucket.delete(keyOf(name))
    },
  }
}
