import { resolve } from "node:path"
import { allConfigs, type Config, loadModule } from "@planwright/config"
import { checked, type Diagnostic, error, isError } from "@planwright/diagnostics"
import { loadConfig } from "@planwright/eval"
import { type FileReader, memoryFiles } from "@planwright/hcl"
import { decodeSavedPlan, type SavedPlan } from "@planwright/plan"
import * as Effect from "effect/Effect"
import { isPlannedBackend } from "./backend/fingerprint.ts"
import { constantContext } from "./root.ts"
import { unsealPlanFile } from "./encryption/files.ts"
import type { Run } from "./engine.ts"
import type { PlanContents } from "./plan.ts"
import type { Work } from "./report.ts"
import { plannedInputs } from "./variables.ts"

const callKey = ({ path }: Config): string =>
  path
    .split(".")
    .filter((_, i) => i % 2 === 1)
    .join(".")

/** The copy of a configuration that a plan carries. */
export const copyOf = (tree: Config): Pick<SavedPlan, "files" | "modules"> => {
  const configs = allConfigs(tree)
  return {
    files: [...new Set(configs.map(({ module }) => module))].flatMap(({ files }) => files),
    modules: new Map(configs.map((config) => [callKey(config), config.module.dir])),
  }
}

const savedFiles = (rootDir: string, { files, modules }: SavedPlan): FileReader => {
  // A folder in memory exists only while it holds a file, and a module may have none.
  const contents = new Map(Array.from(modules.values(), (dir) => [resolve(rootDir, dir, ".keep"), ""]))
  for (const { name, text } of files) contents.set(resolve(rootDir, name), text)
  return memoryFiles(contents)
}

/** Reads a plan file, with the configuration that it holds. */
export const restorePlan = (run: Run, bytes: Uint8Array): Work<PlanContents> =>
  Effect.gen(function* () {
    const { report, folder } = run
    const [plain, sealer] = yield* unsealPlanFile(run, bytes)
    const saved = yield* report.require(decodeSavedPlan(plain))
    const files = savedFiles(folder.rootDir, saved)
    const parsed = loadModule(files, folder.rootDir, ".")
    const root = { module: parsed.value, inputs: plannedInputs(saved.plan), workspace: saved.workspace }
    const loaded = yield* loadConfig({
      ...constantContext(run, root),
      files,
      root: root.module,
      resolver: ({ key, call }) => {
        const dir = saved.modules.get(key)
        const missing = error("Module not in the plan", `The plan holds no copy of the module "${key}".`, call.range)
        return Effect.succeed(checked(dir, dir === undefined ? [missing] : []))
      },
      knownSources: [...saved.providers.keys()],
    })
    const configWarnings = [...parsed.diagnostics, ...loaded.diagnostics]
    yield* report.check(configWarnings.filter(isError))
    return { saved, root, sealer, tree: loaded.value, configWarnings }
  })

const refusal = (summary: string, cause: string): Diagnostic => error(summary, `${cause} Make a new plan.`)

const stale = (summary: string, cause: string): Diagnostic => ({ ...refusal(summary, cause), code: "stale" })

const quotedList = (names: ReadonlyArray<string>): string =>
  names.length === 0 ? "none" : names.map((name) => JSON.stringify(name)).join(", ")

/** Why a plan cannot be applied here. Only the facts that are given are compared. */
export const mismatches = (saved: SavedPlan, now: Partial<SavedPlan>): ReadonlyArray<Diagnostic> => {
  const { workspace, backend, lineage, serial, extensions, providers } = { ...saved, ...now }
  const found: Array<Diagnostic> = []
  if (saved.plan.errored) {
    found.push(refusal("Cannot apply incomplete plan", "Planning ended with errors, so this plan can only be read."))
  }
  if (workspace !== saved.workspace) {
    const detail = `The plan is for the workspace "${saved.workspace}", but "${workspace}" is selected.`
    found.push(error("Saved plan is for another workspace", detail))
  }
  if (quotedList(extensions) !== quotedList(saved.extensions)) {
    const detail = `The plan was made with these extensions: ${quotedList(saved.extensions)}. Now there are these: ${quotedList(extensions)}.`
    found.push(error("Saved plan needs the same extensions", detail))
  }
  if (!isPlannedBackend(saved.backend, backend)) {
    const detail =
      "The backend's settings, or the environment, name another server or place than when the plan was made. " +
      "Apply with the address, database and other such settings that the plan had, or make a new plan with these."
    found.push(error("Saved plan is for another backend", detail))
  }
  if (lineage !== saved.lineage && saved.lineage !== "") {
    found.push(stale("Saved plan does not match the given state", "The plan was made from an unrelated state."))
  } else if (lineage !== saved.lineage || serial !== saved.serial) {
    found.push(stale("Saved plan is stale", "The state has changed since the plan was made."))
  }
  for (const [source, version] of providers) {
    const planned = saved.providers.get(source)
    if (planned === undefined || version === undefined || planned === version) continue
    const cause = `The plan was made with ${source} ${planned}, but ${version} is installed.`
    found.push(refusal("Saved plan is for another provider version", cause))
  }
  return found
}
