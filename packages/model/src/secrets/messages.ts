import type { Diagnostic, SourceFile } from "@planwright/diagnostics"
import type { InstanceAddress, InstanceKey, ModuleStep } from "../address.ts"
import type { EngineEvent } from "../events.ts"
import { HIDDEN } from "./secrets.ts"
import type { Secrets } from "./secrets.ts"

/** As many characters and lines as before, so that places in the file stay right. */
export const starred = (text: string): string => text.replace(/[^\r\n]/g, "*")

/** The diagnostics without secrets: in their words, their addresses, and the source that they quote. */
export const hideInDiagnostics = (
  diagnostics: ReadonlyArray<Diagnostic>,
  secrets: Secrets,
): ReadonlyArray<Diagnostic> => {
  if (secrets.leavesMessagesAlone) return diagnostics
  const files = new Map<SourceFile, SourceFile>()
  const shownFile = (file: SourceFile): SourceFile => {
    if (!files.has(file)) files.set(file, { ...file, text: secrets.hide(file.text, starred) })
    return files.get(file)!
  }
  return diagnostics.map((diagnostic) => {
    const { summary, detail, address, range, values } = diagnostic
    return {
      ...diagnostic,
      summary: secrets.hide(summary),
      detail: secrets.hide(detail),
      address: address && secrets.hideKeys(address),
      range: range && { ...range, file: shownFile(range.file) },
      values: values?.map(({ traversal, statement }) => ({
        traversal: secrets.hideKeys(traversal),
        statement: secrets.hide(statement) === statement ? statement : "has a sensitive value",
      })),
    }
  })
}

/** For showing only: an address whose keys are hidden no longer tells its instance from the others. */
export const hideInAddress = (address: InstanceAddress, secrets: Secrets): InstanceAddress => {
  const text = secrets.hideKeys(address.text)
  if (text === address.text) return address
  const { resource } = address
  const keyOf = (key: InstanceKey): InstanceKey => (typeof key === "string" && secrets.areIn(key) ? HIDDEN : key)
  const steps = resource.module.steps.map(({ name, key }): ModuleStep => ({ name, key: keyOf(key) }))
  const module = { ...resource.module, steps, text: secrets.hideKeys(resource.module.text) }
  return { resource: { ...resource, module, text: secrets.hideKeys(resource.text) }, key: keyOf(address.key), text }
}

export const hideInEvent = (event: EngineEvent, secrets: Secrets): EngineEvent => {
  if (secrets.leavesMessagesAlone || !("address" in event) || !event.address) return event
  const shown = { ...event, address: hideInAddress(event.address, secrets) }
  if ("id" in shown && shown.id && secrets.areIn(shown.id.value)) shown.id = undefined
  if ("output" in shown) shown.output = secrets.hideLine(shown.output)
  if ("message" in shown) shown.message = secrets.hide(shown.message)
  if ("error" in shown) shown.error = secrets.hide(shown.error)
  if ("trigger" in shown && shown.trigger) {
    shown.trigger = { ...shown.trigger, resource: hideInAddress(shown.trigger.resource, secrets) }
  }
  return shown
}
