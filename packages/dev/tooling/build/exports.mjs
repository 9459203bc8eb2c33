// Finds the source file that declares an exported name. It relies on the way prettier lays out imports and exports.
import { readFileSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import { root, workspaceSource } from "./manifest.mjs"

const REEXPORT = /^export (?:\{([^}]*)\}|\*) from "(\..*|@planwright\/.*)"$/gm
const DECLARATION = /^export (?:async |abstract )?(?:const|class|function\*?) ([\w$]+)/gm

export const fileOf = (specifier, importer) =>
  specifier.startsWith(".") ? resolve(dirname(importer), specifier) : join(root, "packages", workspaceSource(specifier))

/** Each name in `{ a, b as c, type D }` that has a value, with its alias. */
export const valuesIn = (list) =>
  list
    .split(",")
    .map((item) => item.trim())
    .filter((item) => item !== "" && !item.startsWith("type "))
    .map((item) => ({ name: item.split(" as ")[0], alias: item.split(" as ").at(-1) }))

const exportsByFile = new Map()

/** Where each export of a file is declared, and under which name. */
const exportsOf = (file) => {
  if (exportsByFile.has(file)) return exportsByFile.get(file)
  const text = readFileSync(file, "utf8")
  const homes = new Map(Array.from(text.matchAll(DECLARATION), ([, name]) => [name, { file, name }]))
  for (const [, list, specifier] of text.matchAll(REEXPORT)) {
    const source = fileOf(specifier, file)
    if (list === undefined) for (const [name, home] of exportsOf(source)) homes.set(name, home)
    else for (const { name, alias } of valuesIn(list)) homes.set(alias, homeOf(source, name))
  }
  exportsByFile.set(file, homes)
  return homes
}

export const homeOf = (file, name) => exportsOf(file).get(name) ?? { file, name }
