import { oneLine } from "@planwright/render"
import * as Effect from "effect/Effect"
import { defineCommand } from "../../command.ts"
import { toggle } from "../../flags/flag.ts"
import { instanceNames, requireState, selectedObjects } from "./addresses.ts"
import { editFlags, editState, save } from "./edit.ts"

export const remove = defineCommand({
  usage: "ADDRESS...",
  operands: [1, Infinity],
  about: 'The objects themselves are left as they are. A "removed" block does the same, and shows in a plan first.',
  flags: { "dry-run": toggle("Only list what would be removed."), ...editFlags },
  run: (context) =>
    editState(context, "state-rm", (run, session) =>
      Effect.gen(function* () {
        const { flags, operands, view } = context
        yield* requireState(run, session.state)
        const entries = yield* selectedObjects(run, session.state, operands, flags["dry-run"])
        const names = instanceNames(entries).map(oneLine)
        if (names.length === 0) return view.text("Would have removed nothing.\n")
        if (flags["dry-run"]) return view.texts(names.map((name) => `Would remove ${name}\n`))
        for (const { address, deposed } of entries) session.state.set(address, deposed, undefined)
        yield* save(session)
        view.texts(names.map((name) => `Removed ${name}\n`))
        view.text(`Successfully removed ${names.length} resource instance(s).\n`)
      }),
    ),
})
