import { createHash } from "node:crypto"
import { cp, mkdir, mkdtemp, readdir, realpath, rm, symlink, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { basename, dirname, join } from "node:path"
import { measure } from "./measure.ts"
import type { Env, Sample } from "./measure.ts"
import type { BenchStep } from "./report.ts"
import type { Workload } from "./workloads.ts"

const ARGUMENTS: Readonly<Record<BenchStep, ReadonlyArray<string>>> = {
  plan: ["plan", "-out=bench.plan"],
  apply: ["apply", "bench.plan"],
  replan: ["plan"],
  destroy: ["destroy", "-auto-approve"],
}

/** A folder's own state and backend are left behind, so that a benchmark can never destroy what they track. */
const isCopied = (path: string): boolean => !/^\.git$|^\.terraform$|\.tfstate/.test(basename(path))

const LOCAL_BACKEND = { "zzzz_bench_override.tf": 'terraform {\n  backend "local" {}\n}\n' }

/** Copies a folder to its own path under `root`. All around it is linked, so that paths with `../` still work. */
const copyInPlace = async (source: string, root: string): Promise<string> => {
  const original = await realpath(source)
  await cp(original, join(root, original), { recursive: true, dereference: true, filter: isCopied })
  for (let inner = original; inner !== dirname(inner); inner = dirname(inner)) {
    const outer = dirname(inner)
    for (const name of await readdir(outer).catch(() => [])) {
      if (name !== basename(inner)) await symlink(join(outer, name), join(root, outer, name))
    }
  }
  return join(root, original)
}

export const writeFiles = async (folder: string, files: Readonly<Record<string, string>>): Promise<void> => {
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true })
    await writeFile(join(folder, name), text)
  }
}

export const inFreshCopy = async <T>({ source }: Workload, use: (folder: string) => Promise<T>): Promise<T> => {
  const root = await mkdtemp(join(tmpdir(), "planwright-bench-"))
  try {
    const folder = typeof source === "string" ? await copyInPlace(source, root) : root
    await writeFiles(folder, typeof source === "string" ? LOCAL_BACKEND : source)
    return await use(folder)
  } finally {
    await rm(root, { recursive: true, force: true })
  }
}

/** What a step planned or did, in the lines that all engines print alike. */
const outcomeOf = (output: string): string => {
  const headings = output.match(/^ {2}# \S.* (?:will|must) be .*$/gm) ?? []
  const summary = output.match(/^(?:Plan: .*|No changes\.|\w+ complete! Resources: .*)/gm) ?? []
  return `${summary.join(" ")} [${headings.length} headings, ${createHash("sha256").update(headings.sort().join("\n")).digest("hex").slice(0, 8)}]`
}

/** A glue file without extensions, in every copy of a workload. */
export const NO_GLUE = "bench-no-glue.mjs"

export type StepSample = Omit<Sample, "output"> & { readonly outcome: string }

export interface Contender {
  readonly command: (step: BenchStep | "init") => ReadonlyArray<string>
  /** For every step but `init`. */
  readonly flags: ReadonlyArray<string>
}

/** One engine through the steps, in a folder of its own. */
export const runRound = (
  workload: Workload,
  { command, flags }: Contender,
  steps: ReadonlyArray<BenchStep>,
  env: Env,
): Promise<Array<StepSample>> =>
  inFreshCopy(workload, async (folder) => {
    await writeFile(join(folder, NO_GLUE), "export default []\n")
    await measure([...command("init"), "init", "-input=false"], folder, env)
    const samples: Array<StepSample> = []
    for (const step of steps) {
      const [subcommand, ...rest] = ARGUMENTS[step]
      const { output, ...sample } = await measure(
        [...command(step), subcommand!, "-input=false", "-no-color", ...flags, ...rest],
        folder,
        env,
      )
      samples.push({ ...sample, outcome: outcomeOf(output) })
    }
    return samples
  })
