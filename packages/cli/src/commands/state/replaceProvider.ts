import { OPENTOFU_REGISTRY, providerAddress, shortSource } from "@planwright/model"
import type { ProviderSource } from "@planwright/model"
import { oneLine } from "@planwright/render"
import * as Effect from "effect/Effect"
import { defineCommand } from "../../command.ts"
import { toggle } from "../../flags/flag.ts"
import { Refusal } from "../../refusal.ts"
import { instanceNames, requireState } from "./addresses.ts"
import { editFlags, editState, save } from "./edit.ts"

/** The host stays out if it was left out. "-" is the namespace of providers from before there were any. */
const readSource = (text: string): ProviderSource => {
  const source = (text.includes("/") ? text : `hashicorp/${text}`).toLowerCase()
  if (/^([\p{L}\d.-]+(:\d+)?\/)?[\p{L}\d_-]+\/[\p{L}\d-]+$/u.test(source)) return source
  throw new Refusal("Invalid provider address", `${JSON.stringify(text)} is not of the form [HOST/]NAMESPACE/TYPE.`)
}

const hasHost = (source: ProviderSource): boolean => source.split("/").length === 3

export const replaceProvider = defineCommand({
  usage: "FROM TO",
  operands: [2, 2],
  about: "Both are source addresses, such as hashicorp/aws.",
  flags: { "auto-approve": toggle("Do not ask first."), ...editFlags },
  run: (context) => {
    const { flags, operands, view, prompter } = context
    const [from, given] = [readSource(operands[0]!), readSource(operands[1]!)]
    return editState(context, "state-replace-provider", (run, session) =>
      Effect.gen(function* () {
        const { state } = session
        yield* requireState(run, state)
        const entries = state
          .objects()
          .filter(({ object: { provider } }) => provider.source === from || shortSource(provider.source) === from)
        if (entries.length === 0) return view.text("No matching resources found.\n")
        const known = run.providers.knownSources.find((source) => shortSource(source) === given)
        const to = hasHost(given) ? given : (known ?? `${OPENTOFU_REGISTRY}/${given}`)
        const names = instanceNames(entries)
        view.text(`These change from ${from} to ${to}:\n\n${names.map((name) => `  ${oneLine(name)}\n`).join("")}\n`)
        const asking = (): Promise<boolean> =>
          prompter.confirm("Do you want to make these changes?", "No remote object will change.")
        if (!flags["auto-approve"] && !(yield* Effect.promise(asking)))
          return view.text("Cancelled replacing providers.\n")
        for (const { address, deposed, object } of entries) {
          const { module, alias, key } = object.provider
          state.set(address, deposed, { ...object, provider: providerAddress(module, to, alias, key) })
        }
        yield* save(session)
        const resources = new Set(entries.map(({ address }) => address.resource.text)).size
        view.text(`Successfully replaced provider for ${resources} resources.\n`)
      }),
    )
  },
})
