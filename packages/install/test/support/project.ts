import { execFile, execFileSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { diskFiles } from "@planwright/hcl"
import { scratchFolder, writeFiles } from "@planwright/tooling"
import * as Effect from "effect/Effect"
import { expect } from "vitest"
import * as install from "../../src/index.ts"
import { canServe, certificate, serveProxy } from "./server.ts"

export const details = (diagnostics, severity = "error") =>
  diagnostics
    .filter((each) => each.severity === severity)
    .map(({ detail }) => detail)
    .join("\n")

/** A working folder with a home of its own. Every host but loopback goes to a proxy that refuses it. */
export const project = async ({ files = {}, rc = "", env: extra = {} } = {}) => {
  const rootDir = scratchFolder(files)
  const home = scratchFolder({ "cli.tfrc": rc, "ca.pem": canServe ? certificate() : "" })
  const fence = `http://${(await serveProxy()).host}`
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    XDG_DATA_DIRS: home,
    TF_CLI_CONFIG_FILE: join(home, "cli.tfrc"),
    SSL_CERT_FILE: join(home, "ca.pem"),
    HTTPS_PROXY: fence,
    HTTP_PROXY: fence,
    CHECKPOINT_DISABLE: "1",
    ...extra,
  }
  const events = []
  const path = (name) => join(rootDir, name)
  const read = (name) => (existsSync(path(name)) ? readFileSync(path(name), "utf8") : undefined)
  const common = () => {
    const [cliConfig, lock] = [install.loadCliConfig(env, rootDir), install.readLockFile(diskFiles, rootDir)]
    expect([...cliConfig.diagnostics, ...lock.diagnostics]).toEqual([])
    const folders = { rootDir, dataDir: path(".terraform"), cacheDir: join(home, "cache") }
    return { ...folders, cliConfig: cliConfig.value, lock: lock.value, onProgress: (event) => events.push(event) }
  }
  const command =
    (run) =>
    (wanted, options = {}) => {
      const entries = Object.entries(wanted).map(([source, text]) => [source, { constraints: [text].flat() }])
      return Effect.runPromise(run({ ...common(), requirements: new Map(entries), ...options }), options)
    }
  const resolving = (resolver) => (key, source, versionConstraint?) =>
    Effect.runPromise(resolver({ key, source, versionConstraint, call: { source: {} }, parentDir: "." }))
  return {
    rootDir,
    home,
    events,
    path,
    read,
    common,
    lockText: () => read(install.LOCK_FILE),
    init: command(install.installProviders),
    lock: command(install.lockProviders),
    mirror: command(install.mirrorProviders),
    find: (source, constraints = []) =>
      Effect.runPromise(install.installedProvider({ ...common(), source, constraints })),
    getter: (options = {}) => resolving(install.installingResolver({ ...common(), ...options })),
    findModule: (...request) => resolving(install.installedResolver(common()))(...request),
    /** Runs a reference engine here, and answers its output. */
    engine: (program, ...args) =>
      new Promise((resolve, reject) =>
        execFile(program, args, { cwd: rootDir, env: { ...env, TF_CLI_ARGS_init: "-no-color" } }, (failure, stdout) =>
          failure ? reject(failure) : resolve(stdout),
        ),
      ),
  }
}

export const methods = (...blocks) => `provider_installation {\n${blocks.join("\n")}\n}\n`

export const folderMirror = (path, rest = "") => `filesystem_mirror {\n path = "${path}"\n ${rest}\n}`

/** `main.tf` says "one" at the tag v1, and "two" on main and the branch `next`. */
export const gitRepository = () => {
  const folder = scratchFolder({ "main.tf": "# one", "sub/main.tf": "# sub" })
  const env = { PATH: process.env.PATH, HOME: folder }
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.test", ...args], {
      cwd: folder,
      env,
      encoding: "utf8",
    })
  git("init", "-q", "-b", "main")
  git("add", ".")
  git("commit", "-qm", "one")
  git("tag", "v1")
  writeFiles(folder, { "main.tf": "# two" })
  git("commit", "-qam", "two")
  git("branch", "next")
  return { url: `file://${folder}`, first: git("rev-parse", "v1").trim() }
}
