import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { createServer } from "node:http2"
import { createServer as createPlainServer } from "node:net"
import { join } from "node:path"
import { createServer as createTlsServer } from "node:tls"
import { peers, requires, scratchFolder } from "@planwright/tooling"
import { expect, onTestFinished, test } from "vitest"
import { openChannel } from "../src/plugin/channel.ts"
import { makeCredentials } from "../src/wire/certificate.ts"

const framed = (bytes) => {
  const header = Buffer.alloc(5)
  header.writeUInt32BE(bytes.length, 1)
  return Buffer.concat([header, Buffer.from(bytes)])
}

const connectTo = async (server, tls?) => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  const channel = openChannel({ network: "tcp", address: `127.0.0.1:${server.address().port}`, tls })
  onTestFinished(() => {
    channel.close()
    server.close()
  })
  const call = (bytes) => {
    const messages = []
    let cancel
    const ended = new Promise((resolve) => {
      const end = (error) => resolve({ messages, error })
      cancel = channel.call("/test/Call", framed(bytes), (message) => messages.push(message), end)
    })
    return Object.assign(ended, { cancel })
  }
  return { channel, call }
}

/** Node's own HTTP/2 is the peer. `answer` gets each request whole. */
const serving = (answer, options = {}) =>
  connectTo(
    createServer(options).on("stream", (stream) => {
      const chunks = []
      stream.on("error", () => {}).on("data", (chunk) => chunks.push(chunk))
      stream.on("end", () => answer(stream, Buffer.concat(chunks)))
    }),
  )

const echo = (stream, request) => {
  stream.respond({ ":status": 200 }, { waitForTrailers: true })
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" })).end(request)
}

const refuse = (stream, request) =>
  stream.respond({ "grpc-status": "3", "grpc-message": request.subarray(5).toString("latin1") }, { endStream: true })

test.for([
  ["the usual windows", {}],
  ["small windows", { settings: { initialWindowSize: 5000 } }],
  ["padded frames", { paddingStrategy: 1 }],
  ["no header table", { settings: { headerTableSize: 0 } }],
  ["three calls at a time", { settings: { maxConcurrentStreams: 3 } }],
] as const)("calls of every size share a connection with %s", async ([, options]) => {
  const { call } = await serving(echo, options)
  await call("settings first")
  const sizes = [0, 1, 16_379, 16_380, 65_530, 65_531, 1_000_000, 7, 200_000]
  const requests = sizes.map((size, index) => Buffer.alloc(size, `${index} and so on`))
  const answers = await Promise.all(requests.map(call))
  expect(answers.map(({ messages, error }, i) => error ?? requests[i].equals(messages[0]))).toEqual(
    sizes.map(() => true),
  )
})

test("every printable character survives compression, while the header table turns over", async () => {
  const { call } = await serving(refuse)
  // The common letters make the compressed form the shorter one.
  const texts = Array.from({ length: 95 }, (_, i) => `eeeeeeee${String.fromCharCode(32 + i)}-eeeeeeee`)
  for (const message of [...texts, ...texts.toReversed(), "long ".repeat(6000).trim()]) {
    expect((await call(message)).error).toEqual({ status: 3, message })
  }
  expect((await call("caf%C3%A9 100%25")).error.message).toBe("café 100%")
  expect((await call("eeeeeeeeeeee\xe9e")).error.message).toBe("eeeeeeeeeeee\ufffd")
})

test.for([
  ["a reset", (stream) => stream.close(2), "it reset the call, with code 2"],
  ["no status", (stream) => stream.respond({}, { endStream: true }), "its answer has no status"],
  ["a web server", (stream) => stream.respond({ ":status": 404 }, { endStream: true }), "its HTTP status was 404"],
] as const)("%s fails only its own call", async ([, answer, message]) => {
  const { call } = await serving((stream, request) => (request.includes("bad") ? answer : echo)(stream, request))
  expect((await call("bad")).error).toEqual({ status: undefined, message })
  expect((await call("good")).messages.join()).toBe("good")
})

test("a cancelled call ends at once, and the server is told", async () => {
  const held = []
  const { call } = await serving((stream, request) =>
    request.includes("hold") ? held.push(stream) : echo(stream, request),
  )
  const holding = call("hold")
  await call("later")
  holding.cancel()
  expect((await holding).error).toEqual({ status: 1, message: "the call was cancelled" })
  await once(held[0], "close")
  expect(held[0].rstCode).toBe(8)
})

