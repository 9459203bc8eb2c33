import type { Command } from "../command.ts"

export interface Entry {
  readonly summary: string
  /** Absent for a word that only groups other commands. Each is loaded on demand, to keep start-up short. */
  readonly load?: () => Promise<Command>
}

type Loaded<Name extends string> = Promise<Readonly<Record<Name, Command>>>

const entry = <Name extends string>(summary: string, name: Name, module: () => Loaded<NoInfer<Name>>): Entry => ({
  summary,
  load: async () => (await module())[name],
})

/** In the order in which help lists them. */
export const COMMANDS: ReadonlyMap<string, Entry> = new Map([
  ["init", entry("Prepare the folder: its backend, modules and providers", "init", () => import("./init.ts"))],
  ["validate", entry("Check the configuration, without variables or state", "validate", () => import("./validate.ts"))],
  ["plan", entry("Show what an apply would change", "plan", () => import("./plan.ts"))],
  ["apply", entry("Create, update and destroy objects", "apply", () => import("./apply.ts"))],
  ["destroy", entry("Destroy every object that the state holds", "destroy", () => import("./apply.ts"))],
  ["output", entry("Show the root module's outputs", "output", () => import("./output.ts"))],
  ["refresh", entry("Record in the state what has changed outside", "refresh", () => import("./apply.ts"))],
  ["show", entry("Show the state or a saved plan", "show", () => import("./show.ts"))],
  ["version", entry("Show the version and the compatibility levels", "version", () => import("./version.ts"))],
])

/** Commands of the reference engines that we refuse, with what to do instead. */
export const UNSUPPORTED: ReadonlyMap<string, string> = new Map([
  ["login", "Set TF_TOKEN_<host>, or add a credentials block to the CLI configuration."],
  ["logout", "Remove the host's token from the environment or the CLI configuration."],
  ["env", 'Use "workspace".'],
  ["push", "It served a hosted platform that no longer exists."],
  ["modules", 'Use "providers" to see the module tree.'],
  ["query", "List resources are not part of Planwright."],
  ["stacks", "Stacks are not part of Planwright."],
  ["cloud", "Hosted runs are not part of Planwright."],
  ["rpcapi", "Use the library."],
  ["state identities", 'Use "show -json", which holds each identity.'],
])
