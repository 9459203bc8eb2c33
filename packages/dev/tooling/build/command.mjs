// The command: one script with effect and rxjs inside, because Node 20 can cache compiled code only for a script.
import { createHash } from "node:crypto"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { build } from "esbuild"
import { directImports } from "./directImports.mjs"
import { COMMAND_SOURCE, importOf, INSTALLED, root } from "./manifest.mjs"
import { inlinePageScript } from "./pageScript.mjs"
import { withoutRare } from "./rare.mjs"
import { pureIndexes, SETTINGS } from "./shared.mjs"
import { withSharedShapes } from "./sharedShapes.mjs"
import { onVendored } from "./vendor.mjs"

const otherLibraries = {
  name: "other libraries",
  setup: (bundler) => {
    // For Node, rxjs offers only CommonJS, from which nothing unused can be dropped.
    bundler.onResolve({ filter: importOf(["rxjs"]) }, ({ path }) => ({
      path: join(root, "node_modules/rxjs/dist/esm", `${path.slice("rxjs/".length) || "index"}.js`),
      sideEffects: false,
    }))
    onVendored(bundler, (path) => ({ path, namespace: "vendored" }))
    bundler.onResolve({ filter: /./, namespace: "vendored" }, ({ path }) => ({ path, external: true }))
    bundler.onLoad({ filter: /./, namespace: "vendored" }, ({ path }) => ({
      contents: `module.exports = require("${path}").library`,
    }))
  },
}

/** As it loads, effect reads stack traces, for which V8 would first find every line of the bundle. */
const ENTRY = `const limit = Error.stackTraceLimit
Error.stackTraceLimit = 0
require("effect/Exit")
Error.stackTraceLimit = limit
require("./${COMMAND_SOURCE}")`

const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`

export const buildCommand = async (out) => {
  const built = await build({
    ...SETTINGS,
    stdin: { contents: ENTRY, resolveDir: root },
    write: false,
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "bundleUrl" },
    external: INSTALLED,
    plugins: [pureIndexes, directImports, inlinePageScript, otherLibraries],
  })
  // esbuild escapes all but what is in regular expressions and comments.
  const ascii = built.outputFiles[0].text.replace(/[\u0080-\uffff]/g, escape)
  const { code, rare } = withoutRare(withSharedShapes(ascii))
  writeFileSync(join(out, "rare.txt"), rare)
  const opening = '"use strict"; const bundleUrl = require("node:url").pathToFileURL(path).href;'
  writeFileSync(join(out, "bundle.js"), `(function (require, path) { ${opening} ${code}\n})\n`)
  writeFileSync(join(out, "package.json"), '{ "type": "commonjs" }\n')
  const digest = createHash("sha256").update(code).digest("hex").slice(0, 16)
  const launcher = readFileSync(new URL("launcher.cjs", import.meta.url), "utf8").replace("BUNDLE_DIGEST", digest)
  writeFileSync(join(out, "planwright.js"), `#!/usr/bin/env node\n${launcher}`, { mode: 0o755 })
  return built
}
