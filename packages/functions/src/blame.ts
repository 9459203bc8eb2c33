import type { HclFunction } from "@planwright/hcl"

/** When one of these fails, the reference engines point at the line where its call starts. */
const BLAMED_AS_A_WHOLE = new Set(
  `base64decode base64gunzip chunklist cidrcontains cidrhost cidrnetmask cidrsubnet coalescelist contains csvdecode
  element flatten format formatlist indent index jsondecode length log matchkeys merge pathexpand replace sort substr
  timeadd urldecode uuidv5 values yamldecode zipmap`.split(/\s+/),
)

export const withBlame = (name: string, fn: HclFunction): HclFunction =>
  BLAMED_AS_A_WHOLE.has(name) ? { ...fn, blamesCall: true } : fn
