import { moduleAddress } from "@planwright/model"
import type { InstanceAddress, InstanceKey, ModuleAddress, ProviderAddress } from "@planwright/model"
import { compareStrings } from "@planwright/values"
import { streamedList, streamedObject } from "./stream.ts"
import type { Streamed, Writable } from "./stream.ts"

export const keyJson = (key: InstanceKey): string | number | undefined => (typeof key === "symbol" ? undefined : key)

/** The fields that name an object, after its `address`. */
export const nameFields = (
  { resource, key }: InstanceAddress,
  provider: ProviderAddress,
): Record<string, string | number | undefined> => ({
  mode: resource.mode,
  type: resource.type,
  name: resource.name,
  index: keyJson(key),
  provider_name: provider.source,
})

interface ModuleNode<T> {
  readonly address: string | undefined
  readonly objects: Array<T>
  readonly children: Array<ModuleNode<T>>
}

/** A `root_module`: the objects, sorted into the tree of their module instances. */
export const moduleTree = <T extends { readonly address: InstanceAddress }>(
  objects: Iterable<T>,
  write: (object: T) => Writable,
): Streamed => {
  const root: ModuleNode<T> = { address: undefined, objects: [], children: [] }
  const nodes = new Map([["", root]])
  const nodeOf = (module: ModuleAddress): ModuleNode<T> => {
    let node = nodes.get(module.text)
    if (!node) {
      node = { address: module.text, objects: [], children: [] }
      nodes.set(module.text, node)
      nodeOf(moduleAddress(module.steps.slice(0, -1))).children.push(node)
    }
    return node
  }
  for (const object of objects) nodeOf(object.address.resource.module).objects.push(object)
  const nodeJson = (node: ModuleNode<T>): Streamed =>
    streamedObject({
      resources: streamedList(node.objects, write),
      address: node.address,
      child_modules: streamedList(
        node.children.sort((a, b) => compareStrings(a.address!, b.address!)),
        nodeJson,
      ),
    })
  return nodeJson(root)
}
