import { cpSync, readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { peers, requires, scratchFolder, startMoto, writeFiles } from "@planwright/tooling"
import { expect, test } from "vitest"
import { lifecycle } from "../../../docs/examples/aws-suite/lifecycle.ts"
import { captureSchema, openTestProject } from "../src/index.ts"
import { mirrorEnv } from "./support.ts"

const suite = new URL("../../../docs/examples/aws-suite/", import.meta.url)
const SERVICES = ["cloudwatchlogs", "dynamodb", "ec2", "ecr", "events", "iam", "sns", "ssm", "sts"]
const [accessKey, secretKey, token] = ["AKIAEMULATORONLY0000", "emulator-only-secret-key", "token-of-the-recording"]

const providerBlock = (url: string) => `
provider "aws" {
  region                  = "us-east-1"
  access_key              = "${accessKey}"
  secret_key              = "${secretKey}"
  skip_metadata_api_check = true
  max_retries             = 2
  endpoints {
    ${SERVICES.map((service) => `${service} = "${url}"`).join("\n")}
  }
}`

// This rewrites the example suite's files, so it runs only on request.
test.runIf(process.env["RECORD"] && requires("moto", peers.moto) && requires("The provider mirror", peers.mirror))(
  "records the example suite on moto",
  { timeout: 600_000 },
  async ({ onTestFinished }) => {
    const moto = await startMoto()
    onTestFinished(() => moto.stop())
    const dir = scratchFolder()
    cpSync(fileURLToPath(new URL("module", suite)), dir, { recursive: true })
    writeFiles(dir, { "provider.tf": providerBlock(moto.url) })
    const env = mirrorEnv()
    await captureSchema("hashicorp/aws", { dir, env, saveTo: new URL("aws.schema.json", suite) })

    const file = new URL("aws.recording.json", suite)
    const project = await openTestProject({
      dir,
      env,
      variables: { api_token: token },
      recording: { file, mode: "record" },
    })
    await lifecycle(project).finally(() => project.close())
    for (const secret of [accessKey, secretKey, token]) expect(readFileSync(file, "utf8")).not.toContain(secret)
  },
)
