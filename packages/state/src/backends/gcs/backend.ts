import { existsSync } from "node:fs"
import { readText } from "@planwright/files"
import { httpUrl } from "@planwright/network"
import { SegmentLog } from "../../journal/segmentLog.ts"
import { parseLockInfo, wrongLock } from "../../store/backend.ts"
import type { Backend, JournalLog, StateLock } from "../../store/backend.ts"
import { GCS } from "../arguments.ts"
import { deleteEach } from "../deleteEach.ts"
import { userPath, withVariables } from "../environment.ts"
import { guardedSlot } from "../guardedSlot.ts"
import type { VersionedSlot } from "../guardedSlot.ts"
import { serverAt } from "../location.ts"
import { jsonBody, ServiceRefusal, usualRoute } from "../service.ts"
import type { Access } from "../service.ts"
import { aesKey, required } from "../settings.ts"
import type { BackendContext, Settings } from "../settings.ts"
import { Bucket, NO_GENERATION } from "./bucket.ts"
import type { Encryption } from "./bucket.ts"
import { googleAccess, IDENTITY_VARIABLES, USUAL_UNIVERSE } from "./signIn.ts"

type GcsSettings = Settings<typeof GCS>

const VARIABLES = {
  ...IDENTITY_VARIABLES,
  encryption_key: ["GOOGLE_ENCRYPTION_KEY"],
  kms_encryption_key: ["GOOGLE_KMS_ENCRYPTION_KEY"],
  storage_custom_endpoint: ["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"],
}

const SCOPE = "https://www.googleapis.com/auth/devstorage.read_write"
const STATE = ".tfstate"

/** An object that exists only while it is held. The other engines show and force it by its generation. */
const lockObject = (bucket: Bucket, name: string): StateLock => ({
  acquire: async (info) => {
    let found = await bucket.get(name)
    if (!found && (await bucket.put(name, jsonBody(info).body, {}, NO_GENERATION))) return undefined
    found ??= await bucket.get(name)
    const holder = parseLockInfo(String(found?.bytes))
    return holder.ID === info.ID ? undefined : { ...(found && { ID: found.generation }), ...holder }
  },
  release: async (id) => {
    const found = await bucket.get(name)
    const holder = found && parseLockInfo(found.bytes.toString())
    if (!found || (id !== holder?.ID && id !== found.generation)) throw wrongLock(id, holder)
    await bucket.delete(name, found.generation)
  },
})

const journalBeside = (bucket: Bucket, state: string, encryption: Encryption): JournalLog => {
  const prefix = `${state}.journal/`
  return new SegmentLog(
    {
      keys: (start) => bucket.names(start),
      get: async (name) => (await bucket.get(name, encryption))?.bytes,
      put: (name, bytes) => bucket.put(name, bytes, encryption),
      delete: (names) => deleteEach(names, (name) => bucket.delete(name)),
      isRefusal: (cause) => cause instanceof ServiceRefusal && cause.status === 403,
    },
    prefix,
    `the objects under gs://${bucket.name}/${prefix}`,
  )
}

const gcsSlot = (bucket: Bucket, stem: string, encryption: Encryption, where: string): VersionedSlot => {
  const state = stem + STATE
  let generation = NO_GENERATION
  return {
    name: `gs://${bucket.name}/${state}${where}`,
    read: async () => {
      const found = await bucket.get(state, encryption)
      generation = found?.generation ?? NO_GENERATION
      return found?.bytes
    },
    writeIfUnchanged: (bytes) => bucket.put(state, bytes, encryption, generation),
    lock: lockObject(bucket, `${stem}.tflock`),
    journal: journalBeside(bucket, state, encryption),
  }
}

const encryptionOf = ({ encryption_key, kms_encryption_key }: GcsSettings, context: BackendContext): Encryption => {
  if (!encryption_key) return { kmsKey: kms_encryption_key }
  if (kms_encryption_key) throw new Error('Only one of "encryption_key" and "kms_encryption_key" can be set')
  const path = userPath(encryption_key, context)
  return { key: aesKey(existsSync(path) ? readText(path) : encryption_key, "encryption_key") }
}

/** As in Google's own libraries, an emulator that the environment names gets the requests, and no credentials. */
const serviceOf = (settings: GcsSettings, context: BackendContext): { root: URL; access: () => Promise<Access> } => {
  const emulator = context.env["STORAGE_EMULATOR_HOST"]
  const usual = emulator
    ? emulator.replace(/^(?!\w+:\/\/)/, "http://")
    : `https://storage.${settings.universe_domain ?? USUAL_UNIVERSE}`
  const root = httpUrl(settings.storage_custom_endpoint ?? usual)
  if (!root) throw new Error('"storage_custom_endpoint" must be an http or https URL')
  if (!emulator) return { root, access: googleAccess(settings, SCOPE, context) }
  const anonymous = { route: usualRoute(context.env), credentials: {} }
  return { root, access: async () => anonymous }
}

const apiRoot = (root: URL): string => root.origin + root.pathname.replace(/(?:\/storage\/v1.*|\/)$/, "")

/** A bucket that holds something other than state. */
export const otherBucket = (name: string, context: BackendContext, signal: AbortSignal): Bucket => {
  const { root, access } = serviceOf(withVariables(GCS, VARIABLES, {}, context.env), context)
  return new Bucket({ name, access, signal, root: apiRoot(root) })
}

export const gcsBackend = (given: GcsSettings, context: BackendContext): Backend => {
  const settings = withVariables(GCS, VARIABLES, given, context.env)
  const name = required(settings.bucket, "bucket")
  const prefix = (settings.prefix ?? "").replace(/^\/+/, "").replace(/[^/]$/, "$&/")
  const encryption = encryptionOf(settings, context)
  const { root, access } = serviceOf(settings, context)
  const options = { name, access, root: apiRoot(root) }
  const where = root.host === `storage.${USUAL_UNIVERSE}` ? "" : ` at ${root.host}`
  const bucket = new Bucket(options)
  return {
    location: `${serverAt(root.hostname, root.port)}/${name}/${prefix}`,
    open: async (workspace) =>
      guardedSlot((signal) => gcsSlot(new Bucket({ ...options, signal }), prefix + workspace, encryption, where)),
    workspaces: async () => {
      const names: Array<string> = []
      for await (const found of bucket.names(prefix)) {
        const file = found.slice(prefix.length)
        if (file.endsWith(STATE) && !file.includes("/")) names.push(file.slice(0, -STATE.length))
      }
      return names
    },
    deleteWorkspace: (workspace) => bucket.delete(prefix + workspace + STATE),
  }
}
