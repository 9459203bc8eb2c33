// Makes a command evaluate only the modules that it uses. In one script, esbuild would evaluate all that an index
// re-exports, and all that is imported for a function that is never called.
import { readFileSync } from "node:fs"
import { relative, sep } from "node:path"
import { transform } from "esbuild"
import { fileOf, homeOf, valuesIn } from "./exports.mjs"
import { root } from "./manifest.mjs"

/** What a plain plan or apply imports but does not call. These load when one of their names is first read. */
const DEFERRED = [
  /^explain\/(?!src\/markdown\/limit)/,
  /^state\/src\/objects\/(?!filter)/,
  /^engine\/src\/extensions\/(?!findings|adjust|phases)/,
  /^engine\/src\/preview\/(?!previewer)/,
  /^engine\/src\/operations\/(state\/(?!interrupted)|workspaces|providers)/,
  /^eval\/src\/phases\/(plan\/reuse|inspect\/planInspection)/,
  /^functions\/src\/(yaml|gzip)\//,
  /^hcl\/src\/(format|json)\//,
  /^planning\/src\/importCommand/,
  /^providers\/src\/define\//,
  /^render\/src\/json\/(planJson|stateJson|configuration|expressions|providerConfigs|checks|stream)/,
]

const IMPORT = /^import \{([^}]*)\} from "(\..*\.ts|@planwright\/.*)"$/gm

const groupOf = (file) => DEFERRED.find((group) => group.test(relative(root, file).split(sep).slice(1).join("/")))

/** Each name is imported from the file that declares it. Uses of a deferred one become reads of `__deferred.NAME`. */
const rewrite = async (importer) => {
  const [getters, define] = [[], {}]
  const bind = (file, { name, alias }) => {
    const home = homeOf(file, name)
    const [group, path] = [groupOf(home.file), JSON.stringify(home.file)]
    if (!group || group === groupOf(importer)) return `import { ${home.name} as ${alias} } from ${path};`
    getters.push(`get ${alias}() { return (__loaded.${alias} ??= require(${path}).${home.name}) }`)
    define[alias] = `__deferred.${alias}`
    return ""
  }
  const text = readFileSync(importer, "utf8").replace(IMPORT, (whole, list, specifier) => {
    const imports = valuesIn(list).map((value) => bind(fileOf(specifier, importer), value))
    // The lines keep their numbers, for esbuild's messages.
    return imports.join(" ") + whole.replace(/[^\n]/g, "")
  })
  if (getters.length === 0) return { contents: text, loader: "ts" }
  const { code } = await transform(text, { loader: "ts", define, sourcefile: importer })
  return { contents: `const __loaded = {}, __deferred = { ${getters.join(", ")} };\n${code}`, loader: "js" }
}

export const directImports = {
  name: "direct imports",
  setup: (bundler) =>
    bundler.onLoad({ filter: /[\\/]packages[\\/][^\\/]+[\\/]src[\\/].*\.ts$/ }, ({ path }) => rewrite(path)),
}
