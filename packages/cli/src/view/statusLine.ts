import type { Sink } from "../io.ts"

/** In milliseconds. A quick apply shows no line at all. */
const REDRAW_INTERVAL = 200
const ERASE = "\r\x1b[K"

/** The last line of a terminal, redrawn in place. It must be erased before anything else is written. */
export class StatusLine {
  readonly #sink: Sink
  readonly #timer: NodeJS.Timeout
  #shown = ""

  constructor(sink: Sink, text: () => string) {
    this.#sink = sink
    this.#timer = setInterval(() => this.#draw(text()), REDRAW_INTERVAL).unref()
  }

  erase(): void {
    this.#draw("")
  }

  close(): void {
    clearInterval(this.#timer)
    this.erase()
  }

  /** Wrapping is off while it is written, since a line that wraps cannot be erased. */
  #draw(text: string): void {
    if (text === this.#shown) return
    this.#shown = text
    this.#sink.write(text === "" ? ERASE : `${ERASE}\x1b[?7l${text}\x1b[?7h`)
  }
}
