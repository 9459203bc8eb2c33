import {
  BUILTIN_PROVIDER,
  instanceAddress,
  parseSelector,
  providerAddress,
  remembered,
  resourceAddress,
  rootModule,
  TERRAFORM_REGISTRY,
} from "@planwright/model"
import type { InstanceKey, ModuleAddress, ProviderAddress, ResourceAddress } from "@planwright/model"
import { dynamicType, valueFromJson, valueToJson } from "@planwright/values"
import type { Json, Path, PathStep } from "@planwright/values"
import type { JsonScanner } from "@planwright/values"
import type { ObjectAddress, StoredObject } from "../object.ts"
import { array, flag, jsonFields, object, optionalText, quote, texts } from "./layout.ts"
import type { Field } from "./layout.ts"

const PROVIDER =
  /^((?:module\.[^.[\]]+\.)*)provider(?:\["([^"/]+\/[^"/]+(?:\/[^"/]+)?)"\]|\.([^.[\]]+))(?:\.([^.[\]]+))?(\[.+\])?$/s

/** Before version 0.13 a provider had only a name. The namespace `-` stands for that. */
const legacySource = (name: string): string =>
  name === "terraform" ? BUILTIN_PROVIDER : `${TERRAFORM_REGISTRY}/-/${name}`

export const parseProvider = (text: string): ProviderAddress | undefined => {
  const [, modules, written, legacy, alias, keyText] = PROVIDER.exec(text) ?? []
  if (modules === undefined) return undefined
  const key = keyText && parseSelector(`a.b${keyText}`).value?.key
  if (keyText && key === undefined) return undefined
  const source = written?.split("/").length === 2 ? `${TERRAFORM_REGISTRY}/${written}` : written
  return providerAddress(modules.slice(0, -1), source?.toLowerCase() ?? legacySource(legacy!), alias, key)
}

const readStep = (scanner: JsonScanner): PathStep => {
  const step = scanner.json()
  const [type, value] = step instanceof Map ? [step.get("type"), step.get("value")] : []
  if (type === "get_attr" && typeof value === "string") return value
  if (type !== "index") return scanner.fail("a sensitive path has a step of an unknown kind")
  return scanner.accept(valueFromJson(value ?? null, dynamicType), "a key in a sensitive path")
}

const stepJson = (step: PathStep): string =>
  typeof step === "string"
    ? `{"type":"get_attr","value":${quote(step)}}`
    : `{"type":"index","value":${valueToJson(step, dynamicType)}}`

export const pathJson = (path: Path): string => array(path.map(stepJson))

const NONE: ReadonlyArray<never> = []

/** An entry of `instances`. Its provider is absent when the resource names one for all. */
interface InstanceEntry {
  readonly key: InstanceKey
  readonly deposed: string | undefined
  readonly provider: ProviderAddress | undefined
  readonly rest: Omit<StoredObject, "provider">
}

export interface ResourceEntry {
  readonly address: ResourceAddress
  readonly objects: ReadonlyArray<ObjectAddress & { readonly object: StoredObject }>
  readonly extra: Map<string, Json> | undefined
}

/** Reads entries of `resources`. What many objects have in common is built once. */
export class ResourceReader {
  readonly #modules = new Map<string, ModuleAddress>()
  readonly #providers = new Map<string, ProviderAddress>()
  readonly #dependencies = new Map<string, ReadonlyArray<string>>()
  readonly #names = new Map<string, string>()
  readonly #paths = new Map<string, ReadonlyArray<Path>>()

