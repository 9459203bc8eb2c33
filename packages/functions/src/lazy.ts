import { createRequire } from "node:module"

/** Puts work off until a function needs it, to keep it out of start-up. */
export const once = <T>(compute: () => T): (() => T) => {
  let result: T | undefined
  return () => (result ??= compute())
}

/** A library that is loaded on first use. Functions are synchronous, which rules out `import()`. */
export const library = <T>(name: string): (() => T) => once(() => createRequire(import.meta.url)(name) as T)

export const crypto: () => typeof import("node:crypto") = library("node:crypto")

const REMEMBERED = 256

/** Remembers the latest results: a loop tends to use a few patterns or templates many times. */
export const remembering = <T>(compute: (key: string) => T): ((key: string) => T) => {
  const results = new Map<string, T>()
  return (key) => {
    let result = results.get(key)
    if (result === undefined) {
      result = compute(key)
      if (results.size >= REMEMBERED) results.clear()
      results.set(key, result)
    }
    return result
  }
}
