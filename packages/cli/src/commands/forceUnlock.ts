import { loadRoot, selectBackend } from "@planwright/engine/internal"
import * as Effect from "effect/Effect"
import { defineCommand } from "../command.ts"
import { toggle } from "../flags/flag.ts"
import { variableFlags } from "../flags/shared.ts"
import { withEngine } from "../withEngine.ts"

export const forceUnlock = defineCommand({
  usage: "LOCK_ID",
  operands: [1, 1],
  about:
    "The ID is in the error of a run that found the state locked. Make sure first that its holder is no longer running.",
  flags: { force: toggle("Do not ask first."), ...variableFlags },
  run: (context) =>
    withEngine(context, (run) =>
      Effect.gen(function* () {
        const { flags, operands, prompter, view } = context
        const root = yield* loadRoot(run)
        const { store } = yield* selectBackend(run, root)
        const asking = (): Promise<boolean> =>
          prompter.confirm(
            "Do you really want to force-unlock?",
            "If its holder is still running, two runs could then write the state.",
          )
        if (!flags.force && !(yield* Effect.promise(asking))) {
          return yield* run.report.refuse("force-unlock cancelled", "The lock was left as it is.")
        }
        yield* store.forceUnlock(root.workspace, operands[0]!)
        view.text(`${view.palette.green(`${view.product} state has been successfully unlocked!`)}\n`)
      }),
    ),
})
