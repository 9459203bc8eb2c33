import { allConfigs } from "@planwright/config"
import type { Config } from "@planwright/config"
import { checked, hasErrors, once, warning } from "@planwright/diagnostics"
import type { Checked, Diagnostic } from "@planwright/diagnostics"
import type { Run } from "@planwright/engine/internal"
import { checkAssertions } from "@planwright/eval"
import { localName } from "@planwright/model"
import type { Plan } from "@planwright/plan"
import type { Value } from "@planwright/values"
import * as Effect from "effect/Effect"
import { bindProviders, providerMismatches } from "./bindings.ts"
import { Dialect } from "./dialect.ts"
import { Failures } from "./expectations.ts"
import type { Override, RunBlock, TestFile, Timing } from "./files/testFile.ts"
import type { KeptState } from "./keptState.ts"
import { realCreates, testPool } from "./mocks/pool.ts"
import { Names } from "./names.ts"
import type { FileContext, Outputs } from "./names.ts"
import { observe, outputsOf } from "./observed.ts"
import type { Origin } from "./origin.ts"
import { protectionOf } from "./protection.ts"
import { worst } from "./results.ts"
import type { Status, Work } from "./results.ts"
import { testedTree } from "./rewrite.ts"
import { cleanupOrder, schedule } from "./schedule.ts"
import type { Turn } from "./schedule.ts"
import { Stage } from "./stage.ts"
import type { Limits, Planned, Setup } from "./stage.ts"
import { treeOf } from "./suite.ts"
import type { Suite } from "./suite.ts"

export interface Verdict {
  readonly status: Status
  readonly diagnostics: ReadonlyArray<Diagnostic>
  readonly work?: Work | undefined
  readonly outputs?: Outputs | undefined
}

/** A run that has been planned. */
interface Attempt {
  readonly block: RunBlock
  readonly names: Names
  readonly setup: Setup
  readonly planned: Planned
}

const errored = (diagnostics: ReadonlyArray<Diagnostic>): Verdict => ({ status: "error", diagnostics })

const absentTargets = (tree: Config, overrides: ReadonlyArray<Override>): ReadonlyArray<Diagnostic> => {
  const modules = new Map(allConfigs(tree).map(({ path, module }) => [path, module]))
  return overrides.flatMap(({ target, targetRange }) => {
    const module = modules.get(target.module.path)
    if (module && (!target.resource || module.resources.has(localName(target.resource)))) return []
    return warning("Invalid override target", `The tested module has no ${target.text}.`, targetRange)
  })
}

/** Carries out the runs of one file, and keeps their states and outputs. */
export class FileRun {
  /** The errors in the file's own variables. A run that meets one is skipped. */
  readonly errors: Array<Diagnostic> = []
  readonly turns: ReadonlyArray<Turn>
  readonly #context: FileContext
  readonly #suite: Suite
  readonly #limits: Limits
  readonly #dialect: Dialect
  readonly #outputs = new Map<string, Outputs>()
  /** By state key. Only those that were applied to. */
  readonly #stages = new Map<string, { readonly stage: Stage; readonly last: RunBlock }>()

  constructor(run: Run, suite: Suite, file: TestFile, limits: Limits) {
    this.#context = { run, file, root: suite.root, tree: suite.tree }
    this.#suite = suite
    this.#limits = limits
    this.#dialect = new Dialect(file, suite.tree)
    this.turns = schedule(file, (block) => ({
      stateKey: this.#stateKey(block),
      variables: treeOf(suite, block).module.variables.keys(),
    }))
  }

