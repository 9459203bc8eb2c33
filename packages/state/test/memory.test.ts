import { expect, test } from "vitest"
import { formatState, memoryStore } from "../src/index.ts"
import { storeContract } from "./contract.ts"
import { namesIn, read, stateOf } from "./support.ts"

storeContract(async () => memoryStore())

test("starts from a state or from its text", async () => {
  for (const initial of [stateOf("a"), formatState(stateOf("a"))]) {
    expect(namesIn((await read(memoryStore(initial))).state)).toEqual(["a"])
  }
})
