import { openProject, ProjectError } from "@planwright/engine"
import { defineProvider } from "@planwright/providers/authoring"
import { expect, onTestFinished } from "vitest"

const HEADER = 'terraform {\n  required_providers {\n    t = { source = "acme/t" }\n  }\n}\n'

const provider = (done) =>
  defineProvider()
    .resource("t_box", {
      attributes: {
        name: { type: "string", forcesReplacement: true },
        size: { type: "number" },
        tags: { type: ["map", "string"] },
        password: { type: "string", writeOnly: true },
        id: { type: "string", computed: true },
      },
      async create({ planned }) {
        await new Promise((resolve) => setImmediate(resolve))
        if (planned.name?.startsWith("broken")) throw new Error(`Cannot make ${planned.name}`)
        done.push(`create ${planned.name}`)
        return { id: `id-${planned.name}` }
      },
      update: ({ planned }) => void done.push(`update ${planned.name}`),
      delete: ({ prior }) => void done.push(`delete ${prior.name}`),
    })
    .resource("t_disk", { attributes: { tags: { type: ["set", "string"] } }, create: () => ({}) })
    .dataSource("t_fact", { attributes: { tags: { type: ["map", "string"] } }, read: () => ({}) })
    .action("t_ping", {
      attributes: { to: { type: "string" } },
      invoke: ({ config }) => void done.push(`ping ${config.to}`),
    })

/** A project in memory whose provider writes down what it does. */
export const world = async (main, glue, options = {}) => {
  const done = []
  const files = { "main.tf": main, "providers.tf": HEADER, ...options.files }
  const project = await openProject({ env: {}, providers: { "acme/t": provider(done) }, glue, ...options, files })
  onTestFinished(() => project.close())
  return { project, done }
}

export const failure = async (promise) => {
  const cause = await promise.then(
    () => undefined,
    (thrown) => thrown,
  )
  expect(cause).toBeInstanceOf(ProjectError)
  return cause
}

export const errors = async (promise) =>
  (await failure(promise)).diagnostics.filter((each) => each.severity === "error")
