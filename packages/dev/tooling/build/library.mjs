// The library: ES modules that share their code through chunks, and that a user's bundler can take in.
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { build } from "esbuild"
import { COMMAND_SOURCE, importOf, INSTALLED, libraryEntries, root, SHARED } from "./manifest.mjs"
import { inlinePageScript } from "./pageScript.mjs"
import { pureIndexes, SETTINGS } from "./shared.mjs"
import { withSharedShapes } from "./sharedShapes.mjs"
import { onVendored } from "./vendor.mjs"

/** Takes the place of `import.meta.url`, because in a user's CommonJS bundle `import.meta` is empty. */
const MODULE_URL = `import { pathToFileURL } from "node:url"
const meta = import.meta
export const moduleUrl = meta.url ?? pathToFileURL(__filename).href`

/**
 * Installed libraries are required at run time, out of a bundler's sight. Bundled, some would fail the user's build with
 * their native addons, and others would fail at their first `require` in an ES module.
 */
const loaderOf = (name) =>
  name.startsWith("./vendor/")
    ? `import vendored from "${name}"\nexport const load = () => vendored.library`
    : `import { createRequire } from "node:module"\nexport const load = () => createRequire(import.meta.url)("${name}")`

/** Stands in for a library, whatever it exports. `import()` of a module that has `then` gives what that resolves. */
const STAND_INS = {
  loader: loaderOf,
  static: (name) => `module.exports = require("loader:${name}").load()`,
  dynamic: (name) => `import { load } from "loader:${name}"\nexport const then = (resolve) => resolve(load())`,
}

const otherLibraries = {
  name: "other libraries",
  setup: (bundler) => {
    const standIn = (path, kind) => ({ path, namespace: kind === "dynamic-import" ? "dynamic" : "static" })
    bundler.onResolve({ filter: importOf(INSTALLED) }, ({ path, kind }) => standIn(path, kind))
    onVendored(bundler, standIn)
    bundler.onResolve({ filter: /^loader:/ }, ({ path }) => ({
      path: path.replace("loader:", ""),
      namespace: "loader",
    }))
    bundler.onResolve({ filter: /^\.\/vendor\//, namespace: "loader" }, ({ path }) => ({ path, external: true }))
    for (const [namespace, source] of Object.entries(STAND_INS)) {
      bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: source(path) }))
    }
  },
}

const moduleUrl = {
  name: "the module's URL",
  setup: (bundler) => {
    bundler.onResolve({ filter: /^module-url$/ }, ({ path }) => ({ path, namespace: "url", sideEffects: false }))
    bundler.onLoad({ filter: /./, namespace: "url" }, () => ({ contents: MODULE_URL }))
  },
}

/** `command.mjs` is the command on these same modules, for a run with `-glue`. */
export const buildLibrary = async (out) => {
  const built = await build({
    ...SETTINGS,
    entryPoints: [...libraryEntries, { in: COMMAND_SOURCE, out: "command" }],
    outdir: out,
    outExtension: { ".js": ".mjs" },
    format: "esm",
    splitting: true,
    external: SHARED,
    inject: ["module-url"],
    define: { "import.meta.url": "moduleUrl" },
    plugins: [pureIndexes, inlinePageScript, otherLibraries, moduleUrl],
  })
  for (const file of Object.keys(built.metafile.outputs).map((path) => join(root, path)))
    writeFileSync(file, withSharedShapes(readFileSync(file, "utf8")))
  return built
}
