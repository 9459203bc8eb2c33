import type { BaseAgent, ParsedKey } from "ssh2"
import type { Arguments } from "../arguments.ts"
import { ProvisionerFailure } from "../failure.ts"
import { localPath } from "../localPath.ts"
import type { Run } from "../run.ts"
import { agentPreferring, readKey } from "./keys.ts"

export interface Endpoint {
  readonly host: string
  readonly port: number
  /** For people, without what is marked. */
  readonly label: string
}

export interface Login extends Endpoint {
  readonly user: string
  readonly password: string | undefined
  readonly privateKey: ParsedKey | undefined
  readonly hostKey: ParsedKey | undefined
}

export interface Proxy extends Endpoint {
  readonly secure: boolean
  /** Both are empty where the proxy needs no sign-in. */
  readonly user: string
  readonly password: string
}

export interface Settings {
  readonly target: Login
  readonly bastion: Login | undefined
  readonly proxy: Proxy | undefined
  readonly agent: BaseAgent | string | undefined
  /** Whoever runs the host can use a forwarded agent to log in elsewhere, so an unverified one gets it only on request. */
  readonly forwardsAgent: boolean
  readonly timeoutMs: number
}

const DEFAULT_TIMEOUT_MS = 300_000
const LONGEST_TIMER_MS = 2 ** 31 - 1
const UNIT_MS: Readonly<Record<string, number>> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 3.6e6 }

const timeoutOf = ({ connection, output }: Run): number => {
  const text = connection.string("timeout")
  if (!text) return DEFAULT_TIMEOUT_MS
  let total = 0
  const rest = text.replace(/(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy, (_, amount: string, unit: string) => {
    total += Number(amount) * UNIT_MS[unit]!
    return ""
  })
  if (rest === "") return Math.min(total, LONGEST_TIMER_MS)
  // Not an error: configurations with `timeout = 600` work in both reference engines.
  output('The timeout is not a duration such as "30s", so it is taken to be 5m.')
  return DEFAULT_TIMEOUT_MS
}

const choice = (connection: Arguments, name: string, supported: ReadonlyArray<string>): string => {
  const given = connection.string(name) || supported[0]!
  if (supported.includes(given)) return given
  const shown = connection.shown(name, JSON.stringify(given))
  throw new ProvisionerFailure(`The connection's ${name} ${shown} is not supported. Use ${supported.join(" or ")}.`)
}

const endpoint = (connection: Arguments, hostName: string, portName: string, usualPort: number): Endpoint => {
  const host = connection.string(hostName)?.replace(/^\[(.*)\]$/, "$1")
  if (!host) throw new ProvisionerFailure(`This provisioner needs a connection block that sets ${hostName}.`)
  if (/[\s\p{Cc}]/u.test(host)) {
    throw new ProvisionerFailure(`The connection's ${hostName} must not hold spaces or control characters.`)
  }
  const port = connection.number(portName) || usualPort
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    throw new ProvisionerFailure(`The connection's ${portName} must be a whole number from 1 to 65535.`)
  }
  return { host, port, label: `${connection.shown(hostName, host)} port ${connection.shown(portName, String(port))}` }
}

const privateKeyOf = (connection: Arguments, name: string): ParsedKey | undefined => {
  const text = connection.string(name)
  if (!text) return undefined
  const key = readKey(text)
  if (key?.isPrivateKey()) return key
  throw new ProvisionerFailure(
    `The connection's ${name} must be the text of an RSA, ECDSA or Ed25519 private key without a passphrase. ` +
      "Read a key's file with file(), or add a key that has a passphrase to an SSH agent.",
  )
}

const hostKeyOf = (connection: Arguments, name: string): ParsedKey | undefined => {
  const text = connection.string(name)
  if (!text) return undefined
  const key = readKey(text)
  if (key && !key.type.includes("-cert-")) return key
  throw new ProvisionerFailure(`The connection's ${name} must be a public key, such as "ssh-ed25519 AAAA...".`)
}

const login = (connection: Arguments, prefix: "" | "bastion_"): Login => {
  if (connection.string(`${prefix}certificate`)) {
    throw new ProvisionerFailure(
      `The connection's ${prefix}certificate is not supported. Log in with a plain key, an agent or a password.`,
    )
  }
  // A bastion takes from the target what it does not set itself.
  const own = (name: string): string =>
    connection.string(prefix + name) || connection.number(prefix + name) ? prefix + name : name
  const place = endpoint(connection, `${prefix}host`, own("port"), 22)
  const user = connection.string(own("user")) || "root"
  return {
    ...place,
    label: `${connection.shown(own("user"), user)}@${place.label}`,
    user,
    password: connection.string(own("password")) || undefined,
    privateKey: privateKeyOf(connection, own("private_key")),
    hostKey: hostKeyOf(connection, `${prefix}host_key`),
  }
}

const proxyOf = (connection: Arguments): Proxy => {
  const secure = choice(connection, "proxy_scheme", ["http", "https"]) === "https"
  const user = connection.string("proxy_user_name") ?? ""
  return {
    ...endpoint(connection, "proxy_host", "proxy_port", secure ? 443 : 80),
    secure,
    user,
    password: (user && connection.string("proxy_user_password")) ?? "",
  }
}

const agentOf = async (run: Run): Promise<Settings["agent"]> => {
  const wanted = run.connection.bool("agent")
  const socket = run.env["SSH_AUTH_SOCK"]
  if (wanted && !socket) throw new ProvisionerFailure("The connection asks for an agent, but SSH_AUTH_SOCK is not set.")
  if (wanted === false || !socket) return undefined
  const identity = run.connection.string("agent_identity")
  return identity ? agentPreferring(socket, identity, localPath(run, identity)) : socket
}

export const readSettings = async (run: Run): Promise<Settings> => {
  const { connection } = run
  choice(connection, "type", ["ssh"])
  choice(connection, "target_platform", ["unix"])
  return {
    target: login(connection, ""),
    bastion: connection.string("bastion_host") ? login(connection, "bastion_") : undefined,
    proxy: connection.string("proxy_host") ? proxyOf(connection) : undefined,
    agent: await agentOf(run),
    forwardsAgent: connection.bool("agent") ?? Boolean(connection.string("host_key")),
    timeoutMs: timeoutOf(run),
  }
}
