import fc from "fast-check"
import * as V from "../src/index.ts"

export const { stringType: string, numberType: number, boolType: bool, dynamicType: any } = V
export const { listType: list, setType: set, mapType: map, unknownValue: unknown } = V
export const tuple = (...elements: V.Type[]) => V.tupleType(elements)
export const object = (attributes: Record<string, V.Type>, ...optional: string[]) =>
  V.objectType(Object.entries(attributes), optional)

export const ok = <T>(result: T | V.Mismatch): T => {
  if (result instanceof V.Mismatch) throw new Error(result.message)
  return result
}

export const n = (text: string) => V.Num.parse(text)!

/** A value from JS data, as the literal that looks the same. Values inside it stay as they are. */
export const lit = (data: unknown): V.Value => {
  if (data === null) return V.nullValue(any)
  if (typeof data === "string") return V.stringValue(data)
  if (typeof data === "boolean") return V.boolValue(data)
  if (typeof data === "number") return V.numberValue(Object.is(data, -0) ? data : n(String(data)))
  if (Array.isArray(data)) return V.tupleValue(data.map(lit))
  if ("holds" in (data as object)) return data as V.Value
  return V.objectValue(Object.entries(data as object).map(([key, item]) => [key, lit(item)]))
}

export const as = (type: V.Type, data: unknown) => ok(V.convert(lit(data), type))
export const secret = (data: unknown) => V.mark(lit(data), V.SENSITIVE)

const content = (v: V.Value): string => {
  if (v.kind === "unknown") return "?"
  if (V.isSequence(v)) return `[${v.value.map(show).join(",")}]`
  if (V.isMapping(v)) return `{${Array.from(v.value, ([key, item]) => `${key}=${show(item)}`).join(",")}}`
  return v.kind === "number" ? V.Num.format(v.value) : JSON.stringify(v.value)
}

/** `?` is an unknown, and `!` comes before a marked value. */
export const show = (v: V.Value): string => (v.marks === 0 ? "" : "!") + content(v)

export const outcome = (result: V.Value | V.Mismatch) =>
  result instanceof V.Mismatch
    ? `${V.formatPath(result.path)}: ${result.message}`
    : `${V.formatType(result.type)} ${show(result)}`

export const seeded = { seed: 20_260_101, numRuns: 300 }

const names = fc.constantFrom("a", "b", "__proto__", "é", "😀", "～", "", "k".repeat(40))

export const types: fc.Arbitrary<V.Type> = fc.letrec<{ type: V.Type }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(string, number, bool),
    tie("type").map(list),
    tie("type").map(set),
    tie("type").map(map),
    fc.array(tie("type"), { maxLength: 3 }).map(V.tupleType),
    fc.array(fc.tuple(names, tie("type")), { maxLength: 3 }).map((entries) => V.objectType(entries)),
  ),
})).type

export const decimals = fc
  .tuple(fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }), fc.integer({ min: -40, max: 40 }))
  .map(([digits, power]) => n(`${digits}e${power}`))

const present = (type: V.Type, unknowns: boolean): fc.Arbitrary<V.Value> => {
  const part = (inner: V.Type) => valuesOf(inner, unknowns)
  switch (type.kind) {
    case "string":
      return fc.string({ unit: fc.oneof(names, fc.string({ unit: "binary", maxLength: 2 })) }).map(V.stringValue)
    case "number":
      return fc.oneof(fc.integer(), fc.maxSafeInteger(), decimals).map(V.numberValue)
    case "list":
      return fc.array(part(type.element), { maxLength: 4 }).map((items) => V.listValue(type.element, items))
    case "set":
      return fc.array(part(type.element), { maxLength: 4 }).map((items) => V.setValue(type.element, items))
    case "map":
      return fc.array(fc.tuple(names, part(type.element)), { maxLength: 4 }).map((all) => V.mapValue(type.element, all))
    case "tuple":
      return fc.tuple(...type.elements.map(part)).map(V.tupleValue)
    case "object":
      return fc
        .tuple(...Array.from(type.attributes, ([name, inner]) => fc.tuple(fc.constant(name), part(inner))))
        .map(V.objectValue)
    default:
      return fc.boolean().map(V.boolValue)
  }
}

export const valuesOf = (type: V.Type, unknowns: boolean): fc.Arbitrary<V.Value> =>
  fc.oneof(
    { weight: 5, arbitrary: present(type, unknowns) },
    { weight: 1, arbitrary: fc.constantFrom(V.nullValue(type), ...(unknowns ? [unknown(type)] : [])) },
  )

export const knownValues = types.chain((type) => valuesOf(type, false))
export const allValues = types.chain((type) => valuesOf(type, true))
