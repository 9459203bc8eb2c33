import { expect, it } from "vitest"
import { ANY_KEY, childModule, instanceAddress, InstanceMap, resourceAddress, rootModule } from "../src/index.ts"

const name = { mode: "managed", type: "t", name: "a" }
const inRoot = (key) => instanceAddress(resourceAddress(rootModule, name), key)
const inModule = (key) => instanceAddress(resourceAddress(childModule(rootModule, "m", 0), name), key)

it("tells apart every kind of key, in every module", () => {
  const addresses = [7, 0, "0", undefined, ANY_KEY, 2 ** 40].flatMap((key) => [inRoot(key), inModule(key)])
  const map = new InstanceMap()
  addresses.forEach((address, index) => map.set(address, index))

  expect(addresses.map((address) => map.get(address))).toEqual([...addresses.keys()])
  expect(map.get(inRoot(1))).toBeUndefined()
  expect(map.texts().toSorted()).toEqual(addresses.map(({ text }) => text).toSorted())
})

it("keeps the latest value of an instance", () => {
  const map = new InstanceMap()
  for (const value of ["old", "new"]) map.set(inRoot(0), value)

  expect([map.get(inRoot(0)), map.texts()]).toEqual(["new", ["t.a[0]"]])
})
