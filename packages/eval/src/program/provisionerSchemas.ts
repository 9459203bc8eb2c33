import { blockSchema } from "@planwright/model"
import type { AttributeSchema, BlockSchema } from "@planwright/model"
import { boolType, listType, mapType, numberType, stringType } from "@planwright/values"
import type { Type } from "@planwright/values"

const optional = (type: Type, ...names: ReadonlyArray<string>): Array<[string, AttributeSchema]> =>
  names.map((name) => [name, { type, optional: true }])

const required = (name: string): [string, AttributeSchema] => [name, { type: stringType, required: true }]

export const provisionerSchema = (type: string): BlockSchema | undefined => {
  switch (type) {
    case "local-exec":
      return blockSchema([
        required("command"),
        ...optional(listType(stringType), "interpreter"),
        ...optional(stringType, "working_dir"),
        ...optional(mapType(stringType), "environment"),
        ...optional(boolType, "quiet"),
      ])
    case "remote-exec":
      return blockSchema([...optional(listType(stringType), "inline", "scripts"), ...optional(stringType, "script")])
    case "file":
      return blockSchema([required("destination"), ...optional(stringType, "source", "content")])
    default:
      return undefined
  }
}

const LOGIN = ["user", "password", "private_key", "certificate", "host_key"]

/** A provisioner's own block only `amends` that of its resource, if there is one, and then needs no host. */
export const connectionSchema = (amends: boolean): BlockSchema =>
  blockSchema([
    ...(amends ? optional(stringType, "host") : [required("host")]),
    ...optional(stringType, "bastion_host", ...LOGIN, ...LOGIN.map((name) => `bastion_${name}`)),
    ...optional(stringType, "type", "timeout", "script_path", "target_platform", "agent_identity", "cacert"),
    ...optional(stringType, "proxy_scheme", "proxy_host", "proxy_user_name", "proxy_user_password"),
    ...optional(numberType, "port", "bastion_port", "proxy_port"),
    ...optional(boolType, "agent", "https", "insecure", "use_ntlm"),
  ])
