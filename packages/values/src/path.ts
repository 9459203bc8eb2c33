import type { Value } from "./value.ts"

/** An attribute's name, or the key of an element: a string, a number, or in a set the element itself. */
export type PathStep = string | Value
export type Path = ReadonlyArray<PathStep>
