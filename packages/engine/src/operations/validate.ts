import { validateConfig } from "@planwright/eval"
import * as Effect from "effect/Effect"
import { loadRoot, loadTree, prepare } from "../configuration.ts"
import { phase } from "../engine.ts"
import type { Run } from "../engine.ts"
import type { Step } from "../report.ts"

export const validateProject = (run: Run): Step<void> =>
  Effect.gen(function* () {
    const root = yield* loadRoot(run, { warm: true })
    const { config } = yield* prepare(run, root, yield* loadTree(run, root))
    yield* run.report.check(yield* phase(run, "validate", validateConfig(config)))
  })
