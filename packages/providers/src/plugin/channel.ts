import { connect, constants } from "node:http2"
import type { ClientHttp2Stream, IncomingHttpHeaders } from "node:http2"
import { connect as connectPlain } from "node:net"
import { connect as connectTls } from "node:tls"
import { CANCELLED, SESSION_OPTIONS, unframe, WINDOW } from "../wire/framing.ts"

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

const statusOf = (headers: IncomingHttpHeaders): CallError | undefined => {
  const status = headers["grpc-status"]
  if (status === undefined) return undefined
  const encoded = String(headers["grpc-message"] ?? "")
  const message = encoded.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString())
  return { status: Number(status), message }
}

const target = ({ network, address }: Endpoint): { path: string } | { host: string; port: number } => {
  if (network === "unix") return { path: address }
  const colon = address.lastIndexOf(":")
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(address.slice(colon + 1)) }
}

export const openChannel = (endpoint: Endpoint): Channel => {
  const { tls } = endpoint
  const socket = tls
    ? connectTls({
        ...target(endpoint),
        ...tls,
        servername: "localhost",
        ALPNProtocols: ["h2"],
        rejectUnauthorized: true,
      })
    : connectPlain(target(endpoint))
  const session = connect(`${tls ? "https" : "http"}://localhost`, {
    ...SESSION_OPTIONS,
    createConnection: () => socket,
  })
  let fault = "the connection closed"
  let pending = 0
  const noteFault = (cause: Error): void => {
    fault = cause.message
  }
  const isOpen = (): boolean => !session.closed && !session.destroyed
  session.on("error", noteFault)
  session.on("connect", () => isOpen() && session.setLocalWindowSize(WINDOW))
  socket.unref()

  const open = (path: string, request: Buffer, receive: (message: Buffer) => void): ClientHttp2Stream => {
    const stream = session.request({
      ":method": "POST",
      ":path": path,
      "content-type": "application/grpc",
      te: "trailers",
    })
    stream.on("data", unframe(receive)).on("error", noteFault).end(request)
    return stream
  }

  return {
    isOpen,
    listen(path, request, receive) {
      if (isOpen()) open(path, request, receive)
    },
    call(path, request, receive, end) {
      if (!isOpen()) {
        end({ status: undefined, message: fault })
        return () => {}
      }
      if (pending++ === 0) socket.ref()
      let outcome: CallError | undefined
      let ended = false
      const noteStatus = (headers: IncomingHttpHeaders): void => {
        outcome ??= statusOf(headers)
      }
      const finish = (): void => {
        if (ended) return
        ended = true
        if (--pending === 0) socket.unref()
        end(outcome?.status === 0 ? undefined : (outcome ?? { status: undefined, message: fault }))
      }
      const stream = open(path, request, receive)
      stream.on("response", noteStatus).on("trailers", noteStatus).on("close", finish)
      // A server that refuses a request stops reading it, and the stream would then never close.
      stream.on("end", () => outcome && finish())
      return () => {
        outcome ??= { status: CANCELLED, message: "the call was cancelled" }
        stream.close(constants.NGHTTP2_CANCEL)
      }
    },
    close() {
      session.destroy()
      socket.destroy()
    },
  }
}
