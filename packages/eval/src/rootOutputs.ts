import { dynamicValue } from "@planwright/values"
import type { Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import type { PreparedConfig } from "./environment.ts"
import { isKeyed } from "./program/node.ts"
import type { Node } from "./program/node.ts"
import type { Cell } from "./walk/frame.ts"
import { unknownObject } from "./walk/instance.ts"
import { Walk } from "./walk/walk.ts"
import type { Phase } from "./walk/walk.ts"

/**
 * In a refresh, an instance that does not exist is unknown, so that naming it is no error. A root output should still
 * list only objects, so this evaluates some again without such instances. One that fails that way is not in the answer.
 */
export const existingOutputs = (
  config: PreparedConfig,
  names: ReadonlySet<string>,
  refreshed: ReadonlyMap<string, Value | undefined>,
  timestamp: string | undefined,
): Effect.Effect<ReadonlyMap<string, Value>> => {
  const phase: Phase = {
    name: "plan",
    timestamp,
    lenient: true,
    unknownExpansion: "nothing",
    resourceInputs: ({ expansion }) => (expansion ? [expansion] : []),
    resource: (walk, cell, { instances }) =>
      Effect.succeed(
        instances.map((instance) => {
          const { text } = walk.addressOf(cell, instance)
          if (!refreshed.has(text)) return unknownObject(cell.node)
          return refreshed.get(text) ?? (isKeyed(cell.node.resource.repetition) ? undefined : dynamicValue)
        }),
      ),
  }
  const wanted = (node: Node): boolean => node.kind === "output" && names.has(node.output.name)
  return Effect.map(
    Walk.run(config, phase, (walk) => walk.scheduler.exhaust(() => walk.force(wanted))),
    ([, walk]) => new Map(finishedOutputs(walk).map(([name, { result }]) => [name, result])),
  )
}

/** The cells of the root outputs that have a value. */
export const finishedOutputs = ({
  root,
}: Walk): ReadonlyArray<readonly [string, Cell<Extract<Node, { kind: "output" }>>]> =>
  [...root.module.outputs]
    .map(([name, node]) => [name, root.cell(node)] as const)
    .filter(([, cell]) => cell.status === "done" && !cell.failed)
