import { chmodSync } from "node:fs"
import { checked, error } from "@planwright/diagnostics"
import type { Checked } from "@planwright/diagnostics"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import { makeCredentials } from "../wire/certificate.ts"
import type { Credentials } from "../wire/certificate.ts"
import { frame } from "../wire/framing.ts"
import { MAGIC_COOKIE, Shutdown, StreamStdio } from "../wire/messages.ts"
import type { Protocol } from "../wire/messages.ts"
import type { Channel, Endpoint } from "./channel.ts"
import { describeCause } from "./connection.ts"
import type { Connection } from "./connection.ts"
import { collectOutput, logSettings } from "./output.ts"
import type { PluginOptions } from "./options.ts"
import { startProcess, within } from "./process.ts"
import type { PluginProcess } from "./process.ts"

const START_TIMEOUT = 60_000
const EXIT_GRACE = 2000

/** Bun's TLS hangs on a plugin's Unix socket. Only this user is given the right to open that socket. */
const isBunOnUnix = (): boolean => process.versions["bun"] !== undefined && process.platform !== "win32"

/** Reads the line that a plugin writes when it is ready. Returns what is wrong instead, if anything is. */
const readHandshake = (
  line: string,
  credentials: Credentials | undefined,
): (Endpoint & { protocol: Protocol }) | string => {
  const [core, version, network = "", address, transport, certificate] = line.trim().split("|")
  if (core !== "1" || !address || !["unix", "tcp"].includes(network)) {
    return `wrote ${JSON.stringify(line.slice(0, 200))} in place of a plugin's greeting.`
  }
  const protocol = Number(version)
  if ((protocol !== 5 && protocol !== 6) || transport !== "grpc") {
    return `speaks plugin protocol ${version}. Only protocols 5 and 6, over gRPC, are supported.`
  }
  if (!credentials) return { protocol, network, address }
  const { key, cert } = credentials
  if (!certificate)
    return "offers no certificate, so the connection to it cannot be secured. To do without, set TF_DISABLE_PLUGIN_TLS."
  return { protocol, network, address, tls: { key, cert, announced: Buffer.from(certificate, "base64") } }
}

/** Starts a plugin and connects to it. It is shut down when the scope closes. */
export const launch = (options: PluginOptions): Effect.Effect<Checked<Connection | undefined>, never, Scope> => {
  const { source, executable, cwd, env } = options
  const output = collectOutput(source, env, options.log)
  const wantsTls = !env["TF_DISABLE_PLUGIN_TLS"]
  const lacksTls = wantsTls && isBunOnUnix()
  const credentials = wantsTls && !lacksTls ? makeCredentials() : undefined
  let channel: Channel | undefined

  const lastWords = (): string => (output.last() === "" ? "" : ` Its last output was:\n\n${output.last()}`)
  const refused = (why: string): Checked<undefined> =>
    checked(undefined, [
      error("Provider did not start", `The provider ${source}, at ${executable}, ${why}${lastWords()}`),
    ])

  const start = (): PluginProcess | string => {
    const settings = {
      TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
      PLUGIN_PROTOCOL_VERSIONS: "5,6",
      PLUGIN_CLIENT_CERT: credentials?.cert,
      PLUGIN_MIN_PORT: "10000",
      PLUGIN_MAX_PORT: "25000",
      // Go collects garbage less often. More than this would cost much memory in plugins that keep each call's context.
      GOGC: env["GOGC"] ?? (env["GOMEMLIMIT"] ? undefined : "150"),
    }
    try {
      return startProcess(executable, cwd, { ...env, ...logSettings(source, env), ...settings }, output)
    } catch (cause) {
      return `could not be run (${describeCause(cause)}).`
    }
  }

  const connect = async (child: PluginProcess): Promise<Checked<Connection | undefined>> => {
    // TLS loads while the plugin starts.
    const { openChannel } = await import("./channel.ts")
    const line = await within(START_TIMEOUT, child.firstLine)
    if (!child.isRunning()) return refused(`${await child.ended}.`)
    if (line === undefined) return refused(`was not ready after ${START_TIMEOUT / 1000} seconds.`)
    const handshake = readHandshake(line, credentials)
    if (typeof handshake === "string") return refused(handshake)
    if (lacksTls && handshake.network !== "unix")
      return refused("listens on a TCP port, which Bun cannot secure. Use Node, or set TF_DISABLE_PLUGIN_TLS.")
    try {
      // An older plugin puts its socket beside the private folder that it is given.
      if (lacksTls) chmodSync(handshake.address, 0o600)
      channel = openChannel(handshake)
    } catch (cause) {
      return refused(`cannot be reached (${describeCause(cause)}).`)
    }
    // A plugin that prints would block once its pipe is full, unless someone reads this stream.
    const print = output.listener()
    channel.listen(StreamStdio.paths[6], frame(StreamStdio.request, {}), (message) =>
      print(StreamStdio.response.decode(message).data ?? Buffer.of()),
    )
    child.release()
    const opened = channel
    void child.ended.then(() => opened.close())
    return checked({
      source,
      protocol: handshake.protocol,
      channel,
      isAlive: () => child.isRunning() && opened.isOpen(),
      postMortem: () => within(EXIT_GRACE, child.ended).then((how) => how && `${how}.${lastWords()}`),
    })
  }

  const shutDown = async (child: PluginProcess): Promise<void> => {
    const polite = channel?.isOpen() === true
    if (polite) channel!.listen(Shutdown.paths[6], frame(Shutdown.request, {}), () => {})
    await child.end(polite ? EXIT_GRACE : 0)
  }

  return Effect.acquireRelease(Effect.sync(start), (child) =>
    typeof child === "string" ? Effect.void : Effect.promise(() => shutDown(child)),
  ).pipe(
    Effect.flatMap((child) =>
      typeof child === "string" ? Effect.succeed(refused(child)) : Effect.promise(() => connect(child)),
    ),
  )
}
