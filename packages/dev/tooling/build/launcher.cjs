// Ships as dist/planwright.js. It runs the command's bundle from V8's compiled form of it, which the first run makes:
// compiling the source would take a third of a short run.
const fs = require("node:fs")
const path = require("node:path")
const { Script } = require("node:vm")

const bundle = path.join(__dirname, "bundle.js")
// V8 checks only the length of the source, so the build puts its digest here.
const cacheName = `bundle-BUNDLE_DIGEST-${process.versions.v8}-${process.arch}.cache`

// The build leaves only ASCII in the bundle.
const compile = (cachedData) => new Script(fs.readFileSync(bundle, "latin1"), { filename: bundle, cachedData })

/** Compiles every function ahead. */
const writeCache = (cache) => {
  const draft = `${cache}.${process.pid}`
  try {
    fs.mkdirSync(path.dirname(cache), { recursive: true })
    const file = fs.openSync(draft, "w")
    const { setFlagsFromString } = require("node:v8")
    setFlagsFromString("--no-lazy")
    const script = compile()
    setFlagsFromString("--lazy")
    fs.writeFileSync(file, script.createCachedData())
    // V8 does not check a cache for damage.
    fs.fsyncSync(file)
    fs.closeSync(file)
    fs.renameSync(draft, cache)
    return true
  } catch {
    fs.rm(draft, () => {})
    return false
  }
}

/** Beside the bundle, or in the user's cache if the package is read-only. With neither, runs are only slower. */
const cachedCode = () => {
  const { XDG_CACHE_HOME, LOCALAPPDATA, HOME } = process.env
  const caches = [XDG_CACHE_HOME, LOCALAPPDATA, HOME && path.join(HOME, ".cache")]
  const usersCache = caches.find((folder) => folder && path.isAbsolute(folder))
  // Compiled code names its file in stack traces, so each installation has its own.
  const folders = [
    __dirname,
    ...(usersCache ? [path.join(usersCache, "planwright/code", __dirname.replace(":", ""))] : []),
  ]
  const places = folders.map((folder) => path.join(folder, cacheName))
  const cache = places.find(fs.existsSync) ?? places.find(writeCache)
  return cache && fs.readFileSync(cache)
}

/** Most runs end before optimised code has repaid its compiling, so only functions that stay hot get any. */
const optimiseLater = () => {
  // Later versions of V8 have a quicker compiler for this, and lack the flag.
  if (!process.versions.v8.startsWith("11.")) return
  // A changed flag voids every code cache, so Node's own larger modules are loaded first.
  for (const name of ["crypto", "child_process", "tls", "zlib", "perf_hooks"]) require(`node:${name}`)
  const { setFlagsFromString } = require("node:v8")
  setFlagsFromString("--interrupt-budget=800000")
  // The heap's first limit is so low that a short run would start a full collection as it ends.
  setFlagsFromString("--no-incremental-marking-task")
  // That task collects the young objects before their space is full, and each collection visits every page of the heap.
  setFlagsFromString("--no-minor-gc-task")
  // undici's parser is WebAssembly, and the process would wait at its exit for that to be optimised.
  setFlagsFromString("--wasm-tiering-budget=2000000000")
}

const mayLoadGlue =
  process.argv.some((word) => /^--?glue(=|$)/.test(word)) ||
  Object.keys(process.env).some((name) => name.startsWith("TF_CLI_ARGS") && process.env[name].includes("glue"))

// Only the single executable has this hook.
if (mayLoadGlue && fs.existsSync(path.join(__dirname, "glueImports.mjs"))) {
  require("node:module").register("./glueImports.mjs", require("node:url").pathToFileURL(__filename))
}

// A glue file imports the library, effect and rxjs. To share them with it, the command runs on those same modules.
// So it does under Bun, which has no V8.
if (mayLoadGlue || process.versions.bun) void import("./command.mjs")
else {
  const command = compile(cachedCode()).runInThisContext()
  optimiseLater()
  command(require, bundle)
}