  /** In the order in which they are destroyed. */
  get stages(): ReadonlyArray<Stage> {
    const order = cleanupOrder(this.turns, new Set(Array.from(this.#stages.values(), ({ last }) => last)))
    return order.map(({ stateKey }) => this.#stages.get(stateKey)!.stage)
  }

  perform(block: RunBlock): Effect.Effect<Verdict> {
    return Effect.gen({ self: this }, function* () {
      const names = this.#names(block, new Map(this.#outputs))
      let verdict = yield* this.#attempt(block, names, this.#dialect.timing)
      const hasApplied = this.#stages.get(this.#stateKey(block))?.last === block
      if (!hasApplied && this.#dialect.needsKnownValues(verdict.diagnostics))
        verdict = this.#dialect.combined(block, verdict, yield* this.#attempt(block, names, "plan"))
      if (verdict.outputs) this.#outputs.set(block.name, verdict.outputs)
      return verdict
    })
  }

  /** Finds the errors in those of the file's variables that no run used. Call it once every run has its outputs. */
  checkVariables(): void {
    const last = this.#context.file.runs.at(-1)
    if (!last) return
    const names = this.#names(last, this.#outputs)
    names.evaluateAll()
    this.errors.push(...names.fileErrors)
  }

  /** Takes up a state that an earlier process kept, with the setup of the run that last applied to it. */
  restore(block: RunBlock, kept: KeptState, origin: Origin): Checked<Stage> {
    const { value: setup, diagnostics } = this.#setUp(block, this.#names(block, origin.outputs), "plan")
    const stage = new Stage(this.#context.run, protectionOf(this.#context, block))
    stage.state = Object.assign(kept.session.state.clone(), { outputs: new Map(), interrupted: [] })
    stage.last = { run: block.name, setup, origin }
    stage.kept = kept
    return checked(stage, diagnostics)
  }

  #attempt(block: RunBlock, names: Names, during: Timing): Effect.Effect<Verdict> {
    return Effect.gen({ self: this }, function* () {
      const { value: setup, diagnostics: early } = this.#setUp(block, names, during)
      this.errors.push(...names.fileErrors)
      if (names.fileErrors.size > 0) return { status: "skip", diagnostics: [] }
      if (hasErrors(early)) return errored(early)

      const key = this.#stateKey(block)
      const stage = this.#stages.get(key)?.stage ?? new Stage(this.#context.run, protectionOf(this.#context, block))
      const hasFailed = ({ value: plan, diagnostics }: Checked<Plan>): boolean => {
        const unexpected = new Failures(setup.tree, plan.checks, block.expectations).unexpected(diagnostics)
        return hasErrors(unexpected) && !(during === "apply" && this.#dialect.needsKnownValues(unexpected))
      }
      const { value: planned, diagnostics } = yield* stage.plan(setup, block.options, this.#limits, hasFailed)
      const found = [...early, ...diagnostics]
      if (!planned) return errored(found)
      const attempt = { block, names, setup, planned }
      if (block.command === "plan" || hasErrors(found)) return yield* this.#judgePlan(attempt, found)
      this.#stages.set(key, { stage, last: block })
      return yield* this.#apply(attempt, stage, found)
    })
  }

  #stateKey(block: RunBlock): string {
    return block.stateKey ?? this.#suite.helpers.get(block)?.source ?? ""
  }

  #names(block: RunBlock, earlier: ReadonlyMap<string, Outputs>): Names {
    return new Names(this.#context, block, treeOf(this.#suite, block).module, earlier)
  }

  #setUp(block: RunBlock, names: Names, during: Timing): Checked<Setup> {
    const { run, file, root } = this.#context
    const { scope } = names
    const original = treeOf(this.#suite, block)
    const inputs = names.inputs()
    const bindings = bindProviders(file, block, original, scope)
    const overrides = [...block.overrides, ...file.overrides]
    const ephemeralOutputs = new Map<string, Value>()
    const onEphemeralOutput = (name: string, value: Value): void => void ephemeralOutputs.set(name, value)
    const tree = testedTree(original, { bindings: bindings.value, overrides, scope, onEphemeralOutput })
    const doubles = { overrides, scope, during, seed: `${file.name} ${block.id}` }
    const setup: Setup = {
      root: { ...root, module: tree.value.module, inputs: inputs.value },
      tree: tree.value,
      pool: testPool(run.providers.pool, bindings.value, doubles),
      realCreates: (plan) => realCreates(plan, bindings.value, overrides),
      ephemeralOutputs,
    }
    // A file's overrides are usually meant for only some of the modules that it runs.
    const shared = block.module ? [] : [file, ...bindings.value.flatMap((each) => each.block.mock ?? [])]
    const absent = absentTargets(
      original,
      [block, ...shared].flatMap((each) => each.overrides),
    )
    const mistakes = [...block.mistakes, ...providerMismatches(this.#suite, file, block)]
    return checked(setup, [...mistakes, ...inputs.diagnostics, ...bindings.diagnostics, ...tree.diagnostics, ...absent])
  }

  #judgePlan(attempt: Attempt, diagnostics: ReadonlyArray<Diagnostic>): Effect.Effect<Verdict> {
    const { block, setup, planned } = attempt
    const failures = new Failures(setup.tree, planned.plan.checks, block.expectations)
    if (block.command === "apply") {
      const detail = "The failure was expected, but it left nothing to apply. Use command = plan for this run."
      const expected = diagnostics.some((each) => each.severity === "error" && failures.isExpected(each))
      const note = expected ? [warning("Expected failure while planning", detail, block.range)] : []
      return Effect.succeed(errored([...note, ...diagnostics]))
    }
    const unexpected = failures.unexpected(diagnostics)
    const found = hasErrors(unexpected) ? unexpected : [...unexpected, ...failures.missing()]
    if (hasErrors(found)) return Effect.succeed(errored(found))
    return this.#assert(attempt, { plan: planned.plan, tree: setup.tree, state: undefined }, found)
  }

  #apply(attempt: Attempt, stage: Stage, planning: ReadonlyArray<Diagnostic>): Effect.Effect<Verdict> {
    return Effect.gen({ self: this }, function* () {
      const { block, setup } = attempt
      const { plan, config } = attempt.planned
      // Assertions get what the apply got, also from `uuid()` and `timestamp()`.
      const values = new Map<string, Value>()
      const planned = (use: "record" | "replay"): Planned => ({
        plan,
        config: { ...config, environment: { ...config.environment, lasting: { use, values } } },
      })
      const [applied, outputs] = [new Date().toISOString(), new Map(this.#outputs)]
      stage.last = {
        run: block.name,
        setup,
        origin: { file: this.#context.file.name, run: block.id, applied, outputs },
      }
      const applying = yield* stage.apply(planned("record"), this.#limits)
      // Check blocks have their say again after a normal apply.
      const before = new Failures(setup.tree, plan.checks, block.expectations)
      const lasting = plan.mode === "normal" ? planning.filter((each) => !before.isOfCheckBlock(each)) : planning
      const failures = new Failures(setup.tree, stage.state.checks, block.expectations)
      const found = failures.unexpected(once([...lasting, ...applying]))
      if (hasErrors(found)) return errored(found)
      const work = { plan, tree: setup.tree, state: stage.state }
      return yield* this.#assert({ ...attempt, planned: planned("replay") }, work, [...found, ...failures.missing()])
    })
  }

  #assert(
    { block, names, setup, planned }: Attempt,
    work: Work,
    found: ReadonlyArray<Diagnostic>,
  ): Effect.Effect<Verdict> {
    const outputs = new Map([...outputsOf(work), ...setup.ephemeralOutputs])
    return Effect.map(checkAssertions(planned.config, block.asserts, observe(work, outputs, names)), (outcome) => ({
      status: worst([hasErrors(found) ? "fail" : "pass", outcome.status === "unknown" ? "error" : outcome.status]),
      diagnostics: [...found, ...outcome.diagnostics],
      work,
      outputs,
    }))
  }
}
