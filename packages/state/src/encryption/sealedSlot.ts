import type { Diagnostic } from "@planwright/diagnostics"
import { markerIn, sealMarker } from "../format/marker.ts"
import type { StateSlot } from "../store/backend.ts"
import { sealCopies } from "./clearCopies.ts"
import { envelopeIn } from "./encryption.ts"
import type { Encryption, Label } from "./encryption.ts"

/** Both come before anything else that a snapshot can hold. */
const LABEL = /"serial": (\d+),\s*"lineage": ("(?:[^"\\]|\\.)*")/

export const labelOf = (snapshot: Uint8Array): Label => {
  const [, serial = "0", lineage = '""'] = LABEL.exec(new TextDecoder().decode(snapshot.subarray(0, 1024))) ?? []
  return { serial: Number(serial), lineage: JSON.parse(lineage) as string }
}

/**
 * Stores only what is encrypted, and answers with what is not. When it replaces a state in clear, it also encrypts
 * the copies of that state in `folders`, and adds to `warnings` if it cannot.
 */
export const sealedSlot = (
  slot: StateSlot,
  encryption: Encryption,
  folders: Iterable<string>,
  warnings: Array<Diagnostic>,
): StateSlot => {
  let isOutdated = false
  let clearLineage = ""
  const seal = async (plain: Uint8Array): Promise<Uint8Array> => (await encryption.sealer()).seal(plain, labelOf(plain))
  slot.sealBackups?.(async (previous) => (envelopeIn(previous) ? previous : seal(previous)))
  return {
    name: slot.name,
    read: async () => {
      const stored = await slot.read()
      if (!stored?.length || markerIn(stored)) return stored
      const unsealed = await encryption.unseal(stored, slot.name)
      isOutdated = unsealed.isOutdated
      clearLineage = isOutdated && encryption.encrypts && !envelopeIn(stored) ? labelOf(stored).lineage : ""
      return unsealed.plain
    },
    write: async (bytes) => {
      // Before the state, so that after a kill the next run still finds a reason to look for them.
      if (clearLineage !== "") warnings.push(...(await sealCopies(folders, clearLineage, seal)))
      clearLineage = ""
      const marker = markerIn(bytes) && (await sealMarker(new TextDecoder().decode(bytes), seal))
      await slot.write(marker ? Buffer.from(marker) : await seal(bytes))
      isOutdated = false
    },
    isCopying: () => isOutdated || (slot.isCopying?.() ?? false),
  }
}
