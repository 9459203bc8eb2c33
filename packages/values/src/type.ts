export type Type = PrimitiveType | DynamicType | CollectionType | TupleType | ObjectType

export interface PrimitiveType {
  readonly kind: "string" | "number" | "bool"
}

/** Stands for a type that is not decided yet; `any` in a type constraint. */
export interface DynamicType {
  readonly kind: "dynamic"
}

export interface CollectionType {
  readonly kind: "list" | "set" | "map"
  readonly element: Type
}

export interface TupleType {
  readonly kind: "tuple"
  readonly elements: ReadonlyArray<Type>
}

export interface ObjectType {
  readonly kind: "object"
  /** In code point order of the names. */
  readonly attributes: ReadonlyMap<string, Type>
  /** Attributes that a conversion fills with null when absent. Only constraints have them, never a value's type. */
  readonly optional: ReadonlySet<string> | undefined
}
