import { parseSelector } from "@planwright/model"
import type { CheckResult } from "@planwright/model"
import { compareStrings } from "@planwright/values"
import { keyJson } from "./modules.ts"
import { nonEmpty, streamedList } from "./stream.ts"
import type { Streamed, Writable } from "./stream.ts"

// `output.url`, `var.size` and `check.health` have the form of a resource's address, so one parser reads them all.
const checkJson = ({ kind, block, status, objects }: CheckResult): Writable => {
  const parsed = parseSelector(block).value
  const resource = kind === "resource" ? parsed?.resource : undefined
  const instances = (objects ?? []).map((object) => {
    const instance = object.address === block ? parsed : parseSelector(object.address).value
    return {
      address: {
        instance_key: keyJson(instance?.key),
        module: instance?.module.text || undefined,
        to_display: object.address,
      },
      status: object.status,
      problems: nonEmpty(object.failures.map((message) => ({ message }))),
    }
  })
  return {
    address: {
      kind: kind === "output" ? "output_value" : kind,
      mode: resource?.mode,
      module: parsed?.module.text || undefined,
      name: parsed?.resource?.name,
      to_display: block,
      type: resource?.type,
    },
    status,
    instances: nonEmpty(instances),
  }
}

export const checksJson = (checks: ReadonlyArray<CheckResult>): Streamed | undefined =>
  streamedList(
    checks.toSorted((a, b) => compareStrings(a.block, b.block)),
    checkJson,
  )