test("after a GOAWAY, the calls that were taken finish and the others go to a new connection, each once", async () => {
  const taken = []
  const sessions = new Set()
  const { call, channel } = await serving((stream, request) => {
    // Only the first call of each connection is taken.
    if (sessions.has(stream.session)) return
    sessions.add(stream.session)
    taken.push(request.subarray(5).toString())
    stream.session.goaway(0, stream.id)
    echo(stream, request)
  })
  const answers = [...(await Promise.all(["a", "b", "c"].map(call))), await call("d")]
  expect(answers.map(({ messages, error }) => error ?? messages.join())).toEqual(["a", "b", "c", "d"])
  expect([taken, channel.isOpen()]).toEqual([["a", "b", "c", "d"], true])
})

test("a refused stream is sent again, but not once an answer has begun", async () => {
  const seen = []
  const { call } = await serving((stream, request) => {
    seen.push(request.subarray(5).toString())
    if (request.includes("begun")) {
      stream.respond({ ":status": 200 }, { waitForTrailers: true })
      stream.write(request.subarray(0, 1), () => stream.close(7))
    } else if (seen.length < 3) stream.close(7)
    else echo(stream, request)
  })
  expect((await call("busy")).messages.join()).toBe("busy")
  expect((await call("begun")).error.message).toBe("it reset the call, with code 7")
  expect(seen).toEqual(["busy", "busy", "busy", "begun"])
})

test("a stream that is only listened to is opened again on the next connection", async () => {
  let opened = 0
  const { channel } = await serving((stream) => {
    if (++opened > 1) return echo(stream, framed("printed"))
    stream.session.goaway(0, stream.id)
    stream.session.destroy()
  })
  const heard = await new Promise((resolve) => channel.listen("/test/Listen", framed(""), resolve))
  expect(String(heard)).toBe("printed")
})

test.for([
  ["closes", "", "the connection closed"],
  ["names a header that it never sent", "000001010400000001ff", "its HTTP/2 cannot be read"],
  ["cuts a frame short", "00000108000000000001", "its HTTP/2 cannot be read"],
])("a server that %s ends every call", async ([, hex, message]) => {
  const { call } = await connectTo(createPlainServer((socket) => socket.resume().end(Buffer.from(hex, "hex"))))
  const answers = await Promise.all([call("small"), call(Buffer.alloc(100_000))])
  for (const { error } of answers)
    expect(error).toEqual({ status: undefined, message: expect.stringContaining(message) })
})

/** What a server with these credentials hears of a call, when the plugin has announced the certificate `announced`. */
const overheard = async ({ key, cert }, announced) => {
  const server = createTlsServer({ key, cert })
  const heard = new Promise((resolve) => {
    server.on("tlsClientError", () => resolve(""))
    server.on("secureConnection", (socket) => {
      socket.on("data", (chunk) => resolve(chunk.toString()))
      socket.on("error", () => {}).on("close", () => resolve(""))
    })
  })
  const { call } = await connectTo(server, { ...makeCredentials(), announced })
  const ended = call("a password")
  return { heard: await heard, ended }
}

test("a server with the announced certificate gets the call", async () => {
  const theirs = makeCredentials()
  expect((await overheard(theirs, theirs.der)).heard).toContain("a password")
})

test.runIf(requires("openssl", peers.program("openssl")))("so does one that it has signed", async () => {
  const authority = makeCredentials()
  const cwd = scratchFolder({ "ca.pem": authority.cert, "ca.key": authority.key })
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=leaf -keyout key -out cert"
  execFileSync(peers.program("openssl"), `${request} -config /dev/null -CA ca.pem -CAkey ca.key`.split(" "), {
    cwd,
    stdio: "pipe",
  })
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)))
  expect((await overheard({ key, cert }, authority.der)).heard).toContain("a password")
})

test.for([
  ["another", makeCredentials().der],
  ["a damaged", Buffer.from("none")],
])("a server that announced %s certificate gets nothing", async ([, announced]) => {
  const { heard, ended } = await overheard(makeCredentials(), announced)
  expect(heard).toBe("")
  expect((await ended).error.message).toBe("its certificate is not the one that it announced")
})
