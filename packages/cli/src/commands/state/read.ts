import { oneLine, stateJson, storedObjectText } from "@planwright/render"
import type { Schemas } from "@planwright/render"
import { formatState, State } from "@planwright/state"
import type { StateEntry, StoredObject } from "@planwright/state"
import { parseJson } from "@planwright/values"
import type { Json } from "@planwright/values"
import * as Effect from "effect/Effect"
import { defineCommand } from "../../command.ts"
import { text, toggle } from "../../flags/flag.ts"
import { sensitiveFlags, stateFlags, variableFlags } from "../../flags/shared.ts"
import { loadSchemas } from "../../schemas.ts"
import { endWithDocument } from "../../view/document.ts"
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

/** The object's entry in `show -json`. */
const objectJson = ({ address, object }: StateEntry, schemas: Schemas): Json => {
  const alone = new State()
  alone.set(address, undefined, object)
  const field = (json: Json, name: string): Json => (json as Map<string, Json>).get(name)!
  const only = (json: Json, name: string): Json => (field(json, name) as Array<Json>)[0]!
  const root = field(field(parseJson([...stateJson(alone, schemas)].join("")) as Json, "values"), "root_module")
  return only(
    address.resource.module.steps.reduce((module) => only(module, "child_modules"), root),
    "resources",
  )
}

export const show = defineCommand({
  usage: "ADDRESS",
  operands: [1, 1],
  flags: {
    json: toggle("Print JSON, which holds sensitive values."),
    ...stateFlags,
    ...variableFlags,
    ...sensitiveFlags,
  },
  printsData: () => true,
  run: (context) => {
    const { flags, operands, view } = context
    let resource: Json = null
    return withEngine(
      context,
      (run) =>
        Effect.gen(function* () {
          const address = yield* readInstance(run, operands[0]!)
          const { state } = yield* currentState(run)
          const object = state.object(address)
          if (!object) return yield* notInState(run, address.text)
          const schemas = yield* loadSchemas(run, [object.provider.source])
          const options = { color: view.color, reveal: flags["show-sensitive"] }
          if (flags.json) resource = objectJson({ address, object }, schemas)
          else view.text(storedObjectText({ address, object }, schemas, options))
        }),
      endWithDocument(context, () => ({ resource })),
    )
  },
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
