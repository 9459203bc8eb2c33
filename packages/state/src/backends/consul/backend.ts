import type { Backend } from "../../store/backend.ts"
import { DEFAULT_WORKSPACE } from "../../store/store.ts"
import { guardedSlot } from "../guardedSlot.ts"
import type { VersionedSlot } from "../guardedSlot.ts"
import { required } from "../settings.ts"
import type { BackendContext } from "../settings.ts"
import { Agent, connectionOf } from "./agent.ts"
import type { Connection, ConsulSettings, Entry } from "./agent.ts"
import { chunkFolder, loadState, manifestIn, prepareValue } from "./chunks.ts"
import { sessionLock } from "./lock.ts"

const consulSlot = (
  settings: ConsulSettings,
  connection: Connection,
  path: string,
  signal: AbortSignal,
): VersionedSlot => {
  const agent = new Agent(connection, signal)
  const scope = Object.entries(connection.scope).flatMap(([name, value]) => (value ? `, ${name} ${value}` : []))
  let last: Entry | undefined
  return {
    name: `the Consul key ${path} at ${connection.base.host}${scope.join("")}`,
    read: async () => {
      for (let before: number | undefined; ; before = last.index) {
        last = await agent.get(path)
        if (!last) return undefined
        if (last.index === before) throw new Error("One of its chunks is missing")
        // A writer removes the old chunks, perhaps just after their list was read.
        const state = await loadState(agent, last.value)
        if (state) return state
      }
    },
    writeIfUnchanged: async (bytes) => {
      const value = await prepareValue(agent, path, bytes, settings.gzip ?? false)
      if (!(await agent.put(path, value, { cas: last?.index ?? 0 }))) return false
      const old = last && manifestIn(last.value)?.["current-hash"]
      if (old && old !== manifestIn(value)?.["current-hash"]) {
        await agent.delete(`${chunkFolder(path)}${old}/`, { recurse: "" })
      }
      return true
    },
    lock: settings.lock === false ? undefined : sessionLock(agent, path.replace(/\/+$/, ""), signal),
  }
}

export const consulBackend = (settings: ConsulSettings, context: BackendContext): Backend => {
  const path = required(settings.path, "path")
  if (path.startsWith("/")) throw new Error('"path" must not start with a slash')
  const connection = connectionOf(settings, context)
  const agent = new Agent(connection)
  const others = `${path}-env:`
  const pathOf = (workspace: string): string => (workspace === DEFAULT_WORKSPACE ? path : others + workspace)
  return {
    // Each node has an agent of its own, so the address says nothing about the cluster.
    location: JSON.stringify(connection.scope),
    open: async (workspace) => guardedSlot((signal) => consulSlot(settings, connection, pathOf(workspace), signal)),
    workspaces: async () => {
      const names = (await agent.keys(others)).map((key) => key.slice(others.length))
      return names.filter((name) => name !== "" && !name.includes("/"))
    },
    deleteWorkspace: async (name) => {
      await agent.delete(pathOf(name))
      await agent.delete(chunkFolder(pathOf(name)), { recurse: "" })
    },
  }
}
