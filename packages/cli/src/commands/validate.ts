import { validateProject } from "@planwright/engine/internal"
import { hasErrors } from "@planwright/hcl"
import { validateJson } from "@planwright/render"
import { defineCommand } from "../command.ts"
import { text, toggle } from "../flags/flag.ts"
import { variableFlags } from "../flags/shared.ts"
import { withEngine } from "../withEngine.ts"

export const validate = defineCommand({
  about: 'It configures no provider and contacts nothing, but needs the modules and providers that "init" installs.',
  flags: {
    json: toggle("Print the result as one JSON document."),
    // Test files are never validated here.
    "no-tests": toggle(undefined),
    "test-directory": text("DIR", undefined),
    ...variableFlags,
  },
  printsData: (flags) => flags.json,
  run: (context) =>
    withEngine(context, validateProject, (diagnostics) => {
      const { view, flags } = context
      if (flags.json) return view.text(validateJson(diagnostics))
      view.diagnostics(diagnostics)
      if (hasErrors(diagnostics)) return
      const { bold, green } = view.palette
      const caveat = diagnostics.length > 0 ? ", but there were some validation warnings as shown above" : ""
      view.text(`${bold(green("Success!"))} The configuration is valid${caveat}.\n\n`)
    }),
})
