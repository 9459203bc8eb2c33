import { once } from "node:events"
import { createServer } from "node:http"
import { expect, onTestFinished, test } from "vitest"
import { shell } from "./shell.ts"

/** An API server that holds nothing. */
const emptyCluster = async () => {
  const authorizations = new Set()
  const writes = []
  const server = createServer(({ method, url, headers }, response) => {
    if (method !== "GET") writes.push(url)
    authorizations.add(headers.authorization)
    if (url.includes("labelSelector")) response.end('{ "items": [], "metadata": {} }')
    else response.writeHead(404).end('{ "kind": "Status" }')
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  return { authorizations, writes, host: `http://127.0.0.1:${server.address().port}` }
}

test("an exec block in a backend takes variables, and counts as part of the backend", async () => {
  const { authorizations, host } = await emptyCluster()
  const { ok, refused, write } = shell({
    "plugin.sh": `echo '{ "status": { "token": "'$1-$TEAM'" } }'`,
    "terraform.tfvars": 'cluster = "one"',
    "main.tf": `
      variable "cluster" { default = "usual" }
      terraform {
        backend "kubernetes" {
          secret_suffix = "app"
          host          = "${host}"
          exec {
            api_version = "client.authentication.k8s.io/v1"
            command     = "/bin/sh"
            args        = ["plugin.sh", var.cluster]
            env         = { TEAM = "blue" }
          }
        }
      }`,
  })
  await ok("init")
  await ok("workspace list")
  expect([...authorizations]).toEqual(["Bearer one-blue"])
  write({ "terraform.tfvars": 'cluster = "two"' })
  expect(await refused("workspace list")).toContain("The backend block has changed")

  write({ "terraform.tfvars": "" })
  await ok("init -reconfigure")
  write({ "terraform.tfvars": 'cluster = "two' })
  expect(await refused("workspace list")).toContain("terraform.tfvars")
})

test("a cluster is reached through proxy_url", async () => {
  const { authorizations, host } = await emptyCluster()
  const settings = { secret_suffix: "app", host: "http://cluster.example.test", token: "given", proxy_url: host }
  await shell({ "main.tf.json": JSON.stringify({ terraform: { backend: { kubernetes: settings } } }) }).ok("init")
  expect([...authorizations]).toEqual(["Bearer given"])
})

test.for([
  ["http", {}, "TF_HTTP_ADDRESS", "TF_HTTP_PASSWORD"],
  ["kubernetes", { secret_suffix: "app" }, "KUBE_HOST", "KUBE_TOKEN"],
])(
  "a saved plan is bound to its place on a %s server, but not to a local port or a credential",
  async ([type, settings, server, credential]) => {
    const [first, second] = [await emptyCluster(), await emptyCluster()]
    const { ok, run, refused } = shell({
      "main.tf.json": JSON.stringify({ terraform: { backend: { [type]: settings } }, output: { a: { value: 1 } } }),
    })
    const env = { [server]: `${first.host}/one`, [credential]: "the-planner" }
    await ok("init", { env })
    await ok("plan -lock=false -out=saved", { env })
    const elsewhere = { ...env, [server]: `${first.host}/two` }
    expect(await refused("apply saved", { env: elsewhere })).toContain("for another backend")
    expect(first.writes).toEqual([])
    // This server stores nothing, so the apply gets only as far as asking it to.
    await run("apply -lock=false saved", { env: { [server]: `${second.host}/one`, [credential]: "the-applier" } })
    expect(second.writes).toContainEqual(expect.stringMatching(/^\/one/))
  },
)
