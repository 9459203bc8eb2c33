// Every start reads the command's whole code cache, so modules that a plain plan or apply never loads are kept out of it.
import { compileFunction } from "node:vm"

/** These and what they import statically are the common modules. */
const COMMON = [
  "packages/cli/src/bin.ts",
  "packages/cli/src/commands/plan.ts",
  "packages/cli/src/commands/apply.ts",
  "packages/providers/src/plugin/launch.ts",
  "packages/providers/src/plugin/channel.ts",
]

/** How esbuild writes a module that is evaluated on demand, and a static import within it. */
const MODULE = /^var (init_\w+) = __esm\(\{\n {2}"(.*)"\(\) \{([^]*?)\n {2}\}\n\}\);$/gm
const IMPORT = /^ {4}(init_\w+)\(\);$/gm

/**
 * Only a direct `eval` can see the bundle's variables, and these names are none of theirs. The file is read at the start,
 * since an upgrade may replace it during a run.
 */
const LOADER = `const __rareBytes = require("node:fs").readFileSync(new URL("rare.txt", bundleUrl));
function __rare(__from, __to) {
  eval(__rareBytes.toString("latin1", __from, __to))();
}
function __once(__load) {
  let __failure;
  return () => {
    const __first = __load;
    __load = void 0;
    try {
      __first?.();
    } catch (thrown) {
      __failure = { thrown };
    }
    if (__failure) throw __failure.thrown;
  };
}
`

/** Gives the bundle without the bodies of its rare modules, and the text that it reads them from. */
export const withoutRare = (code) => {
  const modules = new Map(Array.from(code.matchAll(MODULE), ([, name, file, body]) => [name, { file, body }]))
  const common = new Set([...modules.keys()].filter((name) => COMMON.includes(modules.get(name).file)))
  if (common.size !== COMMON.length) throw new Error("The bundle does not have the form that rare.mjs expects.")
  for (const name of common)
    for (const [, imported] of modules.get(name)?.body.matchAll(IMPORT) ?? []) common.add(imported)

  let rare = ""
  // esbuild's own wrapper has an object of another shape for each module, which V8 is slow to make.
  const rest = code.replace(MODULE, (_, name, file, body) => {
    if (common.has(name) || !file.startsWith("packages/")) return `var ${name} = __once(() => {${body}\n});`
    const text = `(function () {${body}\n})\n//# sourceURL=${file}\n`
    // This fails if the pattern has cut a module short.
    compileFunction(text)
    const from = rare.length
    rare += text
    return `var ${name} = __once(() => __rare(${from}, ${rare.length}));`
  })
  return { code: LOADER + rest, rare }
}
