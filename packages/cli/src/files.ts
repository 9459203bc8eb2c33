import { closeSync, fchmodSync, fstatSync, openSync, readFileSync, writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { decodeSource } from "@planwright/hcl"
import type { Context } from "./command.ts"
import { Refusal, refusing } from "./refusal.ts"

export const readBytes = ({ dir }: Context, path: string): Buffer =>
  refusing(`Cannot read the file ${JSON.stringify(path)}`, () => readFileSync(resolve(dir, path)))

/** In whichever encoding a configuration file may have. */
export const readText = (context: Context, path: string): string => {
  const { value, diagnostics } = decodeSource(path, readBytes(context, path))
  if (diagnostics[0]) throw new Refusal(diagnostics[0].summary, diagnostics[0].detail)
  return value.text
}

export const readStandardInput = async ({ io }: Context): Promise<Buffer> =>
  Buffer.concat(
    (await io.stdin().toArray({ signal: io.signal }).catch(cannotRead)).map((chunk: Buffer | string) =>
      Buffer.from(chunk),
    ),
  )

const cannotRead = (cause: Error): never => {
  throw new Refusal("Cannot read standard input", `${cause.message}.`)
}

/** For what can hold secrets. A file that is there already becomes private too. */
export const writePrivate = ({ dir }: Context, path: string, contents: Uint8Array | string): void =>
  refusing(`Cannot write the file ${JSON.stringify(path)}`, () => {
    const file = openSync(resolve(dir, path), "w", 0o600)
    try {
      const stats = fstatSync(file)
      if (stats.isFile() && stats.uid === process.getuid?.()) fchmodSync(file, 0o600)
      writeFileSync(file, contents)
    } finally {
      closeSync(file)
    }
  })
