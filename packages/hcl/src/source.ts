export interface SourceFile {
  /** As shown to users: relative to the root module's folder. */
  readonly name: string
  readonly text: string
}

/** Offsets into `file.text`, the end exclusive. Lines and columns are worked out only for display. */
export interface Range {
  readonly file: SourceFile
  readonly start: number
  readonly end: number
}
