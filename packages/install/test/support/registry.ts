import { createHash } from "node:crypto"
import * as openpgp from "openpgp"
import { currentPlatform } from "../../src/index.ts"
import { zipOf } from "./archives.ts"
import { answerWith, serve } from "./server.ts"

export const PLATFORM = currentPlatform()
export const OTHER_PLATFORM = "plan9_arm"

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex")

export const makeKey = (options = {}) =>
  openpgp.generateKey({
    type: "ecc",
    curve: "nistP256",
    userIDs: [{ name: "Test" }],
    subkeys: [],
    format: "object",
    ...options,
  })

const defaultKey = await makeKey()
export const KEY_ID = defaultKey.publicKey.getKeyID().toHex().toUpperCase()

export const packageFiles = (type, version, platform = PLATFORM) => ({
  [`terraform-provider-${type}_v${version}`]: `#!/bin/sh\n# ${type} ${version} ${platform}\n`,
  "docs/LICENSE": "Free to use.\n",
})

/** A provider and module registry on loopback, whose namespace is `acme`. */
export const serveRegistry = async () => {
  const server = await serve()
  const { routes, url } = server
  routes.set("/.well-known/terraform.json", { "providers.v1": "/p/", "modules.v1": `${url}/m/`, "login.v1": {} })
  const listing = (path, empty) => routes.get(path) ?? routes.set(path, empty).get(path)

  const addProvider = async (type, version, { key = defaultKey, signer = key, date, protocols = ["5.0"] } = {}) => {
    const zips = [PLATFORM, OTHER_PLATFORM].map((platform) => {
      const [os, arch] = platform.split("_")
      const bytes = zipOf(packageFiles(type, version, platform))
      return { os, arch, filename: `terraform-provider-${type}_${version}_${platform}.zip`, bytes }
    })
    const manifest = { filename: `terraform-provider-${type}_${version}_manifest.json`, bytes: "{}" }
    const sums = Buffer.from(
      [...zips, manifest].map(({ filename, bytes }) => `${sha256(bytes)}  ${filename}\n`).join(""),
    )
    const message = await openpgp.createMessage({ binary: sums })
    const signature = await openpgp.sign({
      message,
      signingKeys: signer.privateKey,
      detached: true,
      format: "binary",
      date,
    })
    const sumsPath = `/files/${type}_${version}_SHA256SUMS`
    routes.set(sumsPath, sums).set(`${sumsPath}.sig`, Buffer.from(signature))
    const platforms = zips.map(({ os, arch }) => ({ os, arch }))
    listing(`/p/acme/${type}/versions`, { versions: [] }).versions.push({ version, protocols, platforms })
    const [own] = zips.map(({ os, arch, filename, bytes }) => {
      const release = {
        protocols,
        os,
        arch,
        filename,
        download_url: `/files/${filename}`,
        shasums_url: url + sumsPath,
        shasums_signature_url: `${url}${sumsPath}.sig`,
        shasum: sha256(bytes),
        signing_keys: { gpg_public_keys: [{ key_id: KEY_ID, ascii_armor: key.publicKey.armor() }] },
      }
      routes.set(release.download_url, bytes).set(`/p/acme/${type}/${version}/download/${os}/${arch}`, release)
      return release
    })
    return { release: own, zipPath: own.download_url, sumsPath }
  }

  const addModule = (name, version, location) => {
    listing(`/m/acme/${name}/any/versions`, { modules: [{ versions: [] }] }).modules[0].versions.push({ version })
    const answer = typeof location === "string" ? answerWith(204, { "x-terraform-get": location }) : location
    routes.set(`/m/acme/${name}/any/${version}/download`, answer)
  }

  /** A `host` block that sends another name here. */
  const standIn = (host) =>
    `host "${host}" {\n services = { "providers.v1" = "${url}/p/", "modules.v1" = "${url}/m/" }\n}\n`

  return { ...server, addProvider, addModule, standIn, source: (type) => `${server.host}/acme/${type}` }
}
