import { append } from "./append.ts"
import { deletes } from "./entry.ts"
import type { Entry } from "./entry.ts"

/**
 * An object that is deleted last holds on to its dependencies until then, so these must be deleted last too. The
 * configuration has already passed the flag along its own edges; this follows those that only state knows.
 */
export const spreadDeletesLast = (entries: ReadonlyArray<Entry>): void => {
  const waiting = new Map<string, Array<Entry>>()
  const queue: Array<Entry> = []
  for (const entry of entries) {
    if (!deletes(entry.change)) continue
    const { block } = entry.change.address.resource
    if (entry.deletesLast) queue.push(entry)
    else append(waiting, block, entry)
  }
  for (const { storedDependencies, change } of queue) {
    for (const block of waiting.size > 0 ? storedDependencies : []) {
      for (const entry of waiting.get(block) ?? []) {
        entry.deletesLast = true
        if (entry.change.action === "delete-then-create") {
          entry.change = {
            ...entry.change,
            action: "create-then-delete",
            inheritsOrderFrom: change.address.resource.block,
          }
        }
        queue.push(entry)
      }
      waiting.delete(block)
    }
  }
}
