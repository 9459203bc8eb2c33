import { hasKnownLength, isMapping, isSequence, type Refinements, type Value } from "@planwright/values"

export type Bound = NonNullable<Refinements["min"]>

const exactly = (value: Value): Bound | undefined =>
  value.kind === "number" ? { value: value.value, inclusive: true } : undefined

export const lowerBound = (value: Value): Bound | undefined =>
  value.kind === "unknown" ? value.value?.min : exactly(value)

export const upperBound = (value: Value): Bound | undefined =>
  value.kind === "unknown" ? value.value?.max : exactly(value)

export const isNeverNull = (value: Value): boolean =>
  value.kind === "unknown" ? value.value?.notNull === true : value.kind !== "null"

/** The fewest and the most elements that a collection can turn out to have. */
export const lengthBounds = (value: Value): { readonly minLength: number; readonly maxLength: number } => {
  if (isMapping(value)) return { minLength: value.value.size, maxLength: value.value.size }
  if (isSequence(value)) {
    return { minLength: hasKnownLength(value) ? value.value.length : 1, maxLength: value.value.length }
  }
  const refinements = value.kind === "unknown" ? value.value : undefined
  return { minLength: refinements?.minLength ?? 0, maxLength: refinements?.maxLength ?? Infinity }
}
