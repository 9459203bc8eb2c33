import { isPlaceArgument } from "@planwright/state"
import type { StateStore } from "@planwright/state"
import { compareStrings, objectValue, stringifyJson } from "@planwright/values"
import { argumentsJson, type BackendSettings } from "./record.ts"

const BEFORE_LOCATION = " at "

const digest = (text: string): string =>
  process.getBuiltinModule("node:crypto").createHash("sha256").update(text).digest("hex")

/** Tells a backend from others. It covers the server, and does not change with the credentials or the role. */
export const backendFingerprint = ({ type, arguments: given }: BackendSettings, { location }: StateStore): string => {
  const shown = [...given].filter(([name]) => isPlaceArgument(type, name))
  if (type === "local" && shown.length === 0) return type
  const text = stringifyJson(argumentsJson(objectValue(shown.sort(([a], [b]) => compareStrings(a, b)))))
  return `${type} ${digest(text)}${location === undefined ? "" : BEFORE_LOCATION + digest(location)}`
}

/** The fingerprint in a plan of release 0.1.0 ends before the location. */
export const isPlannedBackend = (planned: string, now: string): boolean =>
  now === planned || now.startsWith(planned + BEFORE_LOCATION)
