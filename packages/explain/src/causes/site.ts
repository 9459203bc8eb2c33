import type { Repetition } from "@planwright/config"
import type { CallNode, ModuleNodes, Node, ResourceNode } from "@planwright/eval"
import { childModule, rootModule } from "@planwright/model"
import type { InstanceKey, ModuleAddress } from "@planwright/model"
import { remembered } from "./cause.ts"

/** One instance of a module, whether or not the configuration still gives it. */
export class Frame {
  readonly module: ModuleNodes
  readonly parent: Frame | undefined
  readonly key: InstanceKey
  readonly address: ModuleAddress
  readonly #children = new Map<CallNode, Map<InstanceKey, Frame>>()

  constructor(module: ModuleNodes, parent?: Frame, key?: InstanceKey) {
    this.module = module
    this.parent = parent
    this.key = key
    this.address = parent ? childModule(parent.address, module.config.call!.name, key) : rootModule
  }

  child(call: CallNode, key: InstanceKey): Frame {
    const frames = remembered(this.#children, call, () => new Map<InstanceKey, Frame>())
    return remembered(frames, key, () => new Frame(call.child, this, key))
  }

  /** The frames from below this one down to a module instance, as far as the configuration has its calls. */
  descend({ steps }: Pick<ModuleAddress, "steps">): Array<Frame> {
    const frames: Array<Frame> = []
    for (const { name, key } of steps) {
      const parent = frames.at(-1) ?? this
      const call = parent.module.calls.get(name)
      if (!call) break
      frames.push(parent.child(call, key))
    }
    return frames
  }
}

/** A `count`, `for_each` or `enabled`, with the node that has its references. */
export interface Repeater extends Repetition {
  readonly node: Node
}

/** Where an expression stands. */
export interface Site {
  readonly frame: Frame
  /** The node that has its references. */
  readonly node: Node
  readonly key?: InstanceKey
  readonly repeater?: Repeater | undefined
}

const repeaters = new WeakMap<Node, Repeater>()

export const repeaterOf = (node: ResourceNode | CallNode): Repeater | undefined => {
  const isResource = node.kind === "resource"
  const repetition = isResource ? node.resource.repetition : node.child.config.call?.repetition
  const holder = isResource ? node.expansion : node
  return repetition && holder && remembered(repeaters, node, () => ({ ...repetition, node: holder }))
}

export const hasKeys = (repeater: Repeater | undefined): boolean =>
  repeater !== undefined && repeater.kind !== "enabled"

/** The site of an argument of the call that leads to a frame. */
export const inputSite = (frame: Frame, node: Node): Site => ({
  frame: frame.parent!,
  node,
  key: frame.key,
  repeater: repeaterOf(frame.module.call!),
})
