import { createSecureServer, createServer } from "node:http2"
import type { Http2Server, IncomingHttpHeaders, ServerHttp2Stream } from "node:http2"
import { frame, INTERNAL, unframe, UNIMPLEMENTED } from "../wire/framing.ts"
import type { Rpc } from "../wire/messages.ts"

export interface Route {
  readonly path: string
  /** Sends any messages of a stream but the last, which it returns if there is one. */
  readonly handle: (request: Buffer, send: (framed: Buffer) => void) => Promise<Buffer | undefined>
}

export const route = <Request, Response>(
  rpc: Rpc<Request, Response>,
  handle: (
    request: Request,
    send: (response: Response) => void,
  ) => NoInfer<Response> | Promise<NoInfer<Response> | undefined>,
): Route => ({
  path: rpc.paths[6],
  async handle(request, send) {
    const last = await handle(rpc.request.decode(request), (response) => send(frame(rpc.response, response)))
    return last === undefined ? undefined : frame(rpc.response, last)
  },
})

/** Flow control must not slow a large state down, nor the session's memory cap refuse one. */
const WINDOW = 64 * 1024 * 1024
const SESSION_OPTIONS = { maxSessionMemory: 4096, settings: { initialWindowSize: WINDOW } }

const HEADERS = { ":status": 200, "content-type": "application/grpc" }

const status = (code: number, message = ""): Record<string, string> => ({
  "grpc-status": String(code),
  "grpc-message": encodeURIComponent(message.toWellFormed()),
})

const answer = (stream: ServerHttp2Stream, found: Route | undefined): void => {
  // An engine that hangs up has no more use for the answer.
  stream.on("error", () => {})
  // Node can announce a call that has already ended, and answering that would end the provider.
  if (stream.destroyed || stream.closed) return
  if (!found) {
    stream
      .resume()
      .respond({ ...HEADERS, ...status(UNIMPLEMENTED, "The provider lacks this call.") }, { endStream: true })
    return
  }
  const send = (framed: Buffer): void => {
    if (stream.writable) stream.write(framed)
  }
  const finish = (trailers: Record<string, string>, last?: Buffer): void => {
    if (stream.writable) stream.once("wantTrailers", () => stream.sendTrailers(trailers)).end(last)
  }
  stream.respond(HEADERS, { waitForTrailers: true })
  stream.on(
    "data",
    unframe((request) => {
      found.handle(request, send).then(
        (last) => finish(status(0), last),
        (cause: unknown) => finish(status(INTERNAL, cause instanceof Error ? cause.message : String(cause))),
      )
    }),
  )
}

/** With `tls`, it takes calls only from the holder of the certificate `ca`. */
export const grpcServer = (
  routes: ReadonlyArray<Route>,
  tls: { readonly key: string; readonly cert: string; readonly ca: string } | undefined,
): Http2Server => {
  const byPath = new Map(routes.map((one) => [one.path, one]))
  const server: Http2Server = tls
    ? createSecureServer({ ...SESSION_OPTIONS, ...tls, requestCert: true, rejectUnauthorized: true })
    : createServer(SESSION_OPTIONS)
  server.on("session", (session) => session.setLocalWindowSize(WINDOW))
  server.on("stream", (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) =>
    answer(stream, byPath.get(headers[":path"] ?? "")),
  )
  return server
}