  read(scanner: JsonScanner): ResourceEntry {
    let module = rootModule
    let [mode, type, name] = ["", "", ""]
    let provider: ProviderAddress | undefined
    let instances: ReadonlyArray<InstanceEntry> = NONE
    let extra: Map<string, Json> | undefined
    scanner.fields((field) => {
      if (field === "mode") mode = scanner.string()
      else if (field === "type") type = scanner.string()
      else if (field === "name") name = scanner.string()
      else if (field === "module") module = this.#module(scanner)
      else if (field === "provider") provider = this.#provider(scanner)
      else if (field === "instances") instances = scanner.list(() => this.#instance(scanner))
      else if (field === "each")
        scanner.raw() // Long obsolete: the keys say the same.
      else (extra ??= new Map()).set(field, scanner.json())
    })
    if (mode !== "managed" && mode !== "data" && mode !== "ephemeral") scanner.fail("a resource has no valid mode")
    if (type === "" || name === "") scanner.fail("a resource lacks its type or its name")
    const address = resourceAddress(module, { mode, type, name })
    const objects = (mode === "ephemeral" ? NONE : instances).map((entry) => ({
      address: instanceAddress(address, entry.key),
      deposed: entry.deposed,
      object: {
        provider: entry.provider ?? provider ?? scanner.fail(`${address.text} has no provider`),
        ...entry.rest,
      },
    }))
    return { address, objects, extra }
  }

  #module(scanner: JsonScanner): ModuleAddress {
    if (scanner.null()) return rootModule
    return scanner.shared(this.#modules, () => {
      const text = scanner.string()
      if (text === "") return rootModule
      const selected = parseSelector(text).value
      return selected && !selected.resource ? selected.module : scanner.fail("a module address is not valid")
    })
  }

  #provider(scanner: JsonScanner): ProviderAddress | undefined {
    const text = scanner.null() ? "" : scanner.string()
    if (text === "") return undefined
    const address = this.#providers.get(text) ?? parseProvider(text) ?? scanner.fail("a provider address is not valid")
    this.#providers.set(text, address)
    return address
  }

  /** In a deep graph these lists are most of a state, so the runtime's own parser reads them. */
  #blockList(scanner: JsonScanner): ReadonlyArray<string> {
    const text = scanner.raw()
    return remembered(this.#dependencies, text, () => {
      const written: unknown = JSON.parse(text) ?? []
      if (!Array.isArray(written) || !written.every((name) => typeof name === "string"))
        return scanner.fail("dependencies are not a list of strings")
      return written.map((name) => remembered(this.#names, name, () => name.toWellFormed())).sort()
    })
  }

  #instance(scanner: JsonScanner): InstanceEntry {
    let key: InstanceKey
    let deposed: string | undefined
    let provider: ProviderAddress | undefined
    let identity: string | undefined
    let identityVersion = 0
    let json: string | undefined
    let flat: Map<string, string> | undefined
    let extra: Map<string, Json> | undefined
    const rest: { -readonly [Name in keyof InstanceEntry["rest"]]: StoredObject[Name] } = {
      version: 0,
      attributes: "{}",
      tainted: false,
      sensitivePaths: NONE,
      private: undefined,
      identity: undefined,
      dependencies: NONE,
      createBeforeDestroy: false,
      skipDestroy: false,
      extra: undefined,
    }
    scanner.fields((field) => {
      const read = <T>(value: () => T): T | undefined => (scanner.null() ? undefined : value())
      switch (field) {
        case "index_key":
          return (key = read(() => (scanner.atString ? scanner.string() : scanner.wholeNumber())))
        case "status": {
          const status = read(() => scanner.string())
          if (status && status !== "tainted") scanner.fail("an object has an unknown status")
          return (rest.tainted = status === "tainted")
        }
        case "deposed":
          return (deposed = read(() => scanner.string()) || undefined)
        case "provider":
          return (provider = this.#provider(scanner))
        case "schema_version":
          return (rest.version = read(() => scanner.wholeNumber()) ?? 0)
        case "attributes":
          return (json = read(() => scanner.raw()))
        case "attributes_flat":
          return scanner.fields((name) => (flat ??= new Map()).set(name, scanner.string()))
        case "sensitive_attributes":
          return (rest.sensitivePaths = scanner.shared(this.#paths, () =>
            scanner.list(() => scanner.list(() => readStep(scanner))),
          ))
        case "identity_schema_version":
          return (identityVersion = read(() => scanner.wholeNumber()) ?? 0)
        case "identity":
          return (identity = read(() => scanner.raw()))
        case "private": {
          const text = read(() => scanner.string())
          if (text && !/^[A-Za-z\d+/]+={0,2}$/.test(text)) scanner.fail("private data is not in base64")
          return (rest.private = text ? Buffer.from(text, "base64") : undefined)
        }
        case "dependencies":
          return (rest.dependencies = this.#blockList(scanner))
        case "create_before_destroy":
          return (rest.createBeforeDestroy = read(() => scanner.boolean()) ?? false)
        case "skip_destroy":
          return (rest.skipDestroy = read(() => scanner.boolean()) ?? false)
        default:
          return (extra ??= new Map()).set(field, scanner.json())
      }
    })
    if (json !== undefined && !json.startsWith("{")) scanner.fail("an object's attributes are not a JSON object")
    rest.attributes = json ?? flat ?? new Map()
    rest.identity = identity === undefined ? undefined : { version: identityVersion, json: identity }
    rest.extra = extra
    return { key, deposed, provider, rest }
  }
}

export const resourceFields = ({ module, mode, type, name }: ResourceAddress): Array<Field> => [
  ["module", optionalText(module.text)],
  ["mode", quote(mode)],
  ["type", quote(type)],
  ["name", quote(name)],
]

export const keyJson = (key: InstanceKey): string | undefined =>
  typeof key === "string" ? quote(key) : typeof key === "number" ? String(key) : undefined

const flatJson = (flat: ReadonlyMap<string, string>): string =>
  object(Array.from(flat, ([name, text]) => [name, quote(text)]))

/** An entry of `instances`, in the order of the reference engines. */
export const instanceFields = (
  { address, deposed }: ObjectAddress,
  stored: StoredObject,
  provider: ProviderAddress | undefined,
): Array<Field> => [
  ["index_key", keyJson(address.key)],
  ["status", stored.tainted ? '"tainted"' : undefined],
  ["deposed", optionalText(deposed)],
  ["provider", optionalText(provider?.text)],
  ["schema_version", String(stored.version)],
  typeof stored.attributes === "string"
    ? ["attributes", stored.attributes]
    : ["attributes_flat", flatJson(stored.attributes)],
  ["sensitive_attributes", array(stored.sensitivePaths.map(pathJson))],
  ["identity_schema_version", String(stored.identity?.version ?? 0)],
  ["identity", stored.identity?.json],
  ["private", optionalText(stored.private && Buffer.from(stored.private).toString("base64"))],
  ["dependencies", stored.dependencies.length > 0 ? texts(stored.dependencies) : undefined],
  ["create_before_destroy", flag(stored.createBeforeDestroy)],
  ["skip_destroy", flag(stored.skipDestroy)],
  ...jsonFields(stored.extra),
]
