export type Type = PrimitiveType | DynamicType | CollectionType | TupleType | ObjectType

interface Traits {
  /** What the type holds at any depth, and how deep it goes. Worked out once, by its constructor. */
  readonly traits: number
}

export interface PrimitiveType extends Traits {
  readonly kind: "string" | "number" | "bool"
}

/** Stands for a type that is not decided yet; `any` in a type constraint. */
export interface DynamicType extends Traits {
  readonly kind: "dynamic"
}

export interface CollectionType extends Traits {
  readonly kind: "list" | "set" | "map"
  readonly element: Type
}

export interface TupleType extends Traits {
  readonly kind: "tuple"
  readonly elements: ReadonlyArray<Type>
}

export interface ObjectType extends Traits {
  readonly kind: "object"
  /** In code point order of the names. */
  readonly attributes: ReadonlyMap<string, Type>
  /** Attributes that a conversion fills with null when absent. Only constraints have them, never a value's type. */
  readonly optional: ReadonlySet<string> | undefined
}
