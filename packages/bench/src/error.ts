/** A benchmark that could not be run or read, or whose engines did different things. */
export class BenchError extends Error {
  override readonly name = "BenchError"
}
