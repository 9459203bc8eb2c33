import { readFileSync } from "node:fs"
import { homedir } from "node:os"
import { resolve } from "node:path"
import type { S3ClientConfig } from "@aws-sdk/client-s3"
import type { fromIni } from "@aws-sdk/credential-providers"
import type { ROLE, S3 } from "../arguments.ts"
import { required } from "../settings.ts"
import type { BackendContext, Settings } from "../settings.ts"

export type S3Settings = Settings<typeof S3>

type Credentials = Awaited<ReturnType<ReturnType<typeof fromIni>>>
export type Source = () => Promise<Credentials>

/** What the clients of every service have in common. */
export type ClientOptions = Pick<
  S3ClientConfig,
  "maxAttempts" | "retryMode" | "useFipsEndpoint" | "useDualstackEndpoint" | "requestHandler"
> & { readonly region: string; readonly endpoint: string | undefined }

const providers = (): Promise<typeof import("@aws-sdk/credential-providers")> => import("@aws-sdk/credential-providers")

export const userPath = (path: string, { rootDir, env }: BackendContext): string =>
  resolve(
    rootDir,
    path.replace(/^~(?=\/)/, () => env["HOME"] ?? homedir()),
  )

const UNIT_SECONDS = { h: 3600, m: 60, s: 1 }

const seconds = (duration: string): number => {
  if (!/^(\d+(\.\d+)?[hms])+$/.test(duration)) throw new Error('A role\'s "duration" must be written like "1h30m"')
  let total = 0
  for (const [, amount, unit] of duration.matchAll(/([\d.]+)([hms])/g))
    total += Number(amount) * UNIT_SECONDS[unit as "h"]
  return Math.round(total)
}

interface Role {
  readonly arn: string
  readonly session: string
  readonly duration: number | undefined
  readonly policy: string | undefined
  readonly policyArns: Array<{ arn: string }> | undefined
}

const readRole = (role: Settings<typeof ROLE>): Role => ({
  arn: required(role.role_arn, "role_arn"),
  session: role.session_name ?? `planwright-${Date.now()}`,
  duration: role.duration === undefined ? undefined : seconds(role.duration),
  policy: role.policy,
  policyArns: role.policy_arns?.map((arn) => ({ arn })),
})

const webIdentity = (settings: S3Settings, context: BackendContext, clientConfig: ClientOptions): Source => {
  const { env } = context
  const given = settings.assume_role_with_web_identity ?? {}
  const role = readRole({
    ...given,
    role_arn: given.role_arn ?? env["AWS_ROLE_ARN"],
    session_name: given.session_name ?? env["AWS_ROLE_SESSION_NAME"],
  })
  const file = given.web_identity_token_file ?? env["AWS_WEB_IDENTITY_TOKEN_FILE"]
  required(given.web_identity_token ?? file, "web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE")
  return async () =>
    (await providers()).fromWebToken({
      roleArn: role.arn,
      roleSessionName: role.session,
      durationSeconds: role.duration,
      policy: role.policy,
      policyArns: role.policyArns,
      webIdentityToken: given.web_identity_token ?? readFileSync(userPath(file!, context), "utf8").trim(),
      clientConfig,
    })()
}

const sharedProfile = (settings: S3Settings, context: BackendContext, clientConfig: ClientOptions): Source => {
  const { env } = context
  const file = (name: "shared_config_files" | "shared_credentials_files", otherwise: string): string => {
    const [first = otherwise, second] = settings[name] ?? []
    if (second !== undefined) throw new Error(`More than one file in "${name}" is not supported`)
    return userPath(first, context)
  }
  const credentialsFile = settings.shared_credentials_file ?? env["AWS_SHARED_CREDENTIALS_FILE"]
  const init = {
    profile: settings.profile ?? (env["AWS_PROFILE"] || "default"),
    filepath: file("shared_credentials_files", credentialsFile || "~/.aws/credentials"),
    configFilepath: file("shared_config_files", env["AWS_CONFIG_FILE"] || "~/.aws/config"),
    clientConfig,
  }
  return async () => (await providers()).fromIni(init)()
}

/** The credentials of the container or the machine. */
const ambient = async (settings: S3Settings, { env }: BackendContext): Promise<Credentials> => {
  const { fromHttp, fromInstanceMetadata } = await providers()
  const container = {
    awsContainerCredentialsFullUri: env["AWS_CONTAINER_CREDENTIALS_FULL_URI"],
    awsContainerCredentialsRelativeUri: env["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"],
    awsContainerAuthorizationToken: env["AWS_CONTAINER_AUTHORIZATION_TOKEN"],
    awsContainerAuthorizationTokenFile: env["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
  }
  if (container.awsContainerCredentialsFullUri || container.awsContainerCredentialsRelativeUri)
    return fromHttp(container)()
  const none = new Error("No AWS credentials were found in the backend's arguments, the environment or a profile")
  if (settings.skip_metadata_api_check ?? env["AWS_EC2_METADATA_DISABLED"]?.toLowerCase() === "true") throw none
  return fromInstanceMetadata()().catch(() => Promise.reject(none))
}

const baseSource = (settings: S3Settings, context: BackendContext, sts: ClientOptions): Source => {
  const { env } = context
  const keys = (id: string | undefined, secret: string | undefined, token: string | undefined): Source => {
    const accessKeyId = required(id, "access_key", "AWS_ACCESS_KEY_ID")
    const secretAccessKey = required(secret, "secret_key", "AWS_SECRET_ACCESS_KEY")
    return async () => ({ accessKeyId, secretAccessKey, sessionToken: token || undefined })
  }
  if (settings.assume_role_with_web_identity) return webIdentity(settings, context, sts)
  if (settings.access_key ?? settings.secret_key) return keys(settings.access_key, settings.secret_key, settings.token)
  const profile = sharedProfile(settings, context, sts)
  if (settings.profile) return profile
  if (env["AWS_ACCESS_KEY_ID"])
    return keys(env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"], env["AWS_SESSION_TOKEN"])
  if (env["AWS_WEB_IDENTITY_TOKEN_FILE"]) return webIdentity(settings, context, sts)
  if (env["AWS_PROFILE"]) return profile
  return () =>
    profile().catch((cause) => {
      // A default profile that is there but broken must not give way to the machine's own role.
      if ((cause as { tryNextLink?: boolean }).tryNextLink !== true) throw cause
      return ambient(settings, context)
    })
}

/** In the order of the reference engines: arguments, environment, profile, container, machine. Then the role. */
export const credentialSource = (settings: S3Settings, context: BackendContext, sts: ClientOptions): Source => {
  const masterCredentials = baseSource(settings, context, sts)
  const { role_arn, session_name, external_id } = settings
  if (role_arn && settings.assume_role) throw new Error('Only one of "role_arn" and "assume_role" can be set')
  const given = role_arn ? { role_arn, session_name, external_id } : settings.assume_role
  if (!given) return masterCredentials
  const role = readRole(given)
  const params = {
    RoleArn: role.arn,
    RoleSessionName: role.session,
    DurationSeconds: role.duration,
    Policy: role.policy,
    PolicyArns: role.policyArns,
    ExternalId: given.external_id,
    SourceIdentity: given.source_identity,
    Tags: given.tags && Array.from(given.tags, ([Key, Value]) => ({ Key, Value })),
    TransitiveTagKeys: given.transitive_tag_keys?.slice(),
  }
  return async () => (await providers()).fromTemporaryCredentials({ masterCredentials, params, clientConfig: sts })()
}
