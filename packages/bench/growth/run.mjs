// `npm run bench:growth`: how the time of each kind of block and command grows. See docs/performance.md.
import { readdirSync, statSync } from "node:fs"
import { join, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { parseArgs } from "node:util"
import { WORKLOADS } from "./workloads.mjs"
import { inFreshCopy, measure, writeFiles } from "../tools.mjs"

const USAGE = `Usage: npm run bench:growth -- [OPTIONS] [WORKLOAD...]

Workloads: ${Object.keys(WORKLOADS).join(", ")}.

  --size N       The smaller size (4000). The larger is four times that
  --profile DIR  Write a CPU profile of each command at the larger size
  --script FILE  Another build of the command`

const text = (value) => ({ type: "string", default: value })
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    size: text("4000"),
    profile: text(undefined),
    script: text(fileURLToPath(new URL("../../../dist/planwright.js", import.meta.url))),
    help: { type: "boolean" },
  },
})
if (flags.help || positionals.some((name) => !Object.hasOwn(WORKLOADS, name))) {
  console.log(USAGE)
  process.exit(flags.help ? 0 : 1)
}

const FACTOR = 4
const LIMIT = 1.15
/** So small that a run is all start-up. */
const TINY = 2

/** What a command read and wrote: the configuration, the state, a saved plan and its own output. */
const bytesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.endsWith(".backup"))
    .reduce((sum, { name }) => sum + statSync(join(folder, name)).size, 0)

const samplesOf = ({ before, files, commands = ["plan"], fails, input, cliConfig }, size, profile) =>
  inFreshCopy({ source: (before ?? files)(size) }, async (folder) => {
    const run = (command, ...nodeFlags) => {
      const words = [process.execPath, ...nodeFlags, resolve(flags.script), ...command.split(" ")]
      const env = { ...process.env, NO_COLOR: "1", TF_INPUT: "0", ...(cliConfig && { TF_CLI_CONFIG_FILE: cliConfig }) }
      return measure(input ? ["sh", "-c", 'exec "$@" <"$0"', input, ...words] : words, folder, env, fails ? 1 : 0)
    }
    if (!fails && !cliConfig) await run("init")
    if (before) {
      await run("apply -auto-approve")
      await writeFiles(folder, files(size))
      await run("init")
    }
    const samples = []
    for (const [index, command] of commands.entries()) {
      const profiling = [
        "--cpu-prof",
        `--cpu-prof-dir=${resolve(flags.profile ?? ".")}`,
        `--cpu-prof-name=${profile}-${index}.cpuprofile`,
      ]
      const { cpuSeconds, megabytes } = await run(command, ...(profile ? profiling : []))
      samples.push({ command, cpuSeconds, megabytes, bytes: bytesIn(folder) })
    }
    return samples
  })

const row = (...cells) => console.log(`| ${cells.join(" | ")} |`)
row("Workload", "Command", "Size", "Processor seconds", `At ${FACTOR} times the size`, "Peak MB", "Exponent")
row(...Array(7).fill("---"))
for (const name of positionals.length > 0 ? positionals : Object.keys(WORKLOADS)) {
  const workload = WORKLOADS[name]
  const size = Math.ceil(Number(flags.size) * (workload.scale ?? 1))
  const tiny = await samplesOf(workload, TINY)
  const small = await samplesOf(workload, size)
  const large = await samplesOf(workload, size * FACTOR, flags.profile && name)
  for (const [index, { command, cpuSeconds: startUp }] of tiny.entries()) {
    const [from, to] = [small[index], large[index]]
    // The tiny run's own work is taken off with its start-up.
    const work = Math.max((size * FACTOR - TINY) / (size - TINY), to.bytes / from.bytes)
    const exponent = Math.log((to.cpuSeconds - startUp) / (from.cpuSeconds - startUp)) / Math.log(work)
    // Under that, the difference is mostly noise.
    const isHidden = from.cpuSeconds < 1.5 * startUp
    const isFault = !isHidden && exponent > LIMIT
    if (isFault) process.exitCode = 1
    const verdict = isHidden ? "too small to tell" : `${exponent.toFixed(2)}${isFault ? ", a fault" : ""}`
    row(
      name,
      command,
      size,
      from.cpuSeconds.toFixed(2),
      to.cpuSeconds.toFixed(2),
      to.megabytes?.toFixed(0) ?? "",
      verdict,
    )
  }
}
