// A node's signature is all that its value depends on, besides the values of its inputs.
import { isOverride } from "@planwright/config"
import type { Module, ParsedFiles } from "@planwright/config"
import { sourceText } from "@planwright/diagnostics"
import type { Range, SourceFile } from "@planwright/diagnostics"
import { remembered } from "@planwright/model"
import { dynamicType, valueToJson } from "@planwright/values"
import type { ModuleNodes, Node, ResourceNode } from "../../../program/node.ts"

/** Two signatures are the same if their parts are, by `===`. A whole file stands for a block that has no text of its own. */
export type Signature = ReadonlyArray<string | SourceFile | object | undefined>

/** Functions that read files or call providers, and those through which a run learns of secrets. */
const VOLATILE =
  /\b(file(exists|set|md5|(base64)?(sha\d+)?)|template(file|string)|(non)?sensitive|(base64|url)(en|de)code|base64g(un)?zip|text(en|de)codebase64)\s*[(/#]|provider::|\\u00[2-7]/

/** In JSON, the white space and comments around a function's name are written with escapes. */
const isVolatileFile = ({ text }: SourceFile): boolean =>
  VOLATILE.test(text.replace(/\\[nrt]/g, " ").replaceAll("\\/", "/"))

const volatileFiles = new WeakMap<object, boolean>()

/** Whether the same inputs may give another value, or evaluating it has an effect. */
export const isVolatile = (signature: Signature): boolean =>
  signature.some((part) => {
    if (typeof part === "string") return VOLATILE.test(part)
    return part && "text" in part && remembered(volatileFiles, part, () => isVolatileFile(part))
  })

/** What becomes of such a block depends on the changes planned for others, or on the phase's open resources. */
const isEntangled = ({ resource: { mode, lifecycle, check }, imports, definition }: ResourceNode): boolean =>
  (mode !== "managed" && mode !== "data") ||
  check !== undefined ||
  imports.length + lifecycle.replaceTriggeredBy.length + lifecycle.actionTriggers.length > 0 ||
  definition?.provider.binding.key !== undefined

/** Gives each node of one program its signature. A node without one is evaluated in every plan. */
export const signer = (files: ParsedFiles): ((node: Node) => Signature | undefined) => {
  const overrides = new Map<Module, ReadonlyArray<SourceFile>>()
  const block = (header: Range): Signature[number] => files.blockText(header) ?? header.file
  const argument = (range: Range): Signature[number] =>
    range.file.name.endsWith(".json") ? range.file : sourceText(range)
  /** The folder is `path.module`, and an override file may amend any block. */
  const written = ({ config: { module } }: ModuleNodes, text: Signature[number]): Signature => [
    text,
    module.dir,
    ...remembered(overrides, module, () => module.files.filter(({ name }) => isOverride(name))),
  ]

  return (node) => {
    const { module } = node
    if (node.broken) return undefined
    switch (node.kind) {
      case "variable": {
        if (!module.parent || node.variable.deprecated !== undefined) return undefined
        const given = written(module.parent, node.input && argument(node.input.range))
        return [...written(module, block(node.variable.range)), ...given, module.call!.repetition?.kind]
      }
      case "validation":
        return written(module, block(node.of.variable.range))
      case "local":
        return written(module, argument(node.local.range))
      case "output":
      case "check":
      case "call":
        return written(module, block(node.range!))
      case "expansion":
        return written(module, block(node.of.resource.range))
      case "view":
        return [...node.call.child.outputs.values()].flatMap(({ output }) =>
          written(node.call.child, block(output.range)),
        )
      case "resource": {
        if (isEntangled(node)) return undefined
        const { schema, provider } = node.definition!
        const { text, source } = provider.binding.address
        const meta = module.providerMeta.get(source)
        return [...written(module, block(node.resource.range)), schema, text, meta && valueToJson(meta, dynamicType)]
      }
      default:
        return undefined
    }
  }
}
