import type { Value } from "@planwright/values"

/** The attribute by which progress messages name an object. */
export const displayId = (object: Value): { readonly key: string; readonly value: string } | undefined => {
  if (object.kind !== "object" || object.marks !== 0) return undefined
  for (const key of ["id", "name"]) {
    const candidate = object.value.get(key)
    if (candidate?.kind === "string" && candidate.marks === 0) return { key, value: candidate.value }
  }
  return undefined
}
