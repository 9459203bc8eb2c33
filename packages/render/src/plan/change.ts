import type { ResourceName } from "@planwright/model"
import type { ChangeAction, Invocation, OutputChange, ResourceChange } from "@planwright/plan"
import { objectText } from "../diff/block.ts"
import { inside, lineStart, topPlace } from "../diff/layout.ts"
import type { Style } from "../diff/layout.ts"
import { pair, unlessNull } from "../diff/pair.ts"
import { keyText, rowLines } from "../diff/value.ts"
import type { Row } from "../diff/value.ts"
import { resourceSchema } from "../schemas.ts"
import type { Schemas } from "../schemas.ts"
import { quoted } from "../terminal.ts"
import type { Palette } from "../terminal.ts"

/** Padded as the reference engines pad it. */
export const actionSymbol = (action: ChangeAction, { green, yellow, red, cyan }: Palette): string => {
  switch (action) {
    case "no-op":
      return "   "
    case "create":
      return `  ${green("+")}`
    case "read":
      return ` ${cyan("<=")}`
    case "update":
      return `  ${yellow("~")}`
    case "delete":
      return `  ${red("-")}`
    case "delete-then-create":
      return `${red("-")}/${green("+")}`
    case "create-then-delete":
      return `${green("+")}/${red("-")}`
    case "forget":
      return ` ${red(".")}`
    case "create-then-forget":
      return `${green("+")}/${red(".")}`
  }
}

export const blockHeader = ({ mode, type, name }: ResourceName): string =>
  `${mode === "managed" ? "resource" : mode} ${quoted(type)} ${quoted(name)}`

export const changeBody = (change: ResourceChange, schemas: Schemas, style: Style): string => {
  const { action, address, before } = change
  const block = resourceSchema(schemas, change.provider.source, address.resource)?.block
  const place = topPlace(style, change.importing !== undefined)
  const body = objectText(before, action === "forget" ? before : change.after, block, place, change.replacePaths)
  return `${actionSymbol(action, style.palette)} ${blockHeader(address.resource)} ${body}\n`
}

export const invocationBody = ({ address, provider, config }: Invocation, schemas: Schemas, style: Style): string => {
  const place = topPlace(style, true)
  const header = lineStart(place) + blockHeader(address.resource)
  if (config.kind === "null") return `${header} {}\n`
  const inner = inside(place)
  const body = objectText(config, config, resourceSchema(schemas, provider.source, address.resource)?.block, inner)
  return `${header} {\n${lineStart(inner)}config ${body}\n${lineStart(place)}}\n`
}

export const outputLines = (outputs: ReadonlyArray<OutputChange>, style: Style): string => {
  const rows = outputs.map(({ name, action, before, after }): Row => {
    const next = action === "delete" ? undefined : after
    const old = action === "create" ? undefined : next ? unlessNull(before) : before
    return { key: keyText(name), edit: action, pair: pair(old, next), untyped: true }
  })
  return rowLines(rows, topPlace(style, false), "output", (row) => (row.edit === "delete" ? style.toNull : ""))
}
