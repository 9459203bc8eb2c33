import type { EngineEvent } from "@planwright/model"
import { eventMessage, eventText, stillRunningMessage, stillRunningText } from "@planwright/render"
import type { StartEvent } from "@planwright/render"
import type { View } from "./view.ts"

const REMINDER_INTERVAL = 10_000

interface Running {
  readonly start: StartEvent
  readonly since: number
  reminders: number
}

/** Prints events as they come, and a reminder of whatever is taking long. */
export class Progress {
  /** An import is worded differently in each. */
  phase: "plan" | "apply" = "plan"
  readonly #view: View
  readonly #running = new Map<string, Running>()
  readonly #timer = setInterval(() => this.#remind(), 1000).unref()

  constructor(view: View) {
    this.#view = view
  }

  show(event: EngineEvent): void {
    if (event.type === "provider_call") return
    const view = this.#view
    this.#track(event)
    if (view.wantsMessages) view.message(eventMessage(event))
    if (view.json || !view.wantsProgress) return
    const text = eventText(event, { color: view.color, phase: this.phase })
    if (text) view.text(text)
  }

  #track(event: EngineEvent): void {
    if (event.type === "phase" && event.name === "apply") this.phase = "plan"
    if (!("action" in event)) return
    const key = `${event.address.text} ${event.deposed}`
    if (event.type === "apply_start" || event.type === "ephemeral_op_start") {
      this.#running.set(key, { start: event as StartEvent, since: performance.now(), reminders: 0 })
    } else this.#running.delete(key)
  }

  #remind(): void {
    for (const running of this.#running.values()) {
      const due = Math.floor((performance.now() - running.since) / REMINDER_INTERVAL)
      if (due === running.reminders) continue
      running.reminders = due
      this.#view.message(stillRunningMessage(running.start, due * REMINDER_INTERVAL))
      if (this.#view.wantsProgress)
        this.#view.text(stillRunningText(running.start, due * REMINDER_INTERVAL, this.#view))
    }
  }

  stop(): void {
    clearInterval(this.#timer)
  }
}
