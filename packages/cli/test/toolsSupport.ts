import { execFile } from "node:child_process"
import { join } from "node:path"
import { peers, scratchFolder } from "@planwright/tooling"
import { expect } from "vitest"

/** An environment in which engines install only from the local mirror, and nothing calls home. */
export const offlineEnv = () => {
  const mirror = peers.mirror ? `filesystem_mirror {\n path = ${JSON.stringify(peers.mirror)}\n}` : ""
  const home = scratchFolder({ "cli.tfrc": `provider_installation {\n${mirror}\n}\n` })
  return {
    PATH: process.env.PATH,
    HOME: home,
    TF_CLI_CONFIG_FILE: join(home, "cli.tfrc"),
    CHECKPOINT_DISABLE: "1",
    NO_COLOR: "1",
  }
}

/** Runs a program, which must end with that status, and returns its standard output. */
export const tool = (program, args, { cwd, env, status = 0 }) =>
  new Promise<string>((resolve, reject) => {
    const child = execFile(peers.program(program)!, args, { cwd, env }, (failure, stdout, stderr) => {
      try {
        expect(failure?.code ?? 0, `${program} ${args.join(" ")}\n${stdout}${stderr}`).toBe(status)
        resolve(stdout)
      } catch (mismatch) {
        reject(mismatch)
      }
    })
    child.stdin!.end()
  })
