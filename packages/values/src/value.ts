import type { Num } from "./number.ts"
import type { CollectionType, ObjectType, TupleType, Type } from "./type.ts"

/** A bit set of `SENSITIVE` and `EPHEMERAL`. */
export type Marks = number
export const SENSITIVE = 1
export const EPHEMERAL = 2
/** Only in `holds`. */
export const UNKNOWN = 4

interface Shape<Kind extends string, OwnType extends Type, Payload> {
  readonly kind: Kind
  readonly type: OwnType
  readonly value: Payload
  /** The marks on this value itself. */
  readonly marks: Marks
  /** The marks at any depth, and `UNKNOWN` if any part is unknown. Worked out once, on construction. */
  readonly holds: number
}

/** What is certain about an unknown value. */
export interface Refinements {
  readonly notNull?: true
  readonly prefix?: string
  readonly min?: { readonly value: Num; readonly inclusive: boolean }
  readonly max?: { readonly value: Num; readonly inclusive: boolean }
  readonly minLength?: number
  readonly maxLength?: number
}

export type NullValue = Shape<"null", Type, null>
export type UnknownValue = Shape<"unknown", Type, Refinements | undefined>
/** Always in Unicode normal form C. */
export type StringValue = Shape<"string", Type, string>
export type NumberValue = Shape<"number", Type, Num>
export type BoolValue = Shape<"bool", Type, boolean>
/** A set's elements are distinct, in iteration order, and unmarked: their marks are on the set. */
export type SequenceValue =
  | Shape<"list", CollectionType, ReadonlyArray<Value>>
  | Shape<"set", CollectionType, ReadonlyArray<Value>>
  | Shape<"tuple", TupleType, ReadonlyArray<Value>>
/** Entries are in code point order of their keys. */
export type MappingValue =
  Shape<"map", CollectionType, ReadonlyMap<string, Value>> | Shape<"object", ObjectType, ReadonlyMap<string, Value>>

/** Never changes once built. Every value has the same five fields, so that access to them stays fast. */
export type Value = NullValue | UnknownValue | StringValue | NumberValue | BoolValue | SequenceValue | MappingValue
