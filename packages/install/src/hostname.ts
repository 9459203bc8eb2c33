import { OPENTOFU_REGISTRY, TERRAFORM_REGISTRY } from "@planwright/model"

/** In lower-case ASCII and without the default port, so that equal hosts compare equal. Undefined if malformed. */
export const normalHost = (text: string): string | undefined =>
  /^[\p{L}\p{N}_.-]+(:\d+)?$/u.test(text) && URL.canParse(`https://${text}`)
    ? new URL(`https://${text}`).host
    : undefined

export const isDefaultRegistry = (host: string): boolean => host === OPENTOFU_REGISTRY || host === TERRAFORM_REGISTRY
