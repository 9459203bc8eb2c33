import { httpUrl } from "@planwright/network"
import type { Backend } from "../../store/backend.ts"
import { KUBERNETES } from "../arguments.ts"
import { withVariables } from "../environment.ts"
import { guardedSlot } from "../guardedSlot.ts"
import { urlLocation } from "../location.ts"
import { required } from "../settings.ts"
import type { BackendContext } from "../settings.ts"
import { Collection } from "./collection.ts"
import { targetOf } from "./kubeconfig.ts"
import type { KubernetesSettings } from "./kubeconfig.ts"
import { leaseLock } from "./lease.ts"
import type { Lease } from "./lease.ts"
import { StateSecrets } from "./secrets.ts"
import type { Secret, SecretNames } from "./secrets.ts"
import { kubernetesAccess } from "./signIn.ts"

const VARIABLES = {
  namespace: ["KUBE_NAMESPACE"],
  in_cluster_config: ["KUBE_IN_CLUSTER_CONFIG"],
  config_path: ["KUBE_CONFIG_PATH"],
  config_paths: ["KUBE_CONFIG_PATHS"],
  config_context: ["KUBE_CTX"],
  config_context_auth_info: ["KUBE_CTX_AUTH_INFO"],
  config_context_cluster: ["KUBE_CTX_CLUSTER"],
  host: ["KUBE_HOST"],
  insecure: ["KUBE_INSECURE"],
  cluster_ca_certificate: ["KUBE_CLUSTER_CA_CERT_DATA"],
  proxy_url: ["KUBE_PROXY_URL"],
  username: ["KUBE_USER"],
  password: ["KUBE_PASSWORD"],
  token: ["KUBE_TOKEN"],
  client_certificate: ["KUBE_CLIENT_CERT_DATA"],
  client_key: ["KUBE_CLIENT_KEY_DATA"],
}

/** The text goes into an object's name and into label selectors. */
const checkedName = (subject: string, text: string): string => {
  if (/^[a-z\d](?:[a-z\d.-]{0,61}[a-z\d])?$/.test(text)) return text
  throw new Error(`In Kubernetes, ${subject} can have up to 63 small letters, digits, dashes and dots`)
}

export const kubernetesBackend = (given: KubernetesSettings, context: BackendContext): Backend => {
  const settings = withVariables(KUBERNETES, VARIABLES, given, context.env)
  const suffix = checkedName('"secret_suffix"', required(settings.secret_suffix, "secret_suffix"))
  const namespace = checkedName('"namespace"', settings.namespace ?? "default")
  if (/-part-\d+$/.test(suffix)) throw new Error('"secret_suffix" must not end as the parts of a large state do')
  if (settings.exec) required(settings.exec.command, "exec.command")
  const target = targetOf(settings, context)
  const server = httpUrl(target.cluster.server)
  if (!server) throw new Error("The cluster's address must be an http or https URL")
  const access = kubernetesAccess(target, context)

  const root = server.origin + server.pathname.replace(/\/$/, "")
  const secrets = (signal?: AbortSignal): Collection<Secret> =>
    new Collection(`${root}/api/v1/namespaces/${namespace}/secrets`, access, signal)
  const leases = (signal?: AbortSignal): Collection<Lease> =>
    new Collection(`${root}/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`, access, signal)
  const everyWorkspace = { tfstate: "true", tfstateSecretSuffix: suffix }
  const namesOf = (workspace: string): SecretNames => ({
    name: `tfstate-${checkedName("a workspace's name", workspace)}-${suffix}`,
    selector: { ...everyWorkspace, tfstateWorkspace: workspace },
    labels: { "app.kubernetes.io/managed-by": "terraform", ...Object.fromEntries(settings.labels ?? []) },
  })

  return {
    location: `${urlLocation(server)} ${namespace} ${suffix}`,
    open: async (workspace) =>
      guardedSlot((signal) => {
        const names = namesOf(workspace)
        const state = new StateSecrets(secrets(signal), names)
        return {
          name: `the Secret ${namespace}/${names.name} at ${server.host}${server.pathname.replace(/\/$/, "")}`,
          read: () => state.read(),
          writeIfUnchanged: (bytes) => state.writeIfUnchanged(bytes),
          lock: leaseLock(leases(signal), `lock-${names.name}`, { ...names.labels, ...names.selector }),
        }
      }),
    workspaces: async () =>
      (await secrets().list(everyWorkspace)).flatMap(({ labels }) => labels?.["tfstateWorkspace"] ?? []),
    deleteWorkspace: async (workspace) => {
      const names = namesOf(workspace)
      await new StateSecrets(secrets(), names).delete()
      await leases().delete(`lock-${names.name}`)
    },
  }
}
