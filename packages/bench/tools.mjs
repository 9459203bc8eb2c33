// Node 20 cannot import TypeScript, so what the benchmark scripts take from it is bundled first.
import { fileURLToPath } from "node:url"
import { build } from "esbuild"

const bundle = new URL("../../node_modules/.cache/benchTools.mjs", import.meta.url)
const entryPoints = [fileURLToPath(new URL("test/tools.ts", import.meta.url))]
await build({ entryPoints, outfile: fileURLToPath(bundle), bundle: true, platform: "node", format: "esm" })

export const { chromiumOptions, inFreshCopy, installedEngines, measure, startPostgres, writeFiles } = await import(
  bundle.href
)
