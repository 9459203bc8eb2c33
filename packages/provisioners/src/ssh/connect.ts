import type { Duplex } from "node:stream"
import { setTimeout as sleep } from "node:timers/promises"
import ssh2 from "ssh2"
import type { AnyAuthMethod, Client, ClientErrorExtensions, ParsedKey, ServerHostKeyAlgorithm } from "ssh2"
import { ProvisionerFailure } from "../failure.ts"
import type { Run } from "../run.ts"
import { dial } from "./dial.ts"
import { holdsCertificate } from "./keys.ts"
import { Session } from "./session.ts"
import { type Endpoint, type Login, readSettings, type Settings } from "./settings.ts"

const ATTEMPT_MS = 60_000
const FIRST_PAUSE_MS = 250
const LONGEST_PAUSE_MS = 5000
const KEEPALIVE = { keepaliveInterval: 10_000, keepaliveCountMax: 12 }

const CERTIFICATE_UNUSED =
  ". The agent holds an SSH certificate, but certificates are not supported, so only its plain keys were offered"

class LoginRefused extends ProvisionerFailure {}

const methods = ({ user: username, password, privateKey }: Login, agent: Settings["agent"]): Array<AnyAuthMethod> => {
  const list: Array<AnyAuthMethod> = [{ type: "none", username }]
  if (privateKey) list.push({ type: "publickey", username, key: privateKey })
  if (password !== undefined) {
    list.push({ type: "password", username, password })
    list.push({
      type: "keyboard-interactive",
      username,
      prompt: (_name, _instructions, _language, prompts, answer) => answer(prompts.map(() => password)),
    })
  }
  if (agent) list.push({ type: "agent", username, agent })
  return list
}

/** A host has several keys, and must be asked for the one that we know. */
const algorithmsFor = ({ type }: ParsedKey): Array<ServerHostKeyAlgorithm> =>
  type === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256", type] : [type]

const logIn = (sock: Duplex, login: Login, agent: Settings["agent"]): Promise<Client> =>
  new Promise((resolve, reject) => {
    const { hostKey } = login
    const client = new ssh2.Client()
    const fail = (reason: string): void => reject(new ProvisionerFailure(`${login.label} ${reason}`))
    const hostVerifier = (offered: Buffer): boolean => {
      if (!hostKey || hostKey.getPublicSSH().equals(offered)) return true
      fail("has a host key other than the one given")
      return false
    }
    client.on("ready", () => resolve(client))
    client.on("close", () => fail("closed the connection"))
    client.on("error", ({ level, message }: Error & ClientErrorExtensions) => {
      // After trouble with the agent the library goes on to its next key. Other messages may quote a secret.
      if (level === "agent") return
      if (level === "client-authentication") reject(new LoginRefused(`${login.label} accepted none of the credentials`))
      else fail(level === "handshake" ? `could not be agreed with (${message})` : "closed the connection")
    })
    client.connect({
      sock,
      username: login.user,
      authHandler: methods(login, agent),
      agent,
      hostVerifier,
      algorithms: hostKey && { serverHostKey: algorithmsFor(hostKey) },
      readyTimeout: 0,
      ...KEEPALIVE,
    })
  })

const forward = (bastion: Client, to: Endpoint): Promise<Duplex> =>
  new Promise((resolve, reject) => {
    const fail = (): void => reject(new ProvisionerFailure(`the bastion could not reach ${to.label}`))
    try {
      bastion.forwardOut("127.0.0.1", 0, to.host, to.port, (problem, channel) => (problem ? fail() : resolve(channel)))
    } catch {
      fail()
    }
  })

const reach = async ({ target, bastion, proxy, agent }: Settings, signal: AbortSignal): Promise<Client> => {
  const socket = await dial(bastion ?? target, proxy, signal)
  return logIn(bastion ? await forward(await logIn(socket, bastion, agent), target) : socket, target, agent)
}

/** One try, which ends at the latest after `limitMs`. Resolves with undefined when it ran out of time. */
const attempt = async (settings: Settings, limitMs: number, signal: AbortSignal): Promise<Session | undefined> => {
  signal.throwIfAborted()
  const line = new AbortController()
  const hangUp = (): void => line.abort()
  signal.addEventListener("abort", hangUp, { signal: line.signal })
  const timer = setTimeout(hangUp, limitMs)
  try {
    return new Session(await reach(settings, line.signal), line, settings.agent !== undefined && settings.forwardsAgent)
  } catch (cause) {
    if (line.signal.aborted) return undefined
    hangUp()
    throw cause
  } finally {
    clearTimeout(timer)
  }
}

/** Every failure is tried again: a host that is starting may have neither its keys nor its users yet. */
const persist = async (settings: Settings, { signal, output, env }: Run): Promise<Session> => {
  const deadline = performance.now() + settings.timeoutMs
  const left = (): number => Math.max(0, deadline - performance.now())
  let reason: string | undefined
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      const session = await attempt(settings, Math.min(left(), ATTEMPT_MS), signal)
      if (session) return session
    } catch (cause) {
      if (!(cause instanceof ProvisionerFailure)) throw cause
      const socket = cause instanceof LoginRefused && settings.agent ? env["SSH_AUTH_SOCK"] : undefined
      const found = cause.message + (socket && (await holdsCertificate(socket)) ? CERTIFICATE_UNUSED : "")
      if (found !== reason) output(`Not connected yet: ${found}.`)
      reason = found
    }
    const last = left() <= pause
    await sleep(Math.min(pause, left()), undefined, { signal })
    if (last) break
  }
  reason ??= `${settings.target.label} did not answer`
  throw new ProvisionerFailure(`No SSH connection was made before the timeout: ${reason}.`)
}

/** `use` is also given a way to connect afresh, which closes the session that it had. */
export const withSession = async (
  run: Run,
  use: (session: Session, reconnect: () => Promise<Session>) => Promise<void>,
): Promise<void> => {
  const settings = await readSettings(run)
  const { target, bastion, proxy } = settings
  run.output("Connecting to remote host via SSH...")
  for (const [role, login] of [
    ["Host", target],
    ["Bastion", bastion],
  ] as const) {
    if (login) run.output(`  ${role}: ${login.label} (host key ${login.hostKey ? "checked" : "not checked"})`)
  }
  if (proxy) run.output(`  Proxy: ${proxy.label}`)
  let session = await persist(settings, run)
  const reconnect = async (): Promise<Session> => {
    session.close()
    run.output("The connection was lost. Connecting again...")
    return (session = await persist(settings, run))
  }
  try {
    run.output("Connected!")
    await use(session, reconnect)
  } finally {
    session.close()
  }
}
