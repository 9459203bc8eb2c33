import { allConfigs, finalValue, secrecyOf } from "@planwright/config"
import type { Config, InputValue, Module } from "@planwright/config"
import { type InstanceAddress, Secrets } from "@planwright/model"
import type { Plan } from "@planwright/plan"
import { learnOutput, learnState, recallPlan, recordInPlan, recordInState } from "@planwright/render"
import { addSecrecy, secrecyIn } from "@planwright/state"
import type { State, StateReader } from "@planwright/state"
import { deepMarks, mark, SENSITIVE } from "@planwright/values"
import type { Value } from "@planwright/values"
import * as Effect from "effect/Effect"

/** Gathers the secrets that a project meets, so that its messages, events and plans can hide their copies. */
export class SecretKeeper {
  /** All since the project opened, old values included. Messages are searched for these. */
  readonly known: Secrets = new Secrets()
  /** Those of the latest plan and its apply. Only these are recorded, so that a value can stop being secret. */
  #current = new Secrets()
  /** Set it while plans and applies overlap. Each then records the secrets of all, so that none drops another's. */
  overlapping: boolean = false

  readonly shownAddress = (address: InstanceAddress): string => this.known.hideKeys(address.text)

  learn(value: Value): void {
    if (deepMarks(value) === 0) return
    this.known.learn(value)
    this.#current.learn(value)
  }

  /** Takes what a function has made of `given` for a secret, if that is an unmarked copy of one. */
  learnRecoded(given: Value | undefined, result: Value): void {
    if (given?.kind !== "string" || result.marks !== 0) return
    if (this.#current.areIn(given.value)) this.learn(mark(result, SENSITIVE))
  }

  disclose(value: Value): void {
    this.known.disclose(value)
    this.#current.disclose(value)
  }

  /** The values and the defaults, which a message may quote before anything is evaluated. */
  learnVariables({ variables }: Module, inputs?: ReadonlyMap<string, InputValue>): void {
    for (const variable of variables.values()) {
      const [marks, input] = [secrecyOf(variable), inputs?.get(variable.name)]
      if (input) this.learn(marks === 0 ? input.value : finalValue(variable, input).value)
      else if (variable.default) this.learn(mark(variable.default, marks))
    }
  }

  learnState(state: State): void {
    learnState(this.known, state)
  }

  /** Learns from each object as it is fetched. `state` grows by those objects. */
  watch(source: StateReader): { readonly reader: StateReader; readonly state: State } {
    const state = source.summary.clone()
    this.learnState(state)
    const load: StateReader["load"] = (filter) =>
      Effect.map(source.load(filter), (entries) => {
        for (const { address, deposed, object } of entries) state.set(address, deposed, object)
        learnState(this.known, state, entries)
        return entries
      })
    return {
      reader: { summary: source.summary, providers: source.providers, blocks: () => source.blocks(), load },
      state,
    }
  }

  /** Call it before each plan is made, and before a saved one is linked. */
  begin(tree: Config, inputs: ReadonlyMap<string, InputValue>): void {
    if (!this.overlapping) this.#current = new Secrets()
    this.learnVariables(tree.module, inputs)
    for (const module of new Set(allConfigs(tree).map((config) => config.module))) {
      if (module !== tree.module) this.learnVariables(module)
    }
  }

  /** `state` is the one that the plan was made from. */
  recordPlan(plan: Plan, state: State): void {
    for (const { after } of plan.outputs) learnOutput(this.known, after)
    recordInPlan(plan, this.#current, state)
  }

  /** Call it before a plan is applied. It may come from another process, or other plans may have followed it. */
  resume(plan: Plan): void {
    if (!this.overlapping) this.#current = new Secrets()
    recallPlan(this.known, plan)
    recallPlan(this.#current, plan)
  }

  /** Call it before the state that an apply leaves is saved. */
  recordState(state: State): void {
    for (const output of state.outputs.values()) learnOutput(this.known, output)
    recordInState(state, this.#current)
  }

  /** The same after a run that has evaluated only a part, and so cannot tell that something is no longer secret. */
  addToRecord(state: State): void {
    const recorded = state.clone()
    this.recordState(recorded)
    addSecrecy(state, { ...secrecyIn(recorded), remoteStates: undefined })
  }
}
