import { StringDecoder } from "node:string_decoder"
import { providerType } from "@planwright/model"
import type { ProviderSource } from "@planwright/model"
import type { Environment } from "../factory.ts"

const LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"]
const KEPT_LINES = 60
const LONGEST_LINE = 64 * 1024

/** The least level that `TF_LOG_PROVIDER` or `TF_LOG` asks for. A word that is no level means all of them. */
const wantedLevel = (env: Environment): number | undefined => {
  const word = (env["TF_LOG_PROVIDER"] || env["TF_LOG"] || "OFF").toUpperCase()
  return word === "OFF" ? undefined : Math.max(0, LEVELS.indexOf(word))
}

/** Providers log every call at length unless told not to, which more than doubles its cost. */
export const logSettings = (source: ProviderSource, env: Environment): Environment => {
  if (wantedLevel(env) !== undefined) return {}
  const own = `PROVIDER_${providerType(source).toUpperCase().replaceAll("-", "_")}`
  const loggers = ["SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", "PROVIDER", own]
  return Object.fromEntries(loggers.map((logger) => [`TF_LOG_${logger}`, "off"]))
}

/** Log lines are JSON, or text with the level in brackets. Other output has no level. */
const levelOf = (line: string): number => {
  const found = /^\{.*?"@level":"(\w+)"|^[\d/:. TZ+-]*\[([A-Z]+)\]/.exec(line)
  return found ? LEVELS.indexOf((found[1] ?? found[2]!).toUpperCase()) : -1
}

export interface Output {
  /** Gives a listener for the chunks of one stream. */
  listener(): (chunk: Uint8Array) => void
  /** The last of what it wrote, without its log, which can hold secrets. A panic is kept from its first line. */
  last(): string
}

export const collectOutput = (source: ProviderSource, env: Environment, log?: (line: string) => void): Output => {
  const least = wantedLevel(env)
  const unfinished: Array<string> = []
  let kept: Array<string> = []
  let panicked = false

  const take = (line: string): void => {
    const level = levelOf(line)
    if (least !== undefined && (level < 0 || level >= least)) log?.(`${source}: ${line}`)
    if (level >= 0) return
    if (!panicked && /^(panic|fatal error): /.test(line)) [panicked, kept] = [true, []]
    if (panicked && kept.length === KEPT_LINES) return
    if (kept.push(line.slice(0, 1000)) > KEPT_LINES) kept.shift()
  }

  return {
    listener() {
      const decoder = new StringDecoder()
      const slot = unfinished.push("") - 1
      return (chunk) => {
        const lines = (unfinished[slot] + decoder.write(chunk)).split("\n")
        unfinished[slot] = lines.pop()!.slice(0, LONGEST_LINE)
        for (const line of lines) take(line.trimEnd())
      }
    },
    last: () => [...kept, ...unfinished.filter((line) => line !== "" && levelOf(line) < 0)].join("\n").trim(),
  }
}
