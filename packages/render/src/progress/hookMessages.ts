import type { EngineEvent, InstanceAddress, Trigger } from "@planwright/model"
import type { Writable } from "../json/stream.ts"
import { eventName, failureModeName } from "../json/triggers.ts"
import { addressJson } from "./message.ts"
import type { UiMessage } from "./message.ts"
import { duration, idSuffix, seconds, WORDS } from "./words.ts"
import type { StartEvent } from "./words.ts"

type Fields = Readonly<Record<string, Writable | undefined>>

/** These messages call reading a data source a refresh. */
const wordsFor = (action: StartEvent["action"]): { readonly doing: string; readonly noun: string } =>
  action === "read" ? { doing: "Refreshing", noun: "Refresh" } : WORDS[action]

const idFields = ({ id }: Pick<StartEvent, "id">): Fields => ({ id_key: id?.key, id_value: id?.value })

const objectHook = (
  { type, address }: { readonly type: string; readonly address: InstanceAddress },
  status: string,
  fields: Fields,
): UiMessage => ({
  type,
  text: `${address.text}: ${status}`,
  fields: { hook: { resource: addressJson(address), ...fields } },
})

const actionHook = (
  event: { readonly type: string; readonly address: InstanceAddress; readonly trigger: Trigger | undefined },
  status: string,
  fields: Fields = {},
): UiMessage => {
  const { type, address, trigger } = event
  const lifecycle = trigger && {
    resource: addressJson(trigger.resource),
    trigger_index: trigger.blockIndex,
    actions_index: trigger.listIndex,
    trigger_event: eventName(trigger.event),
    on_failure: failureModeName(trigger.onFailure),
  }
  const place = type === "action_start" ? `.trigger[${trigger?.blockIndex}]` : ` (${trigger?.blockIndex})`
  return {
    type,
    text: trigger ? `${trigger.resource.text}${place}: ${status}` : status,
    fields: { hook: { action: addressJson(address), ...fields, lifecycle, invoke: trigger ? undefined : {} } },
  }
}

/** Undefined for an event that the format has no message for. */
export const eventMessage = (event: EngineEvent): UiMessage | undefined => {
  switch (event.type) {
    case "refresh_start":
      return objectHook(event, `Refreshing state...${idSuffix(event)}`, idFields(event))
    case "refresh_complete":
      return objectHook(event, `Refresh complete${idSuffix(event)}`, idFields(event))
    case "apply_start":
    case "ephemeral_op_start": {
      const status = `${wordsFor(event.action).doing}...${idSuffix(event)}`
      return objectHook(event, status, { action: event.action, ...idFields(event) })
    }
    case "apply_complete":
    case "ephemeral_op_complete": {
      const { action, elapsed } = event
      const named = action === "delete" ? {} : event
      const status = `${wordsFor(action).noun} complete after ${duration(elapsed)}${idSuffix(named)}`
      return objectHook(event, status, { action, ...idFields(named), elapsed_seconds: seconds(elapsed) })
    }
    case "apply_errored":
    case "ephemeral_op_errored": {
      const { action, elapsed } = event
      const status = `${wordsFor(action).noun} errored after ${duration(elapsed)}`
      return objectHook(event, status, { action, elapsed_seconds: seconds(elapsed) })
    }
    case "provision_start":
      return objectHook(event, `Provisioning with '${event.provisioner}'...`, { provisioner: event.provisioner })
    case "provision_progress": {
      const { provisioner, output } = event
      return objectHook(event, `(${provisioner}): ${output}`, { provisioner, output })
    }
    case "provision_complete":
    case "provision_errored": {
      const outcome = event.type === "provision_complete" ? "complete" : "errored"
      return objectHook(event, `(${event.provisioner}) Provisioning ${outcome}`, { provisioner: event.provisioner })
    }
    case "action_start":
      return actionHook(event, `Action started: ${event.address.text}`)
    case "action_progress":
      return actionHook(event, `${event.address.text} - ${event.message}`, { message: event.message })
    case "action_complete":
      return actionHook(event, `Action complete: ${event.address.text}`)
    case "action_errored":
      return actionHook(event, `Action errored: ${event.address.text} - ${event.error}`, { error: event.error })
    default:
      return undefined
  }
}

/** The reminder for something that began `elapsed` milliseconds ago. */
export const stillRunningMessage = ({ type, address, action }: StartEvent, elapsed: number): UiMessage =>
  objectHook(
    { type: type === "apply_start" ? "apply_progress" : "ephemeral_op_progress", address },
    `Still ${wordsFor(action).doing.toLowerCase()}... [${duration(elapsed)} elapsed]`,
    { action, elapsed_seconds: seconds(elapsed) },
  )
