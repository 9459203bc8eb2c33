import { isNotable } from "@planwright/render"
import { generateScenario, playScenario } from "@planwright/simulation"
import { expect, test } from "vitest"
import { Explainer, plainCauses } from "../src/index.ts"

const SEEDS = Array.from({ length: Number(process.env.EXPLAIN_SEEDS ?? 12) }, (_, i) => i + 1)

const explained = ({ plan, config }) => {
  const explainer = new Explainer(plan, config.program)
  return plan.changes.filter(isNotable).map((change) => {
    const causes = plainCauses([explainer.change(change)])
    return { change, causes, roots: causes.filter(({ because }) => because.length === 0) }
  })
}

test("every change has a cause, and it is never put down to the provider", { timeout: 600_000 }, async () => {
  const kinds = new Set()
  for (const seed of SEEDS) {
    for (const result of await playScenario(generateScenario(seed))) {
      for (const { change, causes, roots } of explained(result)) {
        const context = `seed ${seed}, ${change.address.text}`
        expect(causes[0].because, context).not.toEqual([])
        expect(
          roots.filter(({ kind }) => ["provider", "change", "attribute", "value"].includes(kind)),
          context,
        ).toEqual([])
        for (const { kind } of roots) kinds.add(kind)
      }
    }
  }
  expect([...kinds]).toEqual(
    expect.arrayContaining(["configuration", "drift", "literal", "request", "state", "variable"]),
  )
})

/** In generated files each argument has a line of its own. */
const argumentAt = (files, { file, line }) => files[file].split("\n")[line - 1].trim().split(" ")[0]

test(
  "a single edit is among the candidates, and inputs of unchanged arguments are not",
  { timeout: 600_000 },
  async () => {
    let checked = 0
    for (const seed of SEEDS) {
      const [, ...results] = await playScenario(generateScenario(seed, { singleEdits: true }))
      for (const result of results) {
        const { edits, files } = result.round
        const [edit] = edits
        for (const { change, causes, roots } of explained(result)) {
          const context = `seed ${seed}, ${change.address.text} after ${JSON.stringify(edit)}`
          const wanted = edit.kind === "variable" ? `var.${edit.name}` : `${edit.place.file}:${edit.place.line}`
          expect(
            roots.map(({ subject }) => subject),
            context,
          ).toContain(wanted)

          // No edit changes a name, so what only feeds names is never a candidate.
          const literals = roots.filter(({ kind }) => kind === "literal").map(({ place }) => place)
          expect(
            literals.filter((place) => argumentAt(files, place) === "prefix"),
            context,
          ).toEqual([])
          for (const { kind, subject, because } of causes.filter(({ kind }) => kind === "attribute")) {
            const [, address, name] = /^(.*lab_thing\.\w+(?:\[[^\]]*\])?)\.(\w+)/.exec(subject) ?? []
            const { before, after } = result.plan.changes.find((each) => each.address.text === address) ?? {}
            if (before?.kind !== "object" || after.kind !== "object") continue
            const own = because.map((index) => causes[index]).filter((cause) => cause.kind === "literal")
            expect(
              own.filter(({ place }) => argumentAt(files, place) !== name),
              context,
            ).toEqual([])
            expect(after.value.get(name), `${context}: ${kind} ${subject}`).not.toEqual(before.value.get(name))
          }
          checked++
        }
      }
    }
    expect(checked).toBeGreaterThan(SEEDS.length)
  },
)
