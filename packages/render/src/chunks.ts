const CHUNK_LENGTH = 1 << 16

/** Joins small pieces, so that whoever prints them makes few system calls and never holds the whole text. */
export function* inChunks(pieces: Iterable<string>): Generator<string> {
  let chunk = ""
  for (const piece of pieces) {
    chunk += piece
    if (chunk.length < CHUNK_LENGTH) continue
    yield chunk
    chunk = ""
  }
  if (chunk !== "") yield chunk
}
