import type { EngineEvent } from "@planwright/model"
import { oneLine } from "../terminal.ts"

/** The start of something that can take long enough to be worth a reminder. */
export type StartEvent = EngineEvent & { readonly type: "apply_start" | "ephemeral_op_start" }

type Activity = StartEvent["action"]

export const WORDS: Readonly<Record<Activity, { readonly doing: string; readonly noun: string }>> = {
  create: { doing: "Creating", noun: "Creation" },
  read: { doing: "Reading", noun: "Read" },
  update: { doing: "Modifying", noun: "Modifications" },
  delete: { doing: "Destroying", noun: "Destruction" },
  open: { doing: "Opening", noun: "Opening" },
  renew: { doing: "Renewing", noun: "Renewal" },
  close: { doing: "Closing", noun: "Closing" },
}

export const seconds = (milliseconds: number): number => Math.round(milliseconds / 1000)

/** `5s`, `1m5s`, `1h0m5s`. */
export const duration = (milliseconds: number): string => {
  const total = seconds(milliseconds)
  const hours = total >= 3600 ? `${Math.floor(total / 3600)}h` : ""
  const minutes = total >= 60 ? `${Math.floor(total / 60) % 60}m` : ""
  return `${hours}${minutes}${total % 60}s`
}

export const idSuffix = ({ id }: Pick<StartEvent, "id">): string => (id ? ` [${oneLine(`${id.key}=${id.value}`)}]` : "")
