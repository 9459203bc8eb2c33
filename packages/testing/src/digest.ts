import { createHash } from "node:crypto"

/** Random-looking hexadecimal digits that depend on nothing but the parts. */
export const digest = (...parts: ReadonlyArray<string | number>): string =>
  createHash("sha256").update(parts.join("\0")).digest("hex")
