import { execFile, spawn, spawnSync } from "node:child_process"
import { chownSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { promisify } from "node:util"
import { peers } from "./peers.ts"
import { announcement, freePort, LOOPBACK, stopProcess } from "./server.ts"

export interface PostgresServer {
  /** For `conn_str`. Its user is a superuser without a password. */
  readonly url: string
  stop(): Promise<void>
}

const NOBODY = { uid: 65534, gid: 65534 }

const run = promisify(execFile)

/** An installation under root's home is out of nobody's reach, so it is linked or copied to where it can be run. */
const reachablePrograms = async (programs: string, folder: string): Promise<string> => {
  if (spawnSync(join(programs, "postgres"), ["--version"], { ...NOBODY, cwd: "/" }).status === 0) return programs
  const copy = join(folder, "installation")
  const parts = ["bin", "lib", "share"].map((part) => join(dirname(programs), part))
  mkdirSync(copy)
  await run("cp", ["-RPl", ...parts, copy]).catch(() => run("cp", ["-RPf", ...parts, copy]))
  return join(copy, "bin")
}

/** A throw-away server on loopback. Check `peers.program("postgres")` first. PostgreSQL refuses root, so root runs it as nobody. */
export const startPostgres = async (): Promise<PostgresServer> => {
  const folder = mkdtempSync(join(tmpdir(), "planwright-pg-"))
  const isRoot = process.getuid?.() === 0
  const installed = dirname(realpathSync(peers.program("postgres")!))
  const programs = isRoot ? await reachablePrograms(installed, folder) : installed
  if (isRoot) chownSync(folder, NOBODY.uid, NOBODY.gid)
  const options = { cwd: folder, env: { PATH: process.env["PATH"], TZ: "UTC0", LC_ALL: "C" }, ...(isRoot && NOBODY) }
  await run(
    join(programs, "initdb"),
    ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"],
    options,
  )
  const port = await freePort()
  const args = ["-D", "data", "-h", LOOPBACK, "-p", String(port), "-k", ""]
  const server = spawn(join(programs, "postgres"), args, { ...options, stdio: ["ignore", "ignore", "pipe"] })
  await announcement(server, /ready to accept connections/)
  return {
    url: `postgres://postgres@${LOOPBACK}:${port}/postgres?sslmode=disable`,
    stop: async () => {
      await stopProcess(server, "SIGQUIT")
      rmSync(folder, { recursive: true, force: true })
    },
  }
}
