import { formatKey } from "./address.ts"
import type { InstanceAddress } from "./address.ts"

/** Something for each of many instances. Those of a `count` share an array, as a very large table is slow to reach into. */
export class InstanceMap<T> {
  readonly #counted = new Map<string, Array<T>>()
  readonly #others = new Map<string, T>()

  get({ resource, key, text }: InstanceAddress): T | undefined {
    return typeof key === "number" ? this.#counted.get(resource.text)?.[key] : this.#others.get(text)
  }

  set({ resource, key, text }: InstanceAddress, value: T): void {
    if (typeof key !== "number") return void this.#others.set(text, value)
    let values = this.#counted.get(resource.text)
    // A first store would reserve room for seventeen, and most counts are 1.
    if (!values) this.#counted.set(resource.text, (values = key === 0 ? [value] : []))
    values[key] = value
  }

  /** The text of each address. */
  texts(): Array<string> {
    const counted = [...this.#counted].flatMap(([resource, values]) =>
      Object.keys(values).map((key) => resource + formatKey(Number(key))),
    )
    return [...counted, ...this.#others.keys()]
  }
}
