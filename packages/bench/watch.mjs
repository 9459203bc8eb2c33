// `npm run bench:watch`: a preview after a small edit, against a cold plan. See docs/watching.md.
import { spawnSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { parseArgs } from "node:util"
import { inFreshCopy } from "./tools.mjs"

const USAGE = `Usage: npm run bench:watch -- [OPTIONS] [blocks:5000] [modules:10000]

  --edits N     How many edits to make (500)
  --unapplied   Start from an empty state, so that every object is in the plan
  --dist DIR    Another build`

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    edits: { type: "string", default: "500" },
    unapplied: { type: "boolean" },
    dist: { type: "string", default: fileURLToPath(new URL("../../dist", import.meta.url)) },
    help: { type: "boolean" },
  },
})
if (flags.help || !globalThis.gc) {
  console.log(USAGE)
  process.exit(flags.help ? 0 : 1)
}
const built = (name) => pathToFileURL(resolve(flags.dist, name))
const [{ openProject }, { workload }] = await Promise.all([import(built("index.mjs")), import(built("bench.mjs"))])

/** Each kind of edit has a file, and its text after the nth edit. That gives one instance a value that it has never had. */
const EDITS = {
  blocks: (files, size) => ({
    // Nothing refers to the last 20 blocks.
    "one block": [
      "main.tf",
      (n) =>
        files["main.tf"].replace(new RegExp(`("r${size - 1 - (n % 20)}" \\{\\s+triggers = \\{)`), `$1 edit = ${n},`),
    ],
  }),
  modules: (files) => ({
    "a block of the root module": [
      "main.tf",
      (n) => `${files["main.tf"]}resource "null_resource" "edited" {\n  triggers = { edit = ${n} }\n}\n`,
    ],
    // The block is evaluated in every instance of its module, and comes out differently in one.
    "a block of the repeated module": [
      "shard/main.tf",
      (n) => files["shard/main.tf"].replace("nodes = join(", `nodes = var.name == "s0000-3" ? "${n}" : join(`),
    ],
  }),
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]
const heap = () => (globalThis.gc(), process.memoryUsage().heapUsed / 2 ** 20)

const timed = async (work) => {
  const [start, used] = [performance.now(), process.cpuUsage()]
  await work()
  const { user, system } = process.cpuUsage(used)
  return { wall: performance.now() - start, cpu: (user + system) / 1000 }
}

const measure = async (dir, name, size) => {
  const { source: files } = workload(name, size)
  const command = (...words) => {
    const script = fileURLToPath(built("planwright.js"))
    const { status } = spawnSync(process.execPath, [script, ...words], {
      cwd: dir,
      stdio: ["ignore", "ignore", "inherit"],
    })
    if (status !== 0) throw new Error(`planwright ${words.join(" ")} failed.`)
  }
  command("init")
  if (!flags.unapplied) command("apply", "-auto-approve")
  const cold = await timed(() => command("plan"))

  const project = await openProject({ dir })
  try {
    let calls = []
    project.events.subscribe((event) => event.type === "provider_call" && calls.push(event))
    const preview = () => timed(async () => (await project.preview()).toText())
    const first = await preview()
    console.log(`${name}:${size}${flags.unapplied ? ", unapplied" : ""}
  Cold plan       ${cold.wall.toFixed(0)} ms
  First preview   ${first.wall.toFixed(0)} ms (${first.cpu.toFixed(0)} ms of our processor time), ${calls.length} provider calls`)
    for (const [kind, [file, textAfter]] of Object.entries(EDITS[name](files, size))) {
      const [times, counts, reached, heaps] = [[], [], [], []]
      const edits = Number(flags.edits)
      for (let n = 1; n <= edits; n++) {
        writeFileSync(join(dir, file), textAfter(n))
        calls = []
        times.push(await preview())
        counts.push(calls.length)
        reached.push(new Set(calls.map(({ address }) => address?.text)).size)
        if (n % Math.ceil(edits / 5) === 0) heaps.push(`${heap().toFixed(1)} MB after ${n}`)
      }
      const [wall, cpu] = ["wall", "cpu"].map((clock) => median(times.map((each) => each[clock])))
      console.log(`  ${edits} edits of ${kind}
    Median          ${wall.toFixed(0)} ms (${cpu.toFixed(0)} ms): 1/${(cold.wall / wall).toFixed(1)} of the cold plan
    Provider calls  ${median(counts)}, for at most ${Math.max(...reached)} instances
    Heap            ${heaps.join(", ")}`)
    }
  } finally {
    await project.close()
  }
}

for (const argument of positionals.length > 0 ? positionals : ["blocks:5000", "modules:10000"]) {
  const [name, size] = argument.split(":")
  if (!Object.hasOwn(EDITS, name)) throw new Error(`There is no edit for the workload "${name}".`)
  await inFreshCopy(workload(name, Number(size)), (dir) => measure(dir, name, Number(size)))
}
