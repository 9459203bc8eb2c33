import { type Console, openConsole } from "@planwright/eval"
import { hideInDiagnostics, markCopies, type ModuleAddress, parseSelector, rootModule } from "@planwright/model"
import { type State, storedValue } from "@planwright/state"
import { dynamicValue, Mismatch, type Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import { currentState } from "../backend/select.ts"
import { loadRoot, loadTree, prepare } from "../configuration.ts"
import type { Root } from "../root.ts"
import type { Run } from "../engine.ts"
import type { Work } from "../report.ts"
import { planProject } from "./plan.ts"

const withUnknowns = (root: Root): Root => {
  const inputs = new Map(root.inputs)
  for (const [name, variable] of root.module.variables) {
    if (!variable.default && !inputs.has(name)) inputs.set(name, { value: dynamicValue })
  }
  return { ...root, inputs }
}

/** `planned` holds values by the text of their addresses, which win over those in the state. */
const valuesIn =
  (state: State, planned?: ReadonlyMap<string, Value>): Parameters<typeof openConsole>[1] =>
  (address, schema) => {
    const object = state.object(address)
    const value = planned?.get(address.text) ?? (object && storedValue(object, schema))
    return value instanceof Mismatch ? undefined : value
  }

const overState = (run: Run, scope: ModuleAddress): Work<Console, Scope> =>
  Effect.gen(function* () {
    const root = withUnknowns(yield* loadRoot(run))
    const { state } = yield* currentState(run, {}, root)
    const { config } = yield* prepare(run, root, yield* loadTree(run, root, state), state)
    return yield* openConsole(config, valuesIn(state), scope)
  })

/** The state is locked only while the plan is made. */
const overPlan = (run: Run, scope: ModuleAddress): Work<Console, Scope> =>
  Effect.flatMap(Effect.scoped(planProject(run, {})), ({ saved: { plan }, made }) => {
    const current = plan.changes.filter(({ deposed, after }) => deposed === undefined && after.kind !== "null")
    return openConsole(
      made!.config,
      valuesIn(plan.refreshedState, new Map(current.map(({ address, after }) => [address.text, after]))),
      scope,
    )
  })

const moduleAt = ({ report }: Run, scope: string | undefined): Work<ModuleAddress> =>
  Effect.flatMap(scope === undefined ? Effect.undefined : report.require(parseSelector(scope)), (named) =>
    named?.resource
      ? report.refuse("Invalid scope", `${named.text} is not a module. Name one instance, such as module.app[0].`)
      : Effect.succeed(named?.module ?? rootModule),
  )

/** Evaluates expressions against the state, or with `plan` against the values that a new plan expects. */
export const startConsole = (
  run: Run,
  { plan, scope }: { plan: boolean; scope?: string | undefined },
): Work<Console, Scope> =>
  Effect.map(
    Effect.flatMap(moduleAt(run, scope), (module) => (plan ? overPlan : overState)(run, module)),
    (session) => ({
      ...session,
      evaluate: (expression) =>
        Effect.map(session.evaluate(expression), ({ value, diagnostics }) => ({
          value: markCopies(value, run.secrets.known),
          diagnostics: hideInDiagnostics(diagnostics, run.secrets.known),
        })),
    }),
  )
