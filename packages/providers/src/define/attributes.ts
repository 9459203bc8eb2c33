import type { ExactNumber, Plain, Typed, TypeNotation, Unknown } from "@planwright/model"

export interface Described {
  readonly description?: string
  /** True, or what to use instead. */
  readonly deprecated?: boolean | string
}

/** An attribute is optional unless it is `required` or `computed`. */
interface AttributeOptions extends Described {
  readonly required?: boolean
  /** With `computed`: the configuration may set it, and otherwise the provider does. */
  readonly optional?: boolean
  /** The provider sets it. It is unknown in the plan of a create, and kept by an update. */
  readonly computed?: boolean
  /** With `computed`: it is unknown in the plan of every update too. */
  readonly changesOnUpdate?: boolean
  /** Its value when the configuration sets none. */
  readonly default?: Plain
  readonly forcesReplacement?: boolean
  readonly sensitive?: boolean
  /** Handlers see it in `config` alone. It is never stored, and may be ephemeral. */
  readonly writeOnly?: boolean
}

type Nesting = "single" | "list" | "set" | "map"

export type Attribute =
  | (AttributeOptions & { readonly type: TypeNotation })
  | (AttributeOptions & { readonly nested: Nesting; readonly attributes: Attributes })
  | (Described & {
      readonly block: Nesting
      readonly attributes: Attributes
      readonly minItems?: number
      readonly maxItems?: number
      readonly forcesReplacement?: boolean
    })

export interface Attributes {
  readonly [name: string]: Attribute
}

/** Where unknowns can be: nowhere, in computed attributes, or anywhere. A handler's result is looser than all three. */
type View = "state" | "planned" | "config" | "result"

type Hole<V extends View> = V extends "config" | "result" ? Unknown : never
type Element<T, V extends View> = OfType<T, V> | null | Hole<V>

export type OfType<T, V extends View> = TypeNotation extends T
  ? Plain
  : T extends "string"
    ? string
    : T extends "bool"
      ? boolean
      : T extends "number"
        ? number | ExactNumber | (V extends "result" ? bigint : never)
        : T extends "dynamic"
          ? V extends "result"
            ? Plain
            : Typed
          : T extends readonly ["list" | "set", infer Item]
            ? ReadonlyArray<Element<Item, V>>
            : T extends readonly ["map", infer Item]
              ? { readonly [key: string]: Element<Item, V> }
              : T extends readonly ["object" | "tuple", infer Parts]
                ? { readonly [Key in keyof Parts]: Element<Parts[Key], V> }
                : never

type Collection<N, Item, V extends View> = N extends "single"
  ? Item
  : N extends "map"
    ? { readonly [key: string]: Item | Hole<V> }
    : ReadonlyArray<Item | Hole<V>>

type Content<A, V extends View> = A extends { readonly type: infer T }
  ? OfType<T, V>
  : A extends { readonly attributes: infer Inner } & ({ readonly nested: infer N } | { readonly block: infer N })
    ? Collection<N, V extends "result" ? Result<Inner> : Shape<Inner, V>, V>
    : never

type Absence<A, V extends View> = A extends { readonly block: "list" | "set" | "map" }
  ? never
  : V extends "config"
    ? A extends { readonly required: true } | { readonly default: NonNullable<unknown> }
      ? never
      : null
    : A extends { readonly writeOnly: true }
      ? null
      : A extends { readonly required: true } | { readonly default: NonNullable<unknown> }
        ? never
        : A extends { readonly computed: true }
          ? A extends { readonly optional: true }
            ? null
            : never
          : null

type Pending<A, V extends View> = V extends "planned"
  ? A extends { readonly computed: true }
    ? Unknown
    : never
  : Hole<V>

type Shape<A, V extends View> = {
  readonly [Name in keyof A]: Content<A[Name], V> | Absence<A[Name], V> | Pending<A[Name], V>
}

/** An object that exists. */
export type State<A> = Shape<A, "state">
/** An object about to be created or updated: only computed attributes can be unknown. */
export type Planned<A> = Shape<A, "planned">
/** A configuration before apply: any part can be unknown. */
export type Config<A> = Shape<A, "config">
/** A configuration at apply. */
export type KnownConfig<A> = {
  readonly [Name in keyof A]: Content<A[Name], "state"> | Absence<A[Name], "config">
}
/** The attributes that a handler changes. Those that it leaves out stay as they were. */
export type Result<A> = { readonly [Name in keyof A]?: Content<A[Name], "result"> | Unknown | null | undefined }

type ReadOnlyNames<A> = {
  [Name in keyof A]: A[Name] extends { readonly computed: true }
    ? A[Name] extends { readonly optional: true } | { readonly default: unknown }
      ? never
      : Name
    : never
}[keyof A]

/** A result that gives every attribute that only the provider can set. */
export type Completed<A> = Result<A> & { readonly [Name in ReadOnlyNames<A>]: unknown }
