import { compareStrings } from "@planwright/values"
import type { LifecycleSettings } from "./desired.ts"
import { prerequisitesOf } from "./program/node.ts"
import type { ModuleNodes, Node, Program, ResourceNode } from "./program/node.ts"

/** What waits for a whole module also waits for the blocks that only state still has there. */
export class AwaitedOrphans {
  readonly #behind = new Map<Node, ReadonlyArray<string>>()

  constructor({ order }: Program, orphans: ReadonlyArray<string>) {
    for (const node of orphans.length > 0 ? order : []) {
      const prefix = node.kind === "completion" && `${node.call.child.config.path}.`
      const own = prefix ? orphans.filter((block) => block.startsWith(prefix)) : []
      const blocks = new Set([...own, ...this.#behindAll(prerequisitesOf(node))])
      if (blocks.size > 0) this.#behind.set(node, [...blocks])
    }
  }

  #behindAll(nodes: ReadonlyArray<Node>): Array<string> {
    return nodes.flatMap((node) => this.#behind.get(node) ?? [])
  }

  addTo(node: ResourceNode, settings: LifecycleSettings): LifecycleSettings {
    const blocks = this.#behind.get(node)
    return blocks ? { ...settings, dependencies: [...settings.dependencies, ...blocks].sort(compareStrings) } : settings
  }

  /** Those whose deletes put off the read of a data source: all behind its own or its modules' `depends_on`. */
  awaitedBy(node: ResourceNode): ReadonlyArray<string> {
    if (!this.#behind.has(node)) return []
    const named = [...node.dependsOn]
    for (let module: ModuleNodes | undefined = node.module; module?.call; module = module.parent) {
      for (const target of module.call.dependsOn) named.push(target)
    }
    return [...new Set(this.#behindAll(named.filter(({ kind }) => kind !== "resource")))]
  }
}
