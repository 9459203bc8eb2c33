import { createHash } from "node:crypto"
import { STATUS_CODES, validateHeaderName, validateHeaderValue } from "node:http"
import { createSecureContext } from "node:tls"
import { Route, trustedAuthorities } from "@planwright/network"
import { parseLockInfo } from "../../store/backend.ts"
import type { Backend, LockInfo, StateLock, StateSlot } from "../../store/backend.ts"
import { describeCause } from "../../store/error.ts"
import { DEFAULT_WORKSPACE } from "../../store/store.ts"
import type { HTTP } from "../arguments.ts"
import { placeParameters, urlLocation } from "../location.ts"
import { parseCount, required } from "../settings.ts"
import type { Environment, Settings } from "../settings.ts"
import { send } from "./client.ts"
import type { ClientOptions, Response } from "./client.ts"

type HttpSettings = Settings<typeof HTTP>
type TextArgument = Exclude<keyof HttpSettings, "headers" | "skip_cert_verification">

/** An argument, or else its environment variable. */
type Lookup = (name: TextArgument) => string | undefined

const parseAddress = (text: string, name: string): URL => {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol === "http:" || url?.protocol === "https:") return url
  throw new Error(`The argument "${name}" must be an http or https URL`)
}

/** A query can tell two states apart, but can also hold a token. */
const shownQuery = (query: string): string =>
  query && `?(${createHash("sha256").update(query).digest("hex").slice(0, 8)})`

const publicName = ({ origin, pathname, search }: URL): string => origin + pathname + shownQuery(search)

const requestHeaders = (settings: HttpSettings, lookup: Lookup): Map<string, string> => {
  const headers = new Map<string, string>()
  const username = lookup("username")
  if (username) {
    headers.set("authorization", `Basic ${Buffer.from(`${username}:${lookup("password") ?? ""}`).toString("base64")}`)
  }
  for (const [name, value] of settings.headers ?? []) {
    validateHeaderName(name)
    validateHeaderValue(name, value)
    const key = name.toLowerCase()
    if (headers.has(key) || key === "content-type" || key === "content-md5") {
      throw new Error(`The header "${name}" is set by the backend itself, and cannot be in "headers"`)
    }
    headers.set(key, value)
  }
  return headers
}

const clientOptions = (settings: HttpSettings, lookup: Lookup, env: Environment): ClientOptions => {
  const count = (name: TextArgument, usual: string): number => parseCount(`"${name}"`, lookup(name) ?? usual)
  const [cert, key] = [lookup("client_certificate_pem"), lookup("client_private_key_pem")]
  if (!cert !== !key) throw new Error('"client_certificate_pem" and "client_private_key_pem" must be set together')
  const route = new Route(env, () => ({
    secureContext: createSecureContext({
      cert,
      key,
      ca: lookup("client_ca_certificate_pem") ?? trustedAuthorities(env),
    }),
    rejectUnauthorized: !settings.skip_cert_verification,
  }))
  return {
    headers: requestHeaders(settings, lookup),
    route,
    retries: count("retry_max", "2"),
    minWait: count("retry_wait_min", "1"),
    maxWait: count("retry_wait_max", "30"),
  }
}

interface Endpoint {
  readonly method: string
  readonly url: URL
}

interface Endpoints {
  readonly update: Endpoint
  readonly lock: Endpoint | undefined
  readonly unlock: Endpoint | undefined
}

const SUCCESS = [200, 201, 204]
const HELD = [409, 423]

const httpSlot = ({ update, lock, unlock }: Endpoints, options: ClientOptions): StateSlot => {
  const closing = new AbortController()
  let held: LockInfo | undefined
  const call = async (
    { method, url }: Endpoint,
    body: Uint8Array | undefined,
    expected: number[],
  ): Promise<Response> => {
    const request = `${method} ${publicName(url)}`
    const response = await send(method, url, body, { ...options, signal: closing.signal }).catch((cause) => {
      throw new Error(`${request} failed: ${describeCause(cause)}`)
    })
    if (expected.includes(response.status)) return response
    throw new Error(`${request} was answered with ${response.status} ${STATUS_CODES[response.status] ?? ""}`.trim())
  }
  const locking = (endpoint: Endpoint): StateLock => ({
    acquire: async (info) => {
      const { status, body } = await call(endpoint, Buffer.from(JSON.stringify(info)), [...SUCCESS, ...HELD])
      const holder = HELD.includes(status) ? parseLockInfo(body.toString()) : undefined
      // Our own ID comes back when the request was repeated.
      if (holder && holder.ID !== info.ID) return holder
      held = info
      return undefined
    },
    release: async (ID) => {
      if (unlock) await call(unlock, Buffer.from(JSON.stringify(held?.ID === ID ? held : { ID })), SUCCESS)
      else if (!held) throw new Error('The argument "unlock_address" is not set')
      held = undefined
    },
  })
  return {
    name: publicName(update.url),
    read: async () => {
      const { status, body } = await call({ method: "GET", url: update.url }, undefined, [200, 204, 404])
      return status === 200 ? body : undefined
    },
    write: async (bytes) => {
      const url = new URL(update.url)
      if (held) url.searchParams.set("ID", held.ID)
      await call({ method: update.method, url }, bytes, SUCCESS)
    },
    lock: lock && locking(lock),
    close: async () => closing.abort(),
  }
}

export const httpBackend = (settings: HttpSettings, env: Environment): Backend => {
  const lookup: Lookup = (name) => settings[name]?.toString() ?? (env[`TF_HTTP_${name.toUpperCase()}`] || undefined)
  const optional = (kind: "lock" | "unlock"): Endpoint | undefined => {
    const address = lookup(`${kind}_address`)
    if (address === undefined) return undefined
    return { method: lookup(`${kind}_method`) ?? kind.toUpperCase(), url: parseAddress(address, `${kind}_address`) }
  }
  const url = parseAddress(required(lookup("address"), "address", "TF_HTTP_ADDRESS"), "address")
  const update = { method: lookup("update_method") ?? "POST", url }
  const endpoints = { update, lock: optional("lock"), unlock: optional("unlock") }
  const options = clientOptions(settings, lookup, env)
  const refuse = (): Promise<never> => Promise.reject(new Error("The http backend has only the default workspace"))
  return {
    location: urlLocation(url) + shownQuery(placeParameters(url)),
    open: async (workspace) => (workspace === DEFAULT_WORKSPACE ? httpSlot(endpoints, options) : refuse()),
    workspaces: async () => [],
    deleteWorkspace: refuse,
  }
}
