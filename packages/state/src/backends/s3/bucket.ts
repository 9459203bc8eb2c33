import { createHash } from "node:crypto"
import {
  DeleteObjectCommand,
  GetObjectCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  S3Client,
} from "@aws-sdk/client-s3"
import type { ObjectCannedACL, PutObjectCommandInput } from "@aws-sdk/client-s3"
import { required } from "../settings.ts"
import type { Environment } from "../settings.ts"
import { errorName } from "./clients.ts"
import type { ServiceOptions } from "./clients.ts"
import type { S3Settings } from "./credentials.ts"

type CustomerKey = Pick<PutObjectCommandInput, "SSECustomerAlgorithm" | "SSECustomerKey" | "SSECustomerKeyMD5">

const customerKey = (text: string | undefined): CustomerKey => {
  if (!text) return {}
  const key = Buffer.from(text, "base64")
  if (key.length !== 32) throw new Error('"sse_customer_key" must be 32 bytes, in base64')
  const SSECustomerKeyMD5 = createHash("md5").update(key).digest("base64")
  return { SSECustomerAlgorithm: "AES256", SSECustomerKey: text, SSECustomerKeyMD5 }
}

export interface PutOptions {
  readonly tags: ReadonlyMap<string, string> | undefined
  readonly onlyIfAbsent?: boolean
}

/** The objects of one bucket, with its encryption and access settings. */
export class Bucket {
  readonly name: string
  readonly #client: S3Client
  readonly #customerKey: CustomerKey
  readonly #putSettings: Partial<PutObjectCommandInput>

  constructor(settings: S3Settings, env: Environment, options: ServiceOptions) {
    this.name = required(settings.bucket, "bucket")
    const [ownKey, kmsKey] = [settings.sse_customer_key ?? env["AWS_SSE_CUSTOMER_KEY"], settings.kms_key_id]
    if (ownKey && kmsKey) throw new Error('Only one of "kms_key_id" and "sse_customer_key" can be set')
    // As in the reference engines, neither key counts without `encrypt`.
    this.#customerKey = settings.encrypt ? customerKey(ownKey) : {}
    const managed = settings.encrypt && !ownKey
    this.#putSettings = {
      ...this.#customerKey,
      ...(managed && { ServerSideEncryption: kmsKey ? "aws:kms" : "AES256", SSEKMSKeyId: kmsKey }),
      ACL: settings.acl as ObjectCannedACL | undefined,
      ContentType: "application/json",
      ChecksumAlgorithm: settings.skip_s3_checksum ? undefined : "SHA256",
    }
    const checksums = settings.skip_s3_checksum ? "WHEN_REQUIRED" : "WHEN_SUPPORTED"
    this.#client = new S3Client({
      ...options,
      forcePathStyle: settings.use_path_style ?? settings.force_path_style,
      requestChecksumCalculation: checksums,
      responseChecksumValidation: checksums,
    })
  }

  async get(Key: string): Promise<Uint8Array | undefined> {
    try {
      const { Body } = await this.#client.send(new GetObjectCommand({ Bucket: this.name, Key, ...this.#customerKey }))
      return await Body?.transformToByteArray()
    } catch (cause) {
      if (errorName(cause) === "NoSuchKey") return undefined
      throw cause
    }
  }

  /** False when it had to be absent and was not. */
  async put(Key: string, Body: Uint8Array, { tags, onlyIfAbsent }: PutOptions): Promise<boolean> {
    const Tagging = tags?.size ? new URLSearchParams([...tags]).toString() : undefined
    const IfNoneMatch = onlyIfAbsent ? "*" : undefined
    try {
      await this.#client.send(
        new PutObjectCommand({ ...this.#putSettings, Bucket: this.name, Key, Body, Tagging, IfNoneMatch }),
      )
      return true
    } catch (cause) {
      if (onlyIfAbsent && ["PreconditionFailed", "ConditionalRequestConflict"].includes(errorName(cause))) return false
      throw cause
    }
  }

  async delete(Key: string): Promise<void> {
    await this.#client.send(new DeleteObjectCommand({ Bucket: this.name, Key }))
  }

  async *keys(Prefix: string): AsyncGenerator<string> {
    for await (const page of paginateListObjectsV2({ client: this.#client }, { Bucket: this.name, Prefix })) {
      for (const { Key } of page.Contents ?? []) if (Key !== undefined) yield Key
    }
  }
}
