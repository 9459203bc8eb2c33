// An option that JavaScript lets through misspelt, such as `targets` or `destroy`, would change the wrong objects.
import { didYouMean, error } from "@planwright/hcl"
import type { Diagnostic } from "@planwright/hcl"
import type { PlanAndApplyOptions, PlanOptions, ProjectOptions } from "./api/options.ts"

const PROJECT: Record<keyof ProjectOptions, true> = {
  dir: true,
  files: true,
  variables: true,
  variableSources: true,
  askVariable: true,
  state: true,
  stateFiles: true,
  workspace: true,
  lock: true,
  lockTimeout: true,
  providers: true,
  glue: true,
  init: true,
  env: true,
  cwd: true,
  log: true,
}

/** One object may serve both `plan` and `planAndApply`. */
const PLAN: Record<keyof PlanOptions | keyof PlanAndApplyOptions, true> = {
  signal: true,
  parallelism: true,
  mode: true,
  refresh: true,
  replace: true,
  target: true,
  exclude: true,
  invoke: true,
  allowDeferral: true,
  generateConfig: true,
  approve: true,
  converge: true,
}

const unknownTo =
  (known: object, subject: string) =>
  (options: object): ReadonlyArray<Diagnostic> =>
    Object.keys(options)
      .filter((name) => !Object.hasOwn(known, name))
      .map((name) =>
        error(
          "Unknown option",
          `${subject} has no option ${JSON.stringify(name)}.${didYouMean(name, Object.keys(known))}`,
        ),
      )

export const unknownProjectOptions = unknownTo(PROJECT, "A project")

export const unknownPlanOptions = unknownTo(PLAN, "A plan")
