import type { Message } from "./protobuf.ts"

/** A byte that says whether the message is compressed, which it never is, and its length. */
const HEADER = 5

export const CANCELLED = 1
export const UNIMPLEMENTED = 12
export const INTERNAL = 13

export const frame = <T>(type: Message<T>, value: T): Buffer => {
  const encoded = type.encode(value, HEADER)
  const framed = Buffer.from(encoded.buffer, encoded.byteOffset, encoded.length)
  framed[0] = 0
  framed.writeUInt32BE(framed.length - HEADER, 1)
  return framed
}

/**
 * Gives a listener for chunks that passes on whole records: a header, and as many bytes as `sizeAt` reads from that.
 * A large one is copied once.
 */
export const delimited = (
  header: number,
  sizeAt: (data: Buffer, at: number) => number,
  receive: (record: Buffer) => void,
): ((chunk: Buffer) => void) => {
  let chunks: Array<Buffer> = []
  let held = 0
  let needed = header
  return (chunk) => {
    chunks.push(chunk)
    held += chunk.length
    if (held < needed) return
    const data = chunks.length === 1 ? chunk : Buffer.concat(chunks, held)
    for (let at = 0; ; at += needed) {
      held = data.length - at
      needed = header + (held < header ? 0 : sizeAt(data, at))
      if (held < needed) {
        chunks = held === 0 ? [] : [data.subarray(at)]
        return
      }
      receive(data.subarray(at, at + needed))
    }
  }
}

const messageSize = (data: Buffer, at: number): number => data.readUInt32BE(at + 1)

/** Gives a listener for a gRPC stream's chunks that passes on whole messages. */
export const unframe = (receive: (message: Buffer) => void): ((chunk: Buffer) => void) =>
  delimited(HEADER, messageSize, (framed) => receive(framed.subarray(HEADER)))
