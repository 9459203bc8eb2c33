import { execFileSync, spawn } from "node:child_process"
import { generateKeyPairSync, randomBytes } from "node:crypto"
import { once } from "node:events"
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs"
import { createServer as createHttpServer } from "node:http"
import { type AddressInfo, connect, createServer, type Server } from "node:net"
import { join } from "node:path"
import { peers, requires, scratchFolder, type SshServer, startSshd } from "@planwright/tooling"
import ssh2 from "ssh2"
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest"
import { dial } from "../src/ssh/dial.ts"
import { readKey } from "../src/ssh/keys.ts"
import type { Endpoint, Proxy } from "../src/ssh/settings.ts"
import { abortAt, provision, secret } from "./provisioning.ts"

vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 })

const host = "127.0.0.1"

const listen = async (server: Server) => {
  await once(server.listen(0, host), "listening")
  onTestFinished(() => void server.close())
  return (server.address() as AddressInfo).port
}

const pkcs8 = (type: string, options = {}) =>
  generateKeyPairSync(type as "ed25519", options)
    .privateKey.export({ type: "pkcs8", format: "pem" })
    .toString()

const publicOf = (privateKey: string) => {
  const key = readKey(privateKey)!
  return `${key.type} ${key.getPublicSSH().toString("base64")}`
}

const filesIn = (folder: string) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((name) => statSync(join(folder, name)).isFile())
      .map((name) => [name, readFileSync(join(folder, name), "utf8")]),
  )

test.for([
  [{ type: "winrm" }, 'type "winrm" is not supported'],
  [{ target_platform: "windows" }, 'target_platform "windows" is not supported'],
  [{ certificate: "x" }, "certificate is not supported"],
  [{ bastion_host: host, bastion_certificate: "x" }, "bastion_certificate is not supported"],
  [{ proxy_host: host, proxy_scheme: "socks5" }, 'proxy_scheme "socks5" is not supported'],
  [{ host: null }, "sets host"],
  [{ host: "a\r\nb" }, "control characters"],
  [{ port: 70_000 }, "from 1 to 65535"],
  [{ private_key: "id_rsa" }, "private_key must be the text"],
  [{ host_key: "x" }, "host_key must be a public key"],
  [{ agent: true }, "SSH_AUTH_SOCK is not set"],
] as const)("a connection with %j is refused", async ([given, wanted]) => {
  const connections = [{ host, port: await listen(createServer()), timeout: "1s", ...given }]
  expect((await provision("remote-exec", { inline: ["true"] }, { connections })).error).toContain(wanted)
})

test.for([
  ["remote-exec", {}, "exactly one of"],
  ["remote-exec", { inline: ["a"], script: "b" }, "exactly one of"],
  ["remote-exec", { inline: [null] }, "must not hold null"],
  ["remote-exec", { scripts: ["absent"] }, '"absent" could not be read: ENOENT'],
  ["file", { destination: "a" }, "exactly one of"],
  ["file", { destination: "a", source: "absent" }, '"absent" could not be read: ENOENT'],
  ["chef", {}, "supported provisioners"],
] as const)("%s with %j is refused", async ([type, config, wanted]) => {
  expect((await provision(type, config)).error).toContain(wanted)
})

test("a proxy that hangs up without an answer is named", async () => {
  const port = await listen(createServer((socket) => socket.once("data", () => socket.destroy())))
  const proxy = { host, port, label: "ours", secure: false, user: "", password: "" }
  const dialling = dial({ host, port, label: "target" } as Endpoint, proxy as Proxy, new AbortController().signal)
  await expect(dialling).rejects.toThrow("the proxy at ours is unreachable")
})

test("a silent host is given up at the timeout, without showing marked values", async () => {
  const port = await listen(createServer((socket) => socket.resume()))
  const connections = [{ host: secret(host), port: secret(port), user: secret("hush"), timeout: "300ms" }]
  const result = await provision("file", { content: "", destination: "a" }, { connections })
  expect(result.error).toContain("(hidden)@(hidden) port (hidden) did not answer")
  expect(JSON.stringify(result)).not.toMatch(new RegExp(`hush|${host}|${port}`))
})

