import { SegmentLog } from "../../journal/segmentLog.ts"
import type { Backend, JournalLog } from "../../store/backend.ts"
import { DEFAULT_WORKSPACE } from "../../store/store.ts"
import { AZURERM } from "../arguments.ts"
import { deleteEach } from "../deleteEach.ts"
import { withVariables } from "../environment.ts"
import { guardedSlot } from "../guardedSlot.ts"
import type { VersionedSlot } from "../guardedSlot.ts"
import { ServiceRefusal, usualRoute } from "../service.ts"
import { aesKey, required } from "../settings.ts"
import type { BackendContext } from "../settings.ts"
import { openContainer } from "./account.ts"
import type { AzureSettings } from "./account.ts"
import { cloudName, cloudOf } from "./cloud.ts"
import { Container } from "./container.ts"
import type { ContainerOptions, Properties } from "./container.ts"
import { BlobLease, holderOf } from "./lease.ts"
import type { ContainerClient } from "./sdk.ts"
import { IDENTITY_VARIABLES } from "./signIn.ts"

const VARIABLES = {
  ...IDENTITY_VARIABLES,
  access_key: ["ARM_ACCESS_KEY"],
  sas_token: ["ARM_SAS_TOKEN"],
  use_azuread_auth: ["ARM_USE_AZUREAD"],
  lookup_blob_endpoint: ["ARM_USE_DNS_ZONE_ENDPOINT"],
  endpoint: ["ARM_ENDPOINT"],
  timeout_seconds: ["ARM_TIMEOUT_SECONDS"],
  snapshot: ["ARM_SNAPSHOT"],
  customer_provided_key: ["ARM_CUSTOMER_PROVIDED_KEY"],
  encryption_scope: ["ARM_ENCRYPTION_SCOPE"],
}

/** No engine takes a name with a further slash for a workspace. */
const journalBeside = (container: Container, blob: string, place: string): JournalLog =>
  new SegmentLog(
    {
      keys: (start) => container.names(start),
      get: async (name) => (await container.get(name))?.bytes,
      put: async (name, bytes) => {
        if (!(await container.put(name, bytes))) throw new Error(`Azure did not store the blob ${name}`)
      },
      delete: (names) => deleteEach(names, (name) => container.delete(name)),
      isRefusal: (cause) => cause instanceof ServiceRefusal && cause.status === 403,
    },
    `${blob}.journal/`,
    `the blobs under ${blob}.journal/ in ${place}`,
  )

const blobSlot = (container: Container, blob: string, place: string, settings: AzureSettings): VersionedSlot => {
  const lease = new BlobLease(container, blob)
  let last: Properties | undefined
  // An apply stores the state every few seconds, and only the one from before it is worth a snapshot.
  let wantsSnapshot = settings.snapshot ?? false
  return {
    name: `the blob ${blob} in ${place}`,
    read: async () => {
      const { bytes, ...properties } = (await container.get(blob)) ?? {}
      last = bytes && (properties as Properties)
      return bytes?.length ? bytes : undefined
    },
    writeIfUnchanged: async (bytes) => {
      if (wantsSnapshot) await container.snapshot(blob, lease.id)
      wantsSnapshot = false
      const version = last ? { ifMatch: last.etag } : { ifNoneMatch: "*" as const }
      return container.put(blob, bytes, { ...version, leaseId: lease.id }, last?.metadata)
    },
    lock: lease,
    journal: journalBeside(container, blob, place),
  }
}

const containerOptions = (settings: AzureSettings, name: string, context: BackendContext): ContainerOptions => {
  const { customer_provided_key: key, encryption_scope: scope, timeout_seconds: seconds = 300 } = settings
  if (key && scope) throw new Error('Only one of "customer_provided_key" and "encryption_scope" can be set')
  const container = required(settings.container_name, "container_name")
  const route = usualRoute(context.env)
  const cloud = cloudOf(settings, route)
  let client: Promise<ContainerClient> | undefined
  const connect = async (): Promise<ContainerClient> =>
    openContainer({ name, container, settings, cloud: await cloud(), route, context })
  return {
    connect: () =>
      (client ??= connect().catch((cause: unknown) => {
        client = undefined
        throw cause
      })),
    key: key === undefined ? undefined : aesKey(key, "customer_provided_key"),
    scope,
    timeout: Math.min(seconds * 1000, 2 ** 31 - 1),
  }
}

export const azurermBackend = (given: AzureSettings, context: BackendContext): Backend => {
  const settings = withVariables(AZURERM, VARIABLES, given, context.env)
  const [account, key] = [
    required(settings.storage_account_name, "storage_account_name"),
    required(settings.key, "key"),
  ]
  // The name becomes that of the host which gets the credentials.
  if (!/^[a-z\d]{3,24}$/.test(account))
    throw new Error('"storage_account_name" must be 3 to 24 small letters and digits')
  const options = containerOptions(settings, account, context)
  const cloud = settings.metadata_host ?? settings.environment?.toLowerCase() ?? "public"
  const place = `${account}/${settings.container_name}${cloud === "public" ? "" : ` (${cloud})`}`
  const container = new Container(options)
  const others = `${key}env:`
  const blobOf = (workspace: string): string => (workspace === DEFAULT_WORKSPACE ? key : others + workspace)
  return {
    location: `${cloudName(settings)} ${account}/${settings.container_name}/${key}`,
    open: async (workspace) =>
      guardedSlot((signal) => blobSlot(new Container({ ...options, signal }), blobOf(workspace), place, settings)),
    workspaces: async () => {
      const names: Array<string> = []
      for await (const name of container.names(others)) names.push(name.slice(others.length))
      return names
    },
    deleteWorkspace: async (workspace) => {
      const blob = blobOf(workspace)
      await container.delete(blob, holderOf(await container.properties(blob))?.ID)
    },
  }
}
