import * as Effect from "effect/Effect"
import type { Encryption } from "../encryption/encryption.ts"
import { stateError } from "./error.ts"
import type { StateError } from "./error.ts"
import type { StateStore } from "./store.ts"

export const encryptedStore = (
  store: StateStore,
  encryption: Encryption | undefined,
): Effect.Effect<StateStore, StateError> => {
  if (!encryption) return Effect.succeed(store)
  if (store.encrypted) return Effect.succeed({ ...store, ...store.encrypted(encryption), location: store.location })
  return Effect.fail(stateError("Cannot encrypt the state", "Only a store that comes from makeStore can be encrypted."))
}
