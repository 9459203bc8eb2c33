import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import * as http from "node:http"
import * as https from "node:https"
import { connect } from "node:net"
import { join } from "node:path"
import { peers, requires, scratchFolder } from "@planwright/tooling"
import { onTestFinished } from "vitest"

export const canServe = requires("openssl", peers.program("openssl"))

/** A name that only the test proxy knows. */
export const PROXIED_HOST = "registry.example.test"

let identity
const makeIdentity = () => {
  const [key, cert] = ["key", "cert"].map((name) => join(scratchFolder(), name))
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test".split(" ")
  const names = `subjectAltName=IP:127.0.0.1,DNS:${PROXIED_HOST}`
  execFileSync("openssl", [...request, "-addext", names, "-keyout", key, "-out", cert], { stdio: "ignore" })
  return { key: readFileSync(key), cert: readFileSync(cert) }
}

export const certificate = () => (identity ??= makeIdentity()).cert

const listen = async (server) => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return server.address().port
}

/** An HTTPS server on loopback. A route is bytes, text, an object to send as JSON, or a handler. */
export const serve = async () => {
  const routes = new Map()
  const requests = []
  const server = https.createServer({ cert: certificate(), key: identity.key }, (request, response) => {
    const path = request.url.split("?")[0]
    requests.push({ path, url: request.url, authorization: request.headers.authorization })
    const route = routes.get(path)
    if (route === undefined) response.writeHead(404).end()
    else if (typeof route === "function") route(request, response)
    else if (Buffer.isBuffer(route) || typeof route === "string") response.end(route)
    else response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(route))
  })
  const port = await listen(server)
  return { routes, requests, port, host: `127.0.0.1:${port}`, url: `https://127.0.0.1:${port}` }
}

/** Tunnels PROXIED_HOST to a local port and refuses all else, so that nothing behind it can leave this machine. */
export const serveProxy = async (targetPort?) => {
  const tunnels = []
  const server = http.createServer((_, response) => response.writeHead(403).end())
  server.on("connect", (request, socket) => {
    tunnels.push({ target: request.url, authorization: request.headers["proxy-authorization"] })
    socket.on("error", () => {})
    if (targetPort === undefined || request.url !== `${PROXIED_HOST}:443`)
      return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n")
    const onward = connect(targetPort, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"))
    onward.on("error", () => socket.destroy())
    socket.pipe(onward).pipe(socket)
  })
  return { tunnels, host: `127.0.0.1:${await listen(server)}` }
}

export const redirectTo = (location) => (_, response) => response.writeHead(302, { location }).end()

export const answerWith =
  (status, headers = {}) =>
  (_, response) =>
    response.writeHead(status, headers).end()
