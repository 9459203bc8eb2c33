import { httpUrl } from "@planwright/network"
import type { Route } from "@planwright/network"
import type { AZURE_IDENTITY } from "../arguments.ts"
import { callService, jsonOf } from "../service.ts"
import type { Settings } from "../settings.ts"

export type AzureIdentity = Settings<typeof AZURE_IDENTITY>

/** The addresses of one of Azure's separate clouds. */
export interface Cloud {
  readonly login: string
  readonly management: string
  /** Whom a token for `management` is for. */
  readonly audience: string
  readonly storageSuffix: string
}

const known = (login: string, management: string, storageSuffix: string): Cloud => ({
  login: `https://${login}`,
  management: `https://${management}`,
  audience: `https://${management}`,
  storageSuffix,
})

const PUBLIC = known("login.microsoftonline.com", "management.azure.com", "core.windows.net")
const GOVERNMENT = known("login.microsoftonline.us", "management.usgovcloudapi.net", "core.usgovcloudapi.net")

const CLOUDS = new Map([
  ["public", PUBLIC],
  ["global", PUBLIC],
  ["usgovernment", GOVERNMENT],
  ["usgovernmentl4", GOVERNMENT],
  ["china", known("login.chinacloudapi.cn", "management.chinacloudapi.cn", "core.chinacloudapi.cn")],
])

interface Described {
  readonly name?: string
  readonly resourceManager?: string
  readonly authentication?: { readonly loginEndpoint?: string; readonly audiences?: ReadonlyArray<string> }
  readonly suffixes?: { readonly storage?: string }
}

const describedBy = async (host: string, environment: string | undefined, route: Route): Promise<Cloud> => {
  const url = httpUrl(`https://${host}/metadata/endpoints?api-version=2022-09-01`)
  if (!url) throw new Error('"metadata_host" must be the name of a host')
  const answer = await callService({ access: async () => ({ route, credentials: {} }), explain: String }, "GET", url)
  const all = [jsonOf<Described | Array<Described>>(answer, url.host)].flat()
  const found = all.length === 1 ? all[0] : all.find(({ name }) => name?.toLowerCase() === environment?.toLowerCase())
  const [login, storageSuffix] = [found?.authentication?.loginEndpoint, found?.suffixes?.storage]
  if (!login || !storageSuffix) throw new Error(`${url.host} does not describe the cloud of "environment"`)
  const management = found?.resourceManager ?? url.origin
  return { login, management, storageSuffix, audience: found?.authentication?.audiences?.[0] ?? management }
}

/** Refuses an unknown name at once. A cloud that describes itself is asked only when the result is called. */
export const cloudOf = ({ environment, metadata_host }: AzureIdentity, route: Route): (() => Promise<Cloud>) => {
  if (metadata_host) return () => describedBy(metadata_host, environment, route)
  const cloud = CLOUDS.get(environment?.toLowerCase() ?? "public")
  if (!cloud) throw new Error('"environment" must be public, usgovernment or china, unless "metadata_host" is set')
  return async () => cloud
}

/** One name for a cloud however the settings spell it: the host of its management API, which also describes it. */
export const cloudName = ({ environment, metadata_host }: AzureIdentity): string =>
  metadata_host?.toLowerCase() ||
  new URL((CLOUDS.get(environment?.toLowerCase() ?? "public") ?? PUBLIC).management).host
