/** A number as it was written, since a double would round it. */
export class JsonNumber {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

/** Text that is JSON already, to be written as part of a larger document. */
export class RawJson {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

export type Json = null | boolean | string | JsonNumber | Array<Json> | Map<string, Json>
