import { CallFailure } from "@planwright/hcl"
import { listValue, objectType, objectValue, stringType, stringValue, type Value } from "@planwright/values"

const invalid = (text: string, at: number, problem: string): CallFailure =>
  new CallFailure(`The CSV is invalid at line ${text.slice(0, at).split("\n").length}: ${problem}.`, 0)

/** RFC 4180 records, all as long as the first. Empty lines are skipped. */
const recordsOf = (source: string): Array<Array<string>> => {
  const text = source.replace(/\r(\n|$)/g, "$1")
  const bare = /[^",\n]*/y
  const records: Array<Array<string>> = []
  let at = 0

  const field = (): string => {
    const start = at
    if (text[at] !== '"') {
      bare.lastIndex = at
      bare.test(text)
      return text.slice(start, (at = bare.lastIndex))
    }
    while (text[at] === '"') {
      at = text.indexOf('"', at + 1) + 1
      if (at === 0) throw invalid(text, start, "a quote is never closed")
    }
    return text.slice(start + 1, at - 1).replaceAll('""', '"')
  }

  for (; at < text.length; at++) {
    if (text[at] === "\n") continue
    const record = [field()]
    while (text[at] === ",") {
      at++
      record.push(field())
    }
    if (at < text.length && text[at] !== "\n") throw invalid(text, at, "quotes must enclose a whole field")
    const width = (records[0] ?? record).length
    if (record.length !== width) throw invalid(text, at, `it has ${record.length} fields, and the header has ${width}`)
    records.push(record)
  }
  return records
}

export const decodeCsv = (text: string): Value => {
  const [header, ...rows] = recordsOf(text)
  if (!header) throw new CallFailure("The CSV has no header line.", 0)
  const names = header.map((name) => name.normalize())
  if (new Set(names).size < names.length) throw new CallFailure("The CSV has two columns of the same name.", 0)
  return listValue(
    objectType(names.map((name) => [name, stringType])),
    rows.map((row) => objectValue(row.map((field, column) => [names[column]!, stringValue(field)]))),
  )
}
