import type { Diagnostic } from "@planwright/diagnostics"
import { markerIn, sealMarker } from "../format/marker.ts"
import type { StateSlot } from "../store/backend.ts"
import { type CopyPlaces, findCopies, lineageOf, rewriteCopies } from "./copies.ts"
import { envelopeIn } from "./encryption.ts"
import type { Encryption, Label } from "./encryption.ts"

/** Both come before anything else that a snapshot can hold. A copy may have them in another order. */
const [SERIAL, LINEAGE] = [/"serial":\s*(\d+)/, /"lineage":\s*("(?:[^"\\]|\\.)*")/]

export const labelOf = (snapshot: Uint8Array): Label => {
  const head = new TextDecoder().decode(snapshot.subarray(0, 1024))
  return { serial: Number(SERIAL.exec(head)?.[1] ?? 0), lineage: JSON.parse(LINEAGE.exec(head)?.[1] ?? '""') as string }
}

/**
 * Stores only what is encrypted, and answers with what is not. When it replaces a state that took a fallback to
 * read, it also rewrites the copies of that state in `places`, and says so in `warnings`.
 */
export const sealedSlot = (
  slot: StateSlot,
  encryption: Encryption,
  places: CopyPlaces,
  warnings: Array<Diagnostic>,
): StateSlot => {
  let isOutdated = false
  let outdatedLineage: string | undefined
  const seal = async (plain: Uint8Array): Promise<Uint8Array> => (await encryption.sealer()).seal(plain, labelOf(plain))
  const reveal = async (stored: Uint8Array, name: string): Promise<Uint8Array> =>
    envelopeIn(stored) ? (await encryption.unseal(stored, name)).plain : stored
  const renew = async (stored: Uint8Array, name: string): Promise<Uint8Array> => {
    if (!envelopeIn(stored)) return encryption.encrypts ? seal(stored) : stored
    const unsealed = await encryption.unseal(stored, name)
    return unsealed.isOutdated ? seal(unsealed.plain) : stored
  }
  slot.sealBackups?.(async (previous) => {
    if (!envelopeIn(previous)) return seal(previous)
    // The file that is replaced may be another state, whose key is not known here.
    return isOutdated ? renew(previous, slot.name).catch(() => previous) : previous
  })
  return {
    name: slot.name,
    read: async () => {
      const stored = await slot.read()
      if (!stored?.length || markerIn(stored)) return stored
      const unsealed = await encryption.unseal(stored, slot.name)
      isOutdated = unsealed.isOutdated
      outdatedLineage = isOutdated ? lineageOf(unsealed.plain) : undefined
      return unsealed.plain
    },
    write: async (bytes) => {
      // Before the state, so that after a kill the next run still finds a reason to look for them.
      if (outdatedLineage !== undefined && !slot.isCopying?.())
        warnings.push(...(await rewriteCopies(await findCopies(places, slot.name, outdatedLineage, reveal), renew)))
      outdatedLineage = undefined
      const marker = markerIn(bytes) && (await sealMarker(new TextDecoder().decode(bytes), seal))
      await slot.write(marker ? Buffer.from(marker) : await seal(bytes))
      isOutdated = false
    },
    isCopying: () => isOutdated || (slot.isCopying?.() ?? false),
  }
}
