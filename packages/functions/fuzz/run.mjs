// Compares random expressions with what `tofu` and `terraform`, both on PATH, make of them. Exits with 1 on a difference.
//   node packages/functions/fuzz/run.mjs [--count 20000] [--seed 1] [--focus REGEX]
import { build } from "esbuild"
import { fileURLToPath } from "node:url"

// Under node_modules, so that the libraries that load lazily are found.
const bundle = new URL("../../../node_modules/.cache/fuzz-expressions.mjs", import.meta.url)

await build({
  entryPoints: [fileURLToPath(new URL("main.ts", import.meta.url))],
  outfile: fileURLToPath(bundle),
  bundle: true,
  platform: "node",
  format: "esm",
})
await import(bundle.href)
