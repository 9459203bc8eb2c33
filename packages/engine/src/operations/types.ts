import { type Output, unknownVariable, type Variable } from "@planwright/config"
import { isError } from "@planwright/diagnostics"
import { openConsole } from "@planwright/eval"
import type { Type } from "@planwright/values"
import * as Effect from "effect/Effect"
import { loadRoot, loadTree, prepare } from "../configuration.ts"
import type { Run } from "../engine.ts"
import type { Work } from "../report.ts"

export interface ModuleTypes {
  readonly variables: ReadonlyArray<Variable>
  readonly outputs: ReadonlyArray<Output & { readonly type: Type }>
}

/** An output has the type that it declares, or else the one that it has whatever the variables and the state are. */
export const moduleTypes = (run: Run): Work<ModuleTypes> =>
  Effect.gen(function* () {
    const root = yield* loadRoot(run, { warm: true })
    const tree = yield* loadTree(run, root)
    yield* run.report.check()
    const { variables, outputs } = root.module
    const inputs = new Map(Array.from(variables, ([name, variable]) => [name, { value: unknownVariable(variable) }]))
    const { config } = yield* prepare(run, { ...root, inputs }, tree)
    yield* run.report.check(config.diagnostics.filter(isError))
    const console = yield* openConsole(config, () => undefined)
    const typed = yield* Effect.forEach(outputs.values(), (output) =>
      output.constraint
        ? Effect.succeed({ ...output, type: output.constraint.type })
        : Effect.map(console.evaluate(output.value), ({ value }) => ({ ...output, type: value.type })),
    )
    return { variables: [...variables.values()], outputs: typed }
  }).pipe(Effect.scoped)
