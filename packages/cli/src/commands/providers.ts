import { resolve } from "node:path"
import { loadRoot, loadTree, neededProviders } from "@planwright/engine/internal"
import type { Run, Step } from "@planwright/engine/internal"
import { providerRequirements } from "@planwright/eval"
import type { Config } from "@planwright/eval"
import { LOCK_FILE, lockProviders, mirrorProviders } from "@planwright/install"
import { schemaToJson } from "@planwright/model"
import { oneLine } from "@planwright/render"
import type { State } from "@planwright/state"
import * as Effect from "effect/Effect"
import type { Scope } from "effect/Scope"
import { defineCommand } from "../command.ts"
import type { Context } from "../command.ts"
import { repeated, text, toggle } from "../flags/flag.ts"
import { variableFlags } from "../flags/shared.ts"
import { Refusal } from "../refusal.ts"
import { loadSchemas } from "../schemas.ts"
import { installationProgress } from "../view/installation.ts"
import { currentState, withEngine } from "../withEngine.ts"

const treeAndState = (run: Run): Step<{ readonly tree: Config; readonly state: State }, Scope> =>
  Effect.gen(function* () {
    const root = yield* loadRoot(run)
    const { state } = yield* currentState(run, {}, root)
    return { state, tree: yield* loadTree(run, root, state) }
  })

function* branches(config: Config, indent: string): Generator<string> {
  const own = providerRequirements({ ...config, parent: undefined, children: new Map() })
  const entries = [
    ...Array.from(own, ([source, { constraints }]) => ({
      label: `provider[${source}] ${constraints.join(", ")}`,
      child: undefined,
    })),
    ...Array.from(config.children, ([name, child]) => ({ label: `module.${name}`, child })),
  ]
  for (const [i, { label, child }] of entries.entries()) {
    const last = i === entries.length - 1
    yield `${indent}${last ? "└──" : "├──"} ${oneLine(label.trim())}\n`
    if (child) yield* branches(child, indent + (last ? "    " : "│   "))
  }
}

export const tree = defineCommand({
  flags: { "test-directory": text("DIR", undefined), ...variableFlags },
  printsData: () => true,
  run: (context) =>
    withEngine(context, (run) =>
      Effect.map(treeAndState(run), ({ tree, state }) => {
        const stored = [...new Set(state.storedResources().map(({ provider }) => provider.source))].sort()
        context.view.texts(["\nProviders required by configuration:\n.\n", ...branches(tree, ""), "\n"])
        if (stored.length === 0) return
        context.view.texts([
          "Providers required by state:\n\n",
          ...stored.map((source) => `    provider[${oneLine(source)}]\n\n`),
        ])
      }),
    ),
})

export const schema = defineCommand({
  flags: { json: toggle("Print JSON. It is required."), ...variableFlags },
  printsData: () => true,
  run: (context) => {
    if (!context.flags.json) throw new Refusal("The -json option is required", "Schemas are printed only as JSON.")
    return withEngine(context, (run) =>
      Effect.gen(function* () {
        const { tree, state } = yield* treeAndState(run)
        const needed = neededProviders(tree, state)
        yield* run.report.require(yield* run.providers.check(needed))
        const schemas = yield* loadSchemas(run, [...needed.keys()].sort())
        const described = Array.from(schemas, ([source, each]) => [source, schemaToJson(each)] as const)
        const provider_schemas = described.length > 0 ? Object.fromEntries(described) : undefined
        context.view.text(`${JSON.stringify({ format_version: "1.0", provider_schemas })}\n`)
      }),
    )
  },
})

const platformFlags = {
  platform: repeated("OS_ARCH", "A platform, such as darwin_arm64. The default is this one."),
  ...variableFlags,
}

const fetchOptions = (context: Context<typeof platformFlags>, run: Run): Step<Parameters<typeof lockProviders>[0]> =>
  Effect.gen(function* () {
    const { cliConfig } = run.providers
    const requirements = providerRequirements(yield* loadTree(run, yield* loadRoot(run)))
    const onProgress = installationProgress(context.view)
    return {
      rootDir: context.dir,
      cliConfig,
      requirements,
      lock: run.providers.lock,
      platforms: context.flags.platform,
      onProgress,
    }
  })

export const lock = defineCommand({
  usage: "[PROVIDER...]",
  operands: [0, Infinity],
  about: "It asks each provider's own registry, unless given a mirror, and installs nothing.",
  flags: {
    "fs-mirror": text("DIR", "Take the packages from this folder."),
    "net-mirror": text("URL", "Take the packages from this network mirror."),
    ...platformFlags,
  },
  run: (context) => {
    const { flags, operands, view, dir } = context
    if (flags["fs-mirror"] && flags["net-mirror"])
      throw new Refusal("Incompatible options", "Choose -fs-mirror or -net-mirror, not both.")
    const mirrors = { fsMirror: flags["fs-mirror"] && resolve(dir, flags["fs-mirror"]), netMirror: flags["net-mirror"] }
    return withEngine(context, (run) =>
      Effect.gen(function* () {
        const options = { ...(yield* fetchOptions(context, run)), ...mirrors, only: operands }
        const { change } = yield* run.report.require(yield* lockProviders(options))
        view.text(
          `\n${view.palette.green("Success!")} ${LOCK_FILE} ${change === "none" ? "needed no change" : `was ${change}`}.\n`,
        )
      }),
    )
  },
})

export const mirror = defineCommand({
  usage: "DIR",
  operands: [1, 1],
  about: "The folder then serves as a filesystem mirror or, behind a web server, as a network mirror.",
  flags: platformFlags,
  run: (context) =>
    withEngine(context, (run) =>
      Effect.gen(function* () {
        const targetDir = resolve(context.dir, context.operands[0]!)
        yield* run.report.check(yield* mirrorProviders({ ...(yield* fetchOptions(context, run)), targetDir }))
      }),
    ),
})
