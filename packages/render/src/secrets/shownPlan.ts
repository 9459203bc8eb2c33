import { markBySchema, markCopies, markLike, markOwnCopies, Secrets } from "@planwright/model"
import type { BlockSchema } from "@planwright/model"
import { describeOperation, withFields } from "@planwright/plan"
import type { Invocation, Operation, OutputChange, Plan, ResourceChange } from "@planwright/plan"
import { secrecyIn } from "@planwright/state"
import { deepMarks, unmarkDeep } from "@planwright/values"
import type { Value } from "@planwright/values"
import { resourceSchema } from "../schemas.ts"
import { recall } from "./fingerprints.ts"
import { learnOutput } from "./ofOutput.ts"
import { learnMarks } from "./ofState.ts"
import { allChanges, unplannedObjects, visitPlan } from "./record.ts"
import { visitObjects } from "./stored.ts"

type Sides = Pick<ResourceChange, "before" | "after">

const mapSides = <T extends Sides>(sides: T, change: (side: Value, other: Value) => Value): T => {
  const before = change(sides.before, sides.after)
  const after = sides.after === sides.before ? before : change(sides.after, sides.before)
  return before === sides.before && after === sides.after ? sides : { ...sides, before, after }
}

/** For showing the sides of a change apart from each other. */
export const markedOnBothSides = <T extends Sides>(sides: T): T => mapSides(sides, markLike)

const blockOf = (plan: Plan, { provider, address }: ResourceChange | Invocation): BlockSchema | undefined =>
  resourceSchema(plan.schemas, provider.source, address.resource)?.block

/** A value that becomes sensitive was the same secret before it had the mark. */
const withOldSecrets = ({ before, after }: Sides): Value =>
  deepMarks(after) === 0 || before === after ? before : markLike(before, after)

const secretsOf = (plan: Plan): Secrets => {
  const secrets = new Secrets()
  learnMarks(secrets, unplannedObjects(plan))
  for (const change of allChanges(plan)) {
    const block = blockOf(plan, change)
    const marked = block ? mapSides(change, (side) => markBySchema(block, side)) : change
    secrets.learn(withOldSecrets(marked))
    secrets.learn(marked.after)
  }
  for (const output of plan.refreshedState.outputs.values()) learnOutput(secrets, output)
  for (const output of plan.outputs) {
    learnOutput(secrets, withOldSecrets(output))
    learnOutput(secrets, output.after)
  }
  for (const invocation of plan.invocations) secrets.learn(invocation.config)
  recall(secrets, secrecyIn(plan.refreshedState), (visit) => visitPlan(plan, visit))
  recall(secrets, secrecyIn(plan.previousState), (visit) => {
    visitPlan(plan, visit)
    visitObjects(
      plan.previousState.objects().filter(({ address }) => address.resource.mode === "data"),
      visit,
    )
  })
  return secrets
}

/**
 * A plan as people may read it: every copy of a secret carries a sensitive mark. A renderer takes its values from
 * here, hides what is marked on either side of a change, and passes its text through `secrets.hideKeys` for the sake
 * of addresses. All comes from the plan itself, so a saved plan reads as a fresh one does.
 */
export class ShownPlan {
  static readonly #made = new WeakMap<Plan, ShownPlan>()
  readonly secrets: Secrets
  readonly #source: Plan
  readonly #reveals: boolean
  readonly #shown = new Map<ResourceChange, ResourceChange>()
  readonly #originals = new Map<ResourceChange, ResourceChange>()
  #plan: Plan | undefined

  private constructor(source: Plan, reveals: boolean) {
    this.#source = source
    this.#reveals = reveals
    this.secrets = reveals ? new Secrets() : secretsOf(source)
  }

  static of(plan: Plan): ShownPlan {
    if (!ShownPlan.#made.has(plan)) ShownPlan.#made.set(plan, new ShownPlan(plan, false))
    return ShownPlan.#made.get(plan)!
  }

  /** For `-show-sensitive`. */
  static revealed(plan: Plan): ShownPlan {
    return new ShownPlan(plan, true)
  }

  get plan(): Plan {
    const source = this.#source
    return (this.#plan ??= withFields(source, {
      changes: source.changes.map((change) => this.change(change)),
      drift: source.drift.map((change) => this.change(change)),
      deferred: source.deferred.map(({ reason, change }) => ({ reason, change: this.change(change) })),
      outputs: source.outputs.map((output) => this.output(output)),
      invocations: source.invocations.map((invocation) => this.#invocation(invocation)),
    }))
  }

  change(change: ResourceChange): ResourceChange {
    let shown = this.#shown.get(change)
    if (shown) return shown
    shown = this.#reveals ? mapSides(change, unmarkDeep) : this.#withoutImportId(this.#marked(change))
    if (shown === change) return shown
    this.#shown.set(change, shown)
    this.#originals.set(shown, change)
    return shown
  }

  /** The change as it was planned. */
  original(shown: ResourceChange): ResourceChange {
    return this.#originals.get(shown) ?? shown
  }

  output(output: OutputChange): OutputChange {
    return this.#reveals ? mapSides(output, unmarkDeep) : this.#markCopies(output)
  }

  /** Such as `create a.b`. */
  operation(operation: Operation): string {
    return this.secrets.hideKeys(describeOperation(this.#source, operation))
  }

  #markCopies<T extends Sides>(sides: T, block?: BlockSchema): T {
    return mapSides(sides, (side, other) => markCopies(side, this.secrets, other, block))
  }

  #marked(change: ResourceChange): ResourceChange {
    const block = blockOf(this.#source, change)
    if (!block) return this.#markCopies(change)
    const marked = mapSides(change, (side) => markBySchema(block, side))
    const before = markOwnCopies(marked.before, block, this.secrets, withOldSecrets(marked))
    const after = marked.after === marked.before ? before : markOwnCopies(marked.after, block, this.secrets)
    return this.#markCopies(
      before === change.before && after === change.after ? change : { ...change, before, after },
      block,
    )
  }

  #withoutImportId(change: ResourceChange): ResourceChange {
    if (!change.importing) return change
    const { id, identity } = change.importing
    const importing = { id: id && this.secrets.hide(id), identity: identity && markCopies(identity, this.secrets) }
    return { ...change, importing }
  }

  #invocation(invocation: Invocation): Invocation {
    const block = blockOf(this.#source, invocation)
    const config = block ? markBySchema(block, invocation.config) : invocation.config
    return { ...invocation, config: markCopies(config, this.secrets, undefined, block) }
  }
}
