import { elementOf, emptyValue, isSingle, keyStep, nullWriteOnly } from "@planwright/model"
import type { BlockSchema, PlanRequest, ResourceSchema } from "@planwright/model"
import { dynamicType, identical, isMapping, isSequence, isWhollyKnown, nullValue } from "@planwright/values"
import { pathsEqual, typesEqual } from "@planwright/values"
import type { Path, Value } from "@planwright/values"
import type { FakeAttributes, FakeBehavior } from "./api.ts"
import { filled, leftToProvider, mapEach, memberNamed, Misuse, plainAttributes } from "./values.ts"
import { readPlain, withAttributes } from "./values.ts"

/** What the last create or update was given, and what it made. */
export interface Written {
  readonly config: Value
  readonly result: Value
}

type Found = ReadonlyArray<readonly [Path, Value]>

/** The values at a dotted name. Nothing inside a set has a path, so those share the set's. */
const valuesAt = (block: BlockSchema, object: Value, [name, ...rest]: ReadonlyArray<string>, path: Path): Found => {
  const held = object.kind === "unknown" ? object : elementOf(object, name!)
  if (!held || held.kind === "null") return []
  const here = [...path, name!]
  if (rest.length === 0 || held.kind === "unknown") return [[here, held]]
  const nested = memberNamed(block, name!, "").nested!
  if (isSingle(nested)) return valuesAt(nested.block, held, rest, here)
  if (!isSequence(held) && !isMapping(held)) return []
  return [...held.value.entries()].flatMap(([key, inner]) => {
    const found = valuesAt(nested.block, inner, rest, [...here, keyStep(key)])
    return held.kind === "set" ? found.map(([, value]) => [here, value] as const) : found
  })
}

const missingFrom = (others: Found, found: Found): ReadonlyArray<Path> => {
  const isSame = (path: Path, value: Value): boolean =>
    others.some(([at, other]) => pathsEqual(at, path) && identical(other, value))
  return found.flatMap(([path, value]) => (isWhollyKnown(value) && isSame(path, value) ? [] : [path]))
}

/** One type of a fake: its schema, with what the test says of it. */
export class FakeType {
  readonly name: string
  readonly schema: ResourceSchema
  readonly behavior: FakeBehavior
  readonly #forcing: ReadonlyArray<ReadonlyArray<string>>

  constructor(name: string, schema: ResourceSchema, behavior: FakeBehavior = {}) {
    this.name = name
    this.schema = schema
    this.behavior = behavior
    this.#forcing = (behavior.forcesReplacement ?? []).map((dotted) => dotted.split("."))
    for (const names of this.#forcing) {
      let block: BlockSchema | undefined = schema.block
      for (const step of names) {
        if (!block) throw new Misuse(`${name}.${names.join(".")} leads into something that is not a nested block.`)
        block = memberNamed(block, step, name).nested?.block
      }
    }
    for (const given of [behavior.computed, behavior.planned]) if (typeof given === "object") this.#checked(given)
  }

  plan({ prior: { value: prior }, proposed, config }: PlanRequest, written: Written | undefined): Value {
    const { block } = this.schema
    if (config.kind === "null") return nullValue(block.type)
    // The engine cannot pair the elements of a set within a set, and proposes them anew each time.
    const isSettled = (name: string): boolean =>
      written !== undefined &&
      identical(elementOf(config, name)!, elementOf(written.config, name)!) &&
      identical(elementOf(prior, name)!, elementOf(written.result, name)!)
    const kept = mapEach(block, proposed, (held, { name }) => (isSettled(name) ? elementOf(prior, name)! : held))
    const value = leftToProvider(block, nullWriteOnly(block, kept), prior)
    const { planned } = this.behavior
    if (!planned) return value
    const given = this.#checked(typeof planned === "function" ? planned(plainAttributes(value)) : planned)
    const unset = Object.entries(given).filter(([name]) => elementOf(config, name)!.kind === "null")
    return withAttributes(block, value, Object.fromEntries(unset), this.name)
  }

  requiresReplace(prior: Value, planned: Value): ReadonlyArray<Path> {
    if (prior.kind === "null" || planned.kind === "null") return []
    return this.#forcing.flatMap((names) => {
      const [before, after] = [prior, planned].map((object) => valuesAt(this.schema.block, object, names, []))
      return [...missingFrom(before!, after!), ...missingFrom(after!, before!)]
    })
  }

  /** Leaves nothing unknown. */
  complete(planned: Value, address: string | undefined, seed: string): Value {
    if (isWhollyKnown(planned)) return planned
    const { computed = {} } = this.behavior
    const given =
      typeof computed === "function"
        ? this.#checked(computed({ address, type: this.name, attributes: plainAttributes(planned) }))
        : computed
    return filled(this.schema.block, planned, readPlain(given, dynamicType, this.name), seed, this.name)
  }

  /** Taken from the attributes of the same names. */
  identity(object: Value): Value | undefined {
    const block = this.schema.identity?.block
    if (!block) return undefined
    return mapEach(block, emptyValue(block), (none, { name, type }) => {
      const held = elementOf(object, name)
      return held && typesEqual(held.type, type) ? held : none
    })
  }

  #checked(given: FakeAttributes): FakeAttributes {
    for (const [name, plain] of Object.entries(given)) {
      const { attribute, nested, type } = memberNamed(this.schema.block, name, this.name)
      if (nested) continue
      if (!attribute!.computed)
        throw new Misuse(`${this.name}.${name} is not computed, so only a configuration sets it.`)
      readPlain(plain, type, `${this.name}.${name}`)
    }
    return given
  }
}
