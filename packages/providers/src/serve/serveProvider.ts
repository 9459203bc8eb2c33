import { definedFactory } from "../define/definedFactory.ts"
import type { ProviderDefinition } from "../define/definition.ts"

/** Makes this program a plugin of protocol 6. It ends the process when the engine is done with it, or has died. */
export const serveProvider = async (definition: ProviderDefinition): Promise<never> => {
  const factory = definedFactory(definition)
  const { runPlugin } = await import("./plugin.ts")
  return runPlugin(factory)
}
