import type { Engine, Hooks } from "@planwright/engine/internal"
import type { ProviderFactory } from "@planwright/providers"

/** What a recorder or a replayer adds to a project. */
export interface Tape {
  readonly providers?: Readonly<Record<string, ProviderFactory>>
  readonly watcher: Hooks["watcher"]
  readonly attach?: (engine: Engine) => void
  /** Called once the project has closed. */
  readonly finish?: () => void
}
