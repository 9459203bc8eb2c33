// The parts of a store's `location`. It leaves out whatever may differ between two runs that reach the same state.
import { namesCredential } from "@planwright/model"

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1|\[::1\])$/i

/** A tunnel or a proxy on this machine often gets a new port for each job, so there the port says nothing. */
export const serverAt = (host: string, port: string | number | undefined): string =>
  LOOPBACK.test(host) ? "localhost" : `${host.toLowerCase()}:${port}`

/** The server and the path of a URL. */
export const urlLocation = ({ hostname, port, pathname }: URL): string =>
  serverAt(hostname, port) + pathname.replace(/\/$/, "")

/** The parameters of a signed URL: its signature, its signer and its term, as the large clouds name them. */
const SIGNING =
  /^(x-(amz|goog)-.*|sig|s[tepv]|sk(oid|tid|t|e|s|v)|expires|jwt|.*(signature|credentials?|access_?(key)?_?id))$/i

/** The parameters that can tell two states apart. */
export const placeParameters = ({ searchParams }: URL): string => {
  const kept = new URLSearchParams([...searchParams].filter(([name]) => !namesCredential(name) && !SIGNING.test(name)))
  kept.sort()
  return kept.toString()
}
