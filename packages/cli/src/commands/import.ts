import { relative, resolve, sep } from "node:path"
import { loadRoot, loadTree, prepare } from "@planwright/engine/internal"
import { importObject } from "@planwright/planning"
import * as Effect from "effect/Effect"
import { defineCommand } from "../command.ts"
import { text } from "../flags/flag.ts"
import { inputFlags, parallelismFlags, variableFlags, writingFlags } from "../flags/shared.ts"
import { currentState, withEngine } from "../withEngine.ts"
import { readInstance } from "./state/addresses.ts"

export const importCommand = defineCommand({
  usage: "ADDRESS ID",
  operands: [2, 2],
  about: 'The resource must be in the configuration. An "import" block does the same, and shows in a plan first.',
  flags: {
    config: text("DIR", "Read the configuration from this folder. The state and the variable files stay here."),
    ...inputFlags,
    // One object is read, whatever it says.
    parallelism: { ...parallelismFlags.parallelism, help: undefined },
    ...variableFlags,
    ...writingFlags,
  },
  run: (context) =>
    withEngine(context, (run) =>
      Effect.gen(function* () {
        const { flags, operands, view } = context
        const address = yield* readInstance(run, operands[0]!)
        const dir = relative(context.dir, resolve(context.dir, flags.config ?? ".")).replaceAll(sep, "/") || "."
        const root = yield* loadRoot(run, { allVariables: true, warm: true, dir })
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
