import { delimiter, join } from "node:path"
import { createSecureContext, rootCertificates } from "node:tls"
import type { SecureContext } from "node:tls"
import type { Environment } from "../cliConfig/locations.ts"
import { isFile, listFolder, readBytes } from "../disk.ts"
import { InstallFailure } from "../failure.ts"

const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
]

/** Node ignores the system's authorities and SSL_CERT_FILE, where companies put their own. */
export const trustedAuthorities = (env: Environment): SecureContext => {
  const chosen = env["SSL_CERT_FILE"]
  if (chosen && !isFile(chosen)) throw new InstallFailure(`SSL_CERT_FILE names ${chosen}, which is not a file.`)
  const folders = (env["SSL_CERT_DIR"] ?? "").split(delimiter).filter((folder) => folder !== "")
  const paths = [
    chosen || SYSTEM_BUNDLES.find(isFile),
    env["NODE_EXTRA_CA_CERTS"],
    ...folders.flatMap((folder) => listFolder(folder).map((name) => join(folder, name))),
  ]
  const added = paths.flatMap((path) => (path && isFile(path) ? (readBytes(path) ?? []) : []))
  return createSecureContext({ ca: [...rootCertificates, ...added] })
}
