export interface SourceFile {
  /** As shown to users: relative to the root module's folder. */
  readonly name: string
  readonly text: string
  /** Some comment holds bytes that are not UTF-8, so `text` cannot be written back without loss. */
  readonly lossy?: true
}

/** Offsets into `file.text`, the end exclusive. Lines and columns are worked out only for display. */
export interface Range {
  readonly file: SourceFile
  readonly start: number
  readonly end: number
}

/** Text to parse: a whole file, or the decoded contents of a JSON string in it. */
export interface Excerpt {
  readonly file: SourceFile
  readonly text: string
  /** Where `text` starts in the file. */
  readonly base: number
  /** The file offset of each character, and of the end, where escapes make them differ. */
  readonly offsets: ReadonlyArray<number> | undefined
}

export const wholeFile = (file: SourceFile): Excerpt =>
  file.text.startsWith("\ufeff")
    ? { file, text: file.text.slice(1), base: 1, offsets: undefined }
    : { file, text: file.text, base: 0, offsets: undefined }

export const isJsonFile = (name: string): boolean => name.endsWith(".json")

export const sourceText = (range: Range): string => range.file.text.slice(range.start, range.end)

export const spanning = (first: Range, last: Range): Range => ({ file: first.file, start: first.start, end: last.end })
