import { connect as connectPlain } from "node:net"
import { connect as connectTls } from "node:tls"
import { CANCELLED, unframe } from "../wire/framing.ts"
import { headerBlock } from "../wire/hpack.ts"
import { Http2Client } from "../wire/http2.ts"

export interface Endpoint {
  readonly network: string
  readonly address: string
  readonly tls?: { readonly key: string; readonly cert: string; readonly ca: string } | undefined
}

export interface CallError {
  /** Undefined when the connection broke before the call was answered. */
  readonly status: number | undefined
  readonly message: string
}

/** A gRPC client connection. */
export interface Channel {
  /** Returns a way to cancel the call. */
  call(path: string, request: Buffer, receive: (message: Buffer) => void, end: (error?: CallError) => void): () => void
  /** Opens a stream that does not keep this program running. */
  listen(path: string, request: Buffer, receive: (message: Buffer) => void): void
  isOpen(): boolean
  close(): void
}

const unescaped = (text: string): string =>
  text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString())

const target = ({ network, address }: Endpoint): { path: string } | { host: string; port: number } => {
  if (network === "unix") return { path: address }
  const colon = address.lastIndexOf(":")
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(address.slice(colon + 1)) }
}

export const openChannel = (endpoint: Endpoint): Channel => {
  const { tls } = endpoint
  // The one certificate that is trusted was made for this connection, so its name has nothing to add.
  const checks = { rejectUnauthorized: true, checkServerIdentity: () => undefined }
  const socket = tls
    ? connectTls({ ...target(endpoint), ...tls, ...checks, ALPNProtocols: ["h2"] })
    : connectPlain(target(endpoint))
  const client = new Http2Client(socket.setNoDelay().unref())
  const heads = new Map<string, Buffer>()
  let pending = 0

  const open: Channel["call"] = (path, request, receive, end) => {
    if (!heads.has(path)) {
      const pseudo = { ":method": "POST", ":scheme": tls ? "https" : "http", ":authority": "localhost", ":path": path }
      heads.set(path, headerBlock(Object.entries({ ...pseudo, "content-type": "application/grpc", te: "trailers" })))
    }
    let status: number | undefined
    let message: string | undefined
    const cancel = client.request(heads.get(path)!, request, {
      data: unframe(receive),
      headers(headers) {
        for (const [name, value] of headers) {
          if (name === "grpc-status") status = Number(value)
          else if (name === "grpc-message") message = value
          else if (name === ":status" && value !== "200") message = `its HTTP status was ${value}`
        }
      },
      end: (fault = "its answer has no status") =>
        end(status === 0 ? undefined : { status, message: message === undefined ? fault : unescaped(message) }),
    })
    return () => {
      status ??= CANCELLED
      cancel()
    }
  }

  return {
    isOpen: () => client.fault === undefined,
    listen: (path, request, receive) => void open(path, request, receive, () => {}),
    call(path, request, receive, end) {
      if (pending++ === 0) socket.ref()
      return open(path, request, receive, (failure) => {
        if (--pending === 0) socket.unref()
        end(failure)
      })
    },
    close: () => client.close(),
  }
}
