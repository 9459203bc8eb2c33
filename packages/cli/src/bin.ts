import { internalError, main } from "./main.ts"
import { standardStreams } from "./process/streams.ts"

// Each provider call takes a few small buffers, and Node 20 would make a new pool for every third.
Buffer.poolSize = 64 * 1024

const { stdout, stderr, finish } = standardStreams()
const interruption = new AbortController()

const exit = (status: number): never => process.exit(finish() ? status : 1)

const interrupt = (): void => {
  if (interruption.signal.aborted) {
    stderr.write("\nTwo interrupts received. Exiting at once: the next plan names any call that was in flight.\n")
    exit(1)
  }
  stderr.write("\nInterrupt received. Stopping once the work in progress is saved. Interrupt again to exit at once.\n")
  interruption.abort()
}

/** An extension runs in this process, and what it leaves unawaited or unsettled cannot be traced back to it. */
const crash = (cause: unknown): never => {
  const suspect = "The likely cause is an extension from -glue, with a promise that it did not await or never settled."
  const extended = process.argv.some((word) => /^--?glue(=|$)/.test(word))
  stderr.write(internalError(cause, extended ? `the run ended unexpectedly. ${suspect}` : undefined))
  return exit(1)
}

/** A terminal that closes sends two, one from the shell and one from the system, so a hang-up is never the second signal. */
const hangUp = (): void => {
  if (!interruption.signal.aborted) interrupt()
}

process.on("SIGINT", interrupt).on("SIGTERM", interrupt).on("SIGHUP", hangUp)
process.on("uncaughtException", crash)
process.on("beforeExit", () => crash("The command is waiting for something that can never happen."))

void main(process.argv.slice(2), {
  program: process.argv[1] ?? "planwright",
  cwd: process.cwd(),
  env: { ...process.env },
  stdin: () => process.stdin,
  stdout,
  stderr,
  signal: interruption.signal,
}).then(exit)