// A real server takes passwords only of the system's accounts.
test.for(["password", "keyboard-interactive"])("a password is given by the method %s", async (method) => {
  const given: Array<string> = []
  const hostKeys = [
    generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" }),
  ]
  const server = new ssh2.Server({ hostKeys }, (client) => {
    client.on("error", () => {})
    client.on("authentication", (login) => {
      const accept = (password: string) => {
        given.push(`${login.username}:${password}`)
        login.accept()
      }
      if (login.method !== method) login.reject()
      else if (login.method === "password") accept(login.password)
      else if (login.method === "keyboard-interactive") login.prompt("Password:", ([answer]) => accept(answer!))
    })
  })
  const connections = [
    { host, port: await listen(createServer((socket) => server.injectSocket(socket))), password: "hush" },
  ]
  const result = await provision("remote-exec", { inline: ["true"] }, { connections })
  expect(given).toEqual(["root:hush"])
  expect(result.error).toContain("refused to run a command")
  expect(JSON.stringify(result)).not.toContain("hush")
})

describe.runIf(requires("sshd", peers.program("sshd")))("against OpenSSH", () => {
  let sshd: SshServer
  beforeAll(async () => {
    sshd = await startSshd(["MaxAuthTries 3"])
    return () => sshd.stop()
  })

  const remote = async (config: object, own: object = {}, options = {}) => {
    const scripts = scratchFolder()
    const connections = [{ ...sshd.connection, timeout: "30s", script_path: `${scripts}/it's $(x) %RAND%` }, own]
    const { lines, error } = await provision("remote-exec", config, { connections, ...options })
    return { all: lines, lines: lines.slice(lines.indexOf("Connected!") + 1), error, left: filesIn(scripts) }
  }
  const hello = { inline: ["echo hello"] }
  const greeted = { lines: ["hello"], error: undefined }

  test("inline commands are one script on a terminal, which is emptied afterwards", async () => {
    const result = await remote({ inline: ["A=1", "false", "test -t 1 && echo $A >&2"] }, { host: null })
    expect(result).toMatchObject({ lines: ["1"], error: undefined })
    expect(Object.entries(result.left)).toEqual([[expect.stringMatching(/^it's \$\(x\) \d+$/), ""]])
  })

  test("scripts run in order until one fails", async () => {
    const rootDir = scratchFolder({ a: "\uFEFF#!/bin/cat\nfirst", b: "echo second; exit 4", c: "echo third" })
    const { lines, error } = await remote({ scripts: ["a", "b", "c"] }, {}, { rootDir })
    expect(lines).toEqual(["#!/bin/cat", "first", "second"])
    expect(error).toMatch(/exit status 4.*second$/s)
    expect((await remote({ script: "c" }, {}, { rootDir })).lines).toEqual(["third"])
  })

  test("a secret script is neither shown nor left behind", async () => {
    const result = await remote({ inline: [secret("echo hush; exit 1")] })
    expect(result.error).toContain("exit status 1")
    expect(JSON.stringify(result)).not.toContain("hush")
  })

  test.for([
    ["ed25519", {}],
    ["rsa", { modulusLength: 2048 }],
    ["ec", { namedCurve: "P-384" }],
  ] as const)("a PKCS #8 key of type %s logs in", async ([type, options]) => {
    const key = pkcs8(type, options)
    sshd.authorize(publicOf(key))
    expect(await remote(hello, { private_key: key.replaceAll("\n", "\r\n") })).toMatchObject(greeted)
  })

  test("any of the host's keys verifies it, and no other", async () => {
    expect(await remote(hello, { host_key: sshd.rsaHostKey })).toMatchObject(greeted)
    const wrong = { host_key: publicOf(pkcs8("ed25519")) }
    const { all, left } = await remote(hello, wrong, abortAt("Not connected"))
    expect(all.at(-1)).toContain("has a host key other than the one given")
    expect(left).toEqual({})
  })

  test("it waits for a host that is not up, and then for its user's key", async () => {
    const key = pkcs8("ed25519")
    const relay = createServer((socket) => {
      const onward = connect(sshd.connection.port, host).on("error", () => socket.destroy())
      socket
        .on("error", () => onward.destroy())
        .pipe(onward)
        .pipe(socket)
    })
    const port = await listen(relay)
    await once(relay.close(), "close")
    const output = (line: string) => {
      if (line.includes("ECONNREFUSED")) relay.listen(port, host)
      if (line.includes("none of the credentials")) sshd.authorize(publicOf(key))
    }
    const result = await remote(hello, { port, private_key: key }, { output })
    expect(result).toMatchObject(greeted)
    expect(result.all.filter((line) => line.startsWith("Not connected"))).toHaveLength(2)
  })

  test("an agent logs in with the preferred identity, and is forwarded where allowed", async () => {
    const others = Object.fromEntries(["a", "b", "c", "d"].map((name) => [name, pkcs8("ec", { namedCurve: "P-256" })]))
    const keys = { ...others, mine: sshd.connection.private_key }
    const rootDir = scratchFolder(keys)
    const env = { SSH_AUTH_SOCK: join(rootDir, "agent") }
    const agent = spawn(peers.program("ssh-agent")!, ["-D", "-a", env.SSH_AUTH_SOCK], { env: {} })
    onTestFinished(() => void agent.kill())
    await once(agent.stdout, "data")
    for (const input of Object.values(keys)) execFileSync(peers.program("ssh-add")!, ["-q", "-"], { input, env })
    const count = { inline: ['test -z "$SSH_AUTH_SOCK" || ssh-add -l | grep -c .'] }
    for (const agent_identity of ["mine", "user"]) {
      const result = await remote(count, { private_key: "", agent_identity }, { rootDir, env })
      expect(result).toMatchObject({ lines: ["5"], error: undefined })
    }
    expect(await remote(count, { host_key: "" }, { env })).toMatchObject({ lines: [], error: undefined })
    expect(await remote(count, { host_key: "", agent: true }, { env })).toMatchObject({ lines: ["5"] })
    const strict = await startSshd(["AllowAgentForwarding no"])
    onTestFinished(() => strict.stop())
    expect(await remote(count, strict.connection, { env })).toMatchObject({ lines: [], error: undefined })
  })

  test("a certificate in the agent is named as the reason for a refused login", async () => {
    const cwd = scratchFolder()
    const env = { SSH_AUTH_SOCK: join(cwd, "agent") }
    const agent = spawn(peers.program("ssh-agent")!, ["-D", "-a", env.SSH_AUTH_SOCK], { env: {} })
    onTestFinished(() => void agent.kill())
    await once(agent.stdout, "data")
    execFileSync(peers.program("ssh-keygen")!, ["-q", "-t", "ed25519", "-N", "", "-f", "key"], { cwd })
    execFileSync(peers.program("ssh-keygen")!, ["-q", "-s", "key", "-I", "me", "key.pub"], { cwd })
    execFileSync(peers.program("ssh-add")!, ["-q", "key"], { cwd, env })
    const { all } = await remote(hello, { private_key: "" }, { env, ...abortAt("Not connected yet") })
    expect(all.at(-1)).toContain("The agent holds an SSH certificate")
  })

  test("a script that follows a lost connection gets a new one", async () => {
    const lines = []
    const relay = createServer((socket) => {
      const onward = connect(sshd.connection.port, host)
      lines.push(socket, onward)
      socket
        .on("error", () => {})
        .pipe(onward.on("error", () => {}))
        .pipe(socket)
    })
    // The scp that empties the first script is the first thing to run after it.
    const rootDir = scratchFolder({ first: "echo one", second: "echo two" })
    const port = await listen(relay)
    let receivers = 0
    const exec = Reflect.get(ssh2.Client.prototype, "exec")
    const spy = vi.spyOn(ssh2.Client.prototype, "exec").mockImplementation(function (command, ...rest) {
      if (command.startsWith("scp") && ++receivers === 2) for (const line of lines) line.destroy()
      return exec.call(this, command, ...rest)
    })
    onTestFinished(() => spy.mockRestore())
    const result = await remote({ scripts: ["first", "second"] }, { port }, { rootDir })
    expect([result.error, result.lines.at(0), ...result.lines.slice(-2)]).toEqual([
      undefined,
      "one",
      "The connection was lost. Connecting again...",
      "two",
    ])
  })

  test("a bastion is reached through a proxy, and shares the target's login", async () => {
    const asked: Array<unknown> = []
    const proxy = createHttpServer().on("connect", (request, socket) => {
      asked.push(request.url)
      if (request.headers["proxy-authorization"] !== `Basic ${btoa("me:hush")}`) {
        socket.end("HTTP/1.1 407 Who\r\n\r\n")
        return
      }
      const onward = connect(sshd.connection.port, host).on("error", () => socket.destroy())
      // The server's greeting arrives together with the proxy's answer.
      onward.once("data", (greeting) => {
        socket.write(`HTTP/1.1 200 OK\r\n\r\n${greeting.toString()}`)
        socket
          .on("error", () => onward.destroy())
          .pipe(onward)
          .pipe(socket)
      })
    })
    const own = { bastion_host: host, proxy_host: host, proxy_port: await listen(proxy), proxy_user_name: "me" }
    expect(await remote(hello, { ...own, proxy_user_password: "hush" })).toMatchObject(greeted)
    expect(asked).toEqual([`${host}:${sshd.connection.port}`])
    expect((await remote(hello, own, abortAt("Not connected"))).all.at(-1)).toContain("status 407")
  })

  test.for([{}, { bastion_host: host }])("an abort hangs up on the script, with %j", async (own) => {
    const result = join(scratchFolder(), "result")
    const inline = [`trap 'touch ${result}; exit' HUP`, "echo ready", "sleep 60 & wait"]
    expect((await remote({ inline }, own, abortAt("ready"))).error).toContain("interrupted")
    await expect.poll(() => existsSync(result), { timeout: 20_000 }).toBe(true)
  })

  const copy = async (config: object, destination: string, prepare = (_rootDir: string) => {}) => {
    const rootDir = scratchFolder({ "src/a": "A", "src/sub/b": "" })
    const target = scratchFolder({ "dir/old": "O" })
    prepare(rootDir)
    const options = { rootDir, connections: [sshd.connection] }
    const { error } = await provision("file", { ...config, destination: `${target}/${destination}` }, options)
    return { error, files: filesIn(target) }
  }

  test.for([
    [{ content: "é" }, "it's `a` $B; *", { "it's `a` $B; *": "é" }],
    [{ content: "" }, "dir/old", { "dir/old": "" }],
    [{ source: "src/a" }, "new", { new: "A" }],
    [{ source: "src/a" }, "dir/", { "dir/dir": "A" }],
    [{ source: "src" }, "dir", { "dir/src/a": "A", "dir/src/sub/b": "" }],
    [{ source: "src" }, "new", { "new/a": "A", "new/sub/b": "" }],
    [{ source: "src/" }, "dir", { "dir/a": "A", "dir/sub/b": "" }],
    [{ source: "src/" }, "new", { "new/a": "A", "new/sub/b": "" }],
  ] as const)("file: %j to %s", async ([config, destination, wanted]) => {
    const { error, files } = await copy(config, destination)
    expect({ error, files }).toEqual({ error: undefined, files: { "dir/old": "O", ...wanted } })
  })

  test.for([
    ["dir", "Is a directory"],
    ["absent/file", "No such file or directory"],
    ["a\nb", "line break"],
  ] as const)("file: nothing is written to %j", async ([destination, wanted]) => {
    const { error, files } = await copy({ content: "x" }, destination)
    expect(error).toContain(wanted)
    expect(files).toEqual({ "dir/old": "O" })
  })

  test("file: links are followed, but not in a circle", async () => {
    const link = (to: string) => (rootDir: string) => symlinkSync(to, join(rootDir, "src/link"))
    expect((await copy({ source: "src/" }, "dir", link("a"))).files["dir/link"]).toBe("A")
    expect((await copy({ source: "src/" }, "dir", link("."))).error).toContain("links to a folder that holds it")
  })

  test.for([
    ["plain content", { content: "x" }, "644"],
    ["secret content", { content: secret("x") }, "600"],
    ["a file that others can read", { source: "page" }, "644"],
    ["a private file", { source: "key" }, "600"],
  ] as const)("file: the mode of %s", async ([, config, wanted]) => {
    const rootDir = scratchFolder({ page: "P", key: "K" })
    chmodSync(join(rootDir, "page"), 0o640)
    chmodSync(join(rootDir, "key"), 0o400)
    const destination = join(rootDir, "copy")
    await provision("file", { ...config, destination }, { rootDir, connections: [sshd.connection] })
    expect((statSync(destination).mode & 0o777).toString(8)).toBe(wanted)
  })

  test("file: a large binary file arrives whole", async () => {
    const big = randomBytes(5_000_000)
    const rootDir = scratchFolder({ big })
    const destination = join(rootDir, "copy")
    await provision("file", { source: "big", destination }, { rootDir, connections: [sshd.connection] })
    expect(readFileSync(destination).equals(big)).toBe(true)
  })
})
