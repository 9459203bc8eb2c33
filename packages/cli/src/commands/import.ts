import { loadRoot, loadTree, prepare } from "@planwright/engine/internal"
import { importObject } from "@planwright/planning"
import * as Effect from "effect/Effect"
import { defineCommand } from "../command.ts"
import { unsupported } from "../flags/flag.ts"
import { inputFlags, parallelismFlags, variableFlags, writingFlags } from "../flags/shared.ts"
import { currentState, withEngine } from "../withEngine.ts"
import { readInstance } from "./state/addresses.ts"

export const importCommand = defineCommand({
  usage: "ADDRESS ID",
  operands: [2, 2],
  about: 'The resource must be in the configuration. An "import" block does the same, and shows in a plan first.',
  flags: {
    config: unsupported("Use -chdir, with -state if the state is elsewhere."),
    ...inputFlags,
    // One object is read, whatever it says.
    parallelism: { ...parallelismFlags.parallelism, help: undefined },
    ...variableFlags,
    ...writingFlags,
  },
  run: (context) =>
    withEngine(context, (run) =>
      Effect.gen(function* () {
        const { operands, view } = context
        const address = yield* readInstance(run, operands[0]!)
        const root = yield* loadRoot(run, { allVariables: true, warm: true })
        const session = yield* currentState(run, { operation: "import", write: true }, root)
        const { config } = yield* prepare(run, root, yield* loadTree(run, root, session.state), session.state)
        const state = yield* run.report.require(yield* importObject(session.state, config, address, operands[1]!))
        yield* session.save(state, { succeeded: false })
        view.text(
          `\n${view.palette.green("Import successful!")}\n\nThe object is in the state now. Plan to see whether it matches its block.\n`,
        )
      }),
    ),
})
