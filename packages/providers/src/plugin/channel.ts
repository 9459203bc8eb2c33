import { X509Certificate } from "node:crypto"
import { connect as connectPlain } from "node:net"
import type { Socket } from "node:net"
import { connect as connectTls } from "node:tls"
import { CANCELLED, unframe } from "../wire/framing.ts"
import { headerBlock } from "../wire/hpack.ts"
import { Http2Client } from "../wire/http2.ts"

/** Our key and certificate, and the certificate that the plugin announced. */
interface Trust {
  readonly key: string
  readonly cert: string
  readonly announced: Buffer
}

export interface Endpoint {
  readonly network: string
  readonly address: string
  readonly tls?: Trust | undefined
}

export interface CallError {
  /** Undefined when the connection broke before the call was answered. */
  readonly status: number | undefined
  readonly message: string
}

/** A gRPC client. It makes a new connection when the server asks for one, and repeats the calls that it turned away. */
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

/** How long to wait, in milliseconds, before each repeat of a call that the server did not process. */
const PAUSES = [0, 10, 50, 200, 500, 1000, 2000]
const RELISTEN_PAUSE = 50

/** One connection. */
interface Line {
  readonly socket: Socket
  readonly client: Http2Client
  /** The calls that keep this program running. */
  pending: number
}

const isVouchedFor = (shown: X509Certificate | undefined, announced: Buffer): boolean => {
  try {
    return (
      shown !== undefined && (shown.raw.equals(announced) || shown.verify(new X509Certificate(announced).publicKey))
    )
  } catch {
    return false
  }
}

/**
 * Sends nothing until the server has shown the announced certificate, or one signed by it. Given it as `ca`, Node
 * would first parse all of its public authorities, which takes a fifth of a short run.
 */
const connectPinned = (endpoint: Endpoint, { key, cert, announced }: Trust): Socket => {
  const settings = { key, cert, ca: [], rejectUnauthorized: false, ALPNProtocols: ["h2"] }
  const socket = connectTls({ ...target(endpoint), ...settings })
  socket.cork()
  return socket.once("secureConnect", () => {
    if (isVouchedFor(socket.getPeerX509Certificate(), announced)) socket.uncork()
    else socket.destroy(new Error("its certificate is not the one that it announced"))
  })
}

const dial = (endpoint: Endpoint): Line => {
  const socket = endpoint.tls ? connectPinned(endpoint, endpoint.tls) : connectPlain(target(endpoint))
  return { socket, client: new Http2Client(socket.setNoDelay().unref()), pending: 0 }
}

const send = (
  { client }: Line,
  head: Buffer,
  request: Buffer,
  receive: (message: Buffer) => void,
  end: (error: CallError | undefined, unprocessed: boolean) => void,
): (() => void) => {
  let status: number | undefined
  let message: string | undefined
  let isAnswered = false
  const cancel = client.request(head, request, {
    data: unframe(receive),
    headers(headers) {
      isAnswered = true
      for (const [name, value] of headers) {
        if (name === "grpc-status") status = Number(value)
        else if (name === "grpc-message") message = value
        else if (name === ":status" && value !== "200") message = `its HTTP status was ${value}`
      }
    },
    end(fault = "its answer has no status", unprocessed = false) {
      const error = status === 0 ? undefined : { status, message: message === undefined ? fault : unescaped(message) }
      end(error, unprocessed && !isAnswered)
    },
  })
  return () => {
    status ??= CANCELLED
    cancel()
  }
}

export const openChannel = (endpoint: Endpoint): Channel => {
  let current = dial(endpoint)
  /** Those that were dismissed, and are still answering. */
  const earlier = new Set<Line>()
  let isClosed = false
  const usableLine = (): Line => {
    if (isClosed || !current.client.wasDismissed) return current
    const old = current
    if (!old.socket.destroyed) earlier.add(old)
    old.socket.once("close", () => earlier.delete(old))
    return (current = dial(endpoint))
  }

  const heads = new Map<string, Buffer>()
  const headOf = (path: string): Buffer => {
    if (!heads.has(path)) {
      const scheme = endpoint.tls ? "https" : "http"
      const pseudo = { ":method": "POST", ":scheme": scheme, ":authority": "localhost", ":path": path }
      heads.set(path, headerBlock(Object.entries({ ...pseudo, "content-type": "application/grpc", te: "trailers" })))
    }
    return heads.get(path)!
  }

  const listen: Channel["listen"] = (path, request, receive) => {
    const line = usableLine()
    send(line, headOf(path), request, receive, (error, unprocessed) => {
      const isCutOff = error && error.status === undefined && (unprocessed || line.client.wasDismissed)
      if (isCutOff && !isClosed) setTimeout(listen, RELISTEN_PAUSE, path, request, receive).unref()
    })
  }

  const call: Channel["call"] = (path, request, receive, end) => {
    let cancel: () => void
    const attempt = (repeats: number): void => {
      const line = usableLine()
      if (line.pending++ === 0) line.socket.ref()
      cancel = send(line, headOf(path), request, receive, (error, unprocessed) => {
        if (--line.pending === 0) line.socket.unref()
        if (!unprocessed || repeats === PAUSES.length) return end(error)
        const timer = setTimeout(attempt, PAUSES[repeats], repeats + 1)
        cancel = () => {
          clearTimeout(timer)
          end({ status: CANCELLED, message: "the call was cancelled" })
        }
      })
    }
    attempt(0)
    return () => cancel()
  }

  return {
    isOpen: () => !isClosed && (current.client.fault === undefined || current.client.wasDismissed),
    listen,
    call,
    close() {
      isClosed = true
      for (const { client } of [current, ...earlier]) client.close()
    },
  }
}
