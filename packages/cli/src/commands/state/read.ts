import { oneLine, storedObjectText } from "@planwright/render"
import { formatState } from "@planwright/state"
import type { StoredObject } from "@planwright/state"
import * as Effect from "effect/Effect"
import { defineCommand } from "../../command.ts"
import { text } from "../../flags/flag.ts"
import { sensitiveFlags, stateFlags, variableFlags } from "../../flags/shared.ts"
import { loadSchemas } from "../../schemas.ts"
import { currentState, withEngine } from "../../withEngine.ts"
import { instanceNames, notInState, readInstance, requireState, selectedObjects } from "./addresses.ts"

const storedId = ({ attributes }: StoredObject): unknown =>
  typeof attributes === "string" ? (JSON.parse(attributes) as { id?: unknown } | null)?.id : attributes.get("id")

export const list = defineCommand({
  usage: "[ADDRESS...]",
  operands: [0, Infinity],
  about: "Addresses of modules, resources or instances narrow the list.",
  flags: { id: text("ID", "List only objects with this id."), ...stateFlags, ...variableFlags },
  printsData: () => true,
  run: (context) =>
    withEngine(context, (run) =>
      Effect.gen(function* () {
        const { flags, operands, view } = context
        const { state } = yield* currentState(run)
        yield* requireState(run, state)
        const entries = operands.length > 0 ? yield* selectedObjects(run, state, operands) : state.objects()
        const shown = entries.filter(({ object }) => flags.id === undefined || storedId(object) === flags.id)
        view.texts(instanceNames(shown).map((name) => `${oneLine(name)}\n`))
      }),
    ),
})

export const show = defineCommand({
  usage: "ADDRESS",
  operands: [1, 1],
  about: 'For programs, use "show -json".',
  flags: { ...stateFlags, ...variableFlags, ...sensitiveFlags },
  printsData: () => true,
  run: (context) =>
    withEngine(context, (run) =>
      Effect.gen(function* () {
        const { flags, operands, view } = context
        const address = yield* readInstance(run, operands[0]!)
        const { state } = yield* currentState(run)
        const object = state.object(address)
        if (!object) return yield* notInState(run, address.text)
        const schemas = yield* loadSchemas(run, [object.provider.source])
        view.text(
          storedObjectText({ address, object }, schemas, { color: view.color, reveal: flags["show-sensitive"] }),
        )
      }),
    ),
})

export const pull = defineCommand({
  about: "It holds sensitive values, and whatever was recovered after an interrupted run.",
  flags: variableFlags,
  printsData: () => true,
  run: (context) =>
    withEngine(context, (run) =>
      Effect.map(currentState(run), ({ state }) => {
        if (state.lineage !== "" || !state.isEmpty) context.view.text(formatState(state))
      }),
    ),
})
