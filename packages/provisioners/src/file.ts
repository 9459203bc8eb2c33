import { createReadStream, type Stats } from "node:fs"
import { readdir, realpath, stat } from "node:fs/promises"
import { basename, join, posix, relative } from "node:path"
import { codeOf, ProvisionerFailure } from "./failure.ts"
import { localPath } from "./localPath.ts"
import type { Run } from "./run.ts"
import { withSession } from "./ssh/connect.ts"
import { bytesEntry, type FileMode, type ScpEntry, upload } from "./ssh/scp.ts"
import { quotePath } from "./ssh/session.ts"

const unreadable = ({ config, rootDir }: Run, path: string, reason: string): ProvisionerFailure => {
  const shown = config.shown("source", JSON.stringify(relative(rootDir, path)))
  return new ProvisionerFailure(`The source ${shown} could not be read: ${reason}.`)
}

const reading = <A>(run: Run, path: string, read: (path: string) => Promise<A>): Promise<A> =>
  read(path).catch((cause: unknown) => {
    throw unreadable(run, path, codeOf(cause))
  })

const inspect = async (run: Run, path: string): Promise<Stats> => {
  const stats = await reading<Stats>(run, path, stat)
  if (stats.isFile() || stats.isDirectory()) return stats
  throw unreadable(run, path, "it is neither a file nor a folder")
}

/** What only its owner can read here, such as a private key, stays so on the host. */
const modeOf = ({ mode }: Stats): FileMode => ((mode & 0o044) === 0 ? "0600" : "0644")

/** Exactly the bytes that were announced. */
async function* chunksOf(run: Run, path: string, size: number): AsyncGenerator<Buffer> {
  if (size === 0) return
  const stream = createReadStream(path, { end: size - 1, highWaterMark: 1 << 20 })
  try {
    yield* stream
  } catch (cause) {
    throw unreadable(run, path, codeOf(cause))
  }
  if (stream.bytesRead < size) throw unreadable(run, path, "it shrank during the upload")
}

/** Follows links. `above` holds the real paths of the folders that are open. */
async function* contentsOf(run: Run, folder: string, above: ReadonlyArray<string>): AsyncGenerator<ScpEntry> {
  const real = await reading<string>(run, folder, realpath)
  if (above.includes(real)) throw unreadable(run, folder, "it links to a folder that holds it")
  for (const name of (await reading<Array<string>>(run, folder, readdir)).toSorted()) {
    yield* entriesOf(run, join(folder, name), name, [...above, real])
  }
}

async function* entriesOf(
  run: Run,
  path: string,
  name: string,
  above: ReadonlyArray<string>,
): AsyncGenerator<ScpEntry> {
  const stats = await inspect(run, path)
  if (stats.isFile()) {
    yield { kind: "file", name, mode: modeOf(stats), size: stats.size, chunks: chunksOf(run, path, stats.size) }
    return
  }
  yield { kind: "folder", name }
  yield* contentsOf(run, path, above)
  yield { kind: "end" }
}

type Transfer = readonly [receiver: string, entries: Iterable<ScpEntry> | AsyncIterable<ScpEntry>]

const transferOf = async (run: Run): Promise<Transfer> => {
  const { config } = run
  const destination = config.string("destination")
  if (!destination) throw new ProvisionerFailure("The destination must not be empty.")
  if (config.has("source") === config.has("content")) {
    throw new ProvisionerFailure("Set exactly one of source and content.")
  }
  const whole = quotePath(destination)
  const name = posix.basename(destination)
  // As in the reference engines, a file sent to "a/b/" becomes a/b/b if a/b is a folder, and otherwise a/b.
  const ofFile = destination.endsWith("/")
    ? `scp -t ${quotePath(posix.join(posix.dirname(destination), name))}`
    : `scp -d -t ${quotePath(posix.dirname(destination))}`

  const content = config.string("content")
  if (content !== undefined) {
    const mode = config.marks("content") === 0 ? "0644" : "0600"
    return [ofFile, [bytesEntry(name, Buffer.from(content), mode)]]
  }
  const source = config.string("source")
  if (!source) throw new ProvisionerFailure("The source must not be empty.")
  const path = localPath(run, source)
  if ((await inspect(run, path)).isFile()) return [ofFile, entriesOf(run, path, name, [])]
  if (/(^|\/)\.?$/.test(source)) return [`mkdir -p ${whole} && scp -r -d -t ${whole}`, contentsOf(run, path, [])]
  return [`scp -r -t ${whole}`, entriesOf(run, path, basename(path), [])]
}

export const file = async (run: Run): Promise<void> => {
  const [receiver, entries] = await transferOf(run)
  await withSession(run, (session) => upload(run, session, receiver, entries))
}
