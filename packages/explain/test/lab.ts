import { labFactory, Remote, REQUIREMENTS, Workbench } from "@planwright/simulation"
import { expect, onTestFinished } from "vitest"
import { causesAt, Explainer, whyText } from "../src/index.ts"

const withRequirements = (files) => {
  const named = typeof files === "string" ? { "main.tf": files } : files
  const folders = Object.keys(named).map((name) => name.replace(/[^/]*$/, ""))
  return { ...named, ...Object.fromEntries(folders.map((folder) => [`${folder}versions.tf`, REQUIREMENTS])) }
}

/** Plans and applies with the lab provider, in memory. A `key` forces replacement, and a `value` does not. */
export const lab = () => {
  const remote = new Remote(1)
  const bench = new Workbench(labFactory(remote))
  onTestFinished(() => bench.close())
  const plan = async (files, options = {}) => {
    const planned = await bench.plan({ ...options, files: withRequirements(files) })
    expect(planned.diagnostics.filter(({ severity }) => severity === "error")).toEqual([])
    return planned
  }
  return {
    remote,
    bench,
    plan,
    apply: async (files, options = {}) => bench.apply(await plan(files, options)),
    explain: async (files, options = {}) => {
      const planned = await plan(files, options)
      return new Explainer(planned.plan, planned.config.program)
    },
  }
}

/** The lines of `why`, without the closing remark about candidates. */
export const why = (explainer, address) =>
  [...whyText(causesAt(explainer, address), false)]
    .join("")
    .replace(/^State holds.*\n/m, "")
    .trimEnd()

export const thing = (name, body = "") => `resource "lab_thing" "${name}" {\n  name = "${name}"\n  ${body}\n}\n`
