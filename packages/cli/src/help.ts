import { wrap } from "@planwright/render"
import type { Command } from "./command.ts"
import { COMMANDS } from "./commands/index.ts"
import type { Flag } from "./flags/flag.ts"
import { displayFlags } from "./flags/shared.ts"

const WIDTH = 80
const GUTTER = 26

const row = (term: string, meaning: string): string => {
  const indent = `\n${" ".repeat(GUTTER)}`
  const head = term.length + 4 > GUTTER ? `  ${term}${indent}` : `  ${term}`.padEnd(GUTTER)
  return `${head}${wrap(meaning, WIDTH - GUTTER).replaceAll("\n", indent)}\n`
}

const spelling = (name: string, { placeholder, initial }: Flag<unknown>): string =>
  `-${name}${placeholder ? `=${placeholder}` : initial === true ? "=false" : ""}`

const flagSections = (command: Command): ReadonlyArray<string> => {
  const sections = new Map<string, string>()
  for (const [name, flag] of Object.entries<Flag<unknown>>({ ...command.flags, ...displayFlags })) {
    const title = flag.section ?? "Options"
    if (flag.help) sections.set(title, (sections.get(title) ?? `${title}:\n`) + row(spelling(name, flag), flag.help))
  }
  return [...sections.values()]
}

const subcommands = (parent: string): string => {
  const prefix = parent && `${parent} `
  const rows = [...COMMANDS]
    .filter(([name]) => name.startsWith(prefix) && !name.includes(" ", prefix.length))
    .map(([name, { summary }]) => row(name.slice(prefix.length), summary))
  return rows.length > 0 ? `Commands:\n${rows.join("")}` : ""
}

const GLOBAL_OPTIONS = [
  ["-chdir=DIR", "Work in another folder."],
  ["-help", "Show this help, or that of a command."],
  ["-version", 'The same as the command "version".'],
  ["-install-autocomplete", "Set up completion in bash and zsh. -uninstall-autocomplete undoes it."],
] as const

/** The help of a command, of a group of them, or with an empty name of the whole program. */
export const helpText = (name: string, command: Command | undefined): string => {
  const summary = COMMANDS.get(name)?.summary ?? "Plan and apply Terraform and OpenTofu configurations"
  const form = [name, command ? "[options]" : "COMMAND", command?.usage].filter(Boolean).join(" ")
  return [
    `Usage: planwright [global options] ${form}\n`,
    `${wrap([`${summary}.`, command?.about].filter(Boolean).join(" "), WIDTH)}\n`,
    subcommands(name),
    ...(command ? flagSections(command) : []),
    name === "" ? `Global options:\n${GLOBAL_OPTIONS.map(([term, meaning]) => row(term, meaning)).join("")}` : "",
  ]
    .filter(Boolean)
    .join("\n")
}
