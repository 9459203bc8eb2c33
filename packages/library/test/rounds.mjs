// Opens, plans and closes a project many times, and prints what the process holds after the warm-up and at the end.
import { execFileSync } from "node:child_process"
import { readdirSync } from "node:fs"
import { tmpdir } from "node:os"
import { getHeapSnapshot } from "node:v8"

const { library, options, warmUp, rounds } = JSON.parse(process.argv[2])
const { openProject } = await import(library)

const watcher = { name: "watcher", plan: (next) => ({ reviewChanges: async (changes) => next.reviewChanges(changes) }) }
const { signal } = new AbortController()

const repeat = async (times) => {
  for (let round = 0; round < times; round++) {
    const project = await openProject({ ...options, glue: [watcher] })
    project.events.subscribe(() => {})
    const { summary } = await project.plan({ signal })
    await project.close()
    if (summary.add === 0) throw new Error("The plan is empty")
  }
}

/** Counts objects, closures and strings. Compiled code goes on growing as V8 optimises. */
const liveObjects = async () => {
  const { snapshot, nodes } = JSON.parse(Buffer.concat(await getHeapSnapshot().toArray()).toString())
  const [kinds] = snapshot.meta.node_types
  let count = 0
  for (let at = 0; at < nodes.length; at += snapshot.meta.node_fields.length) {
    if (["object", "closure", "string", "symbol"].includes(kinds[nodes[at]])) count++
  }
  return count
}

const held = async () => {
  // A handle that has been closed is released on a later turn of the event loop.
  await new Promise((resolve) => setTimeout(resolve, 100))
  const parents = execFileSync("ps", ["-A", "-o", "ppid="], { encoding: "utf8" }).split("\n")
  return {
    children: parents.filter((parent) => Number(parent) === process.pid).length - 1,
    handles: process.getActiveResourcesInfo().length,
    descriptors: readdirSync("/dev/fd").length,
    temporary: readdirSync(tmpdir()).length,
    listeners: process.eventNames().reduce((sum, name) => sum + process.listenerCount(name), 0),
    objects: await liveObjects(),
  }
}

await repeat(warmUp)
// The first measurement loads the code that measures.
await held()
const before = await held()
await repeat(rounds)
console.log(JSON.stringify({ before, after: await held() }))
