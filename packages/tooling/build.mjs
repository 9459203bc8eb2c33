// Bundles the command and the library into dist/, or without declarations into the folder given with --out.
import { execFileSync } from "node:child_process"
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join, relative, resolve, sep } from "node:path"
import { fileURLToPath } from "node:url"
import { parseArgs } from "node:util"
import { build } from "esbuild"

const root = fileURLToPath(new URL("../..", import.meta.url))
const { values: flags } = parseArgs({ options: { out: { type: "string" } } })
const out = flags.out === undefined ? join(root, "dist") : resolve(flags.out)
const readJson = (path) => JSON.parse(readFileSync(join(root, path), "utf8"))
const manifest = readJson("package.json")

/** Loading these file by file would take most of a short run. Every other library is loaded only when needed. */
const BUNDLED = ["effect", "rxjs", "pbf"]

/** To publish a subpath, add it to the exports of package.json: its `types` names the source. */
const libraryEntries = Object.values(manifest.exports)
  .filter((target) => target.types)
  .map((target) => ({
    in: target.types.replace(/^\.\/dist\/types\/(.*)\.d\.ts$/, "packages/$1.ts"),
    out: target.default.replace(/^\.\/dist\/(.*)\.js$/, "$1"),
  }))

/** The source behind `@planwright/NAME` or `@planwright/NAME/SUBPATH`, relative to packages/. */
const workspaceSource = (specifier) => {
  const [, name, ...subpath] = specifier.split("/")
  const { exports } = readJson(`packages/${name}/package.json`)
  return join(name, typeof exports === "string" ? exports : exports[[".", ...subpath].join("/")])
}

/** An index only re-exports. Saying so lets each command load just the files that it uses. */
const pureIndexes = {
  name: "pure indexes",
  setup: (bundler) => {
    const sources = new Map()
    bundler.onResolve({ filter: /^@planwright\// }, ({ path }) => {
      if (!sources.has(path)) sources.set(path, join(root, "packages", workspaceSource(path)))
      return { path: sources.get(path), sideEffects: false }
    })
  },
}

const bundle = async () => {
  rmSync(join(out, "chunks"), { recursive: true, force: true })
  await build({
    absWorkingDir: root,
    entryPoints: [{ in: "packages/cli/src/bin.ts", out: "planwright" }, ...libraryEntries],
    outdir: out,
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.20",
    external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
    // For Node, rxjs offers only CommonJS, from which nothing unused can be dropped.
    alias: { rxjs: "./node_modules/rxjs/dist/esm/index.js" },
    plugins: [pureIndexes],
    legalComments: "none",
    logLevel: "warning",
  })
  chmodSync(join(out, "planwright.js"), 0o755)
  if (flags.out !== undefined) writeFileSync(join(out, "package.json"), '{ "type": "module" }\n')
}

/** Emits declarations, and points their imports at each other, since the workspaces are not published. */
const declare = () => {
  const types = join(out, "types")
  const project = join(out, "tsconfig.json")
  const compilerOptions = { noEmit: false, declaration: true, emitDeclarationOnly: true, stripInternal: true }
  const paths = { rootDir: join(root, "packages"), outDir: types }
  const files = libraryEntries.map((entry) => join(root, entry.in))
  const base = join(root, "tsconfig.json")
  writeFileSync(
    project,
    JSON.stringify({ extends: base, compilerOptions: { ...compilerOptions, ...paths }, include: [], files }),
  )
  try {
    execFileSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), "-p", project], { stdio: "inherit" })
  } finally {
    rmSync(project)
  }
  for (const name of readdirSync(types, { recursive: true }).filter((each) => each.endsWith(".d.ts"))) {
    const path = join(types, name)
    const local = (specifier) => {
      if (specifier.startsWith(".")) return specifier
      return `./${relative(dirname(path), join(types, workspaceSource(specifier))).replaceAll(sep, "/")}`
    }
    const text = readFileSync(path, "utf8").replace(
      /(from |import\(|import )"((?:\.|@planwright\/)[^"]+)"/g,
      (_, keyword, specifier) => `${keyword}"${local(specifier).replace(/\.ts$/, ".js")}"`,
    )
    writeFileSync(path, text)
  }
}

if (flags.out === undefined && existsSync(out)) rmSync(out, { recursive: true })
mkdirSync(out, { recursive: true })
await bundle()
if (flags.out === undefined) declare()
