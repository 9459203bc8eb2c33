// Times a round of plan and apply on the example suite's module: here on a fake, and in `tofu test` on a mock.
// Usage: node packages/testing/bench/round.mjs [FOLDER OF THE BUILD], with tofu on PATH and able to install hashicorp/aws.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"

const PAIRS = 3
const ROUNDS_IN_PAIR = 7
const GOAL = 20

const root = fileURLToPath(new URL("../../..", import.meta.url))
const suite = join(root, "docs/examples/aws-suite")
const build = resolve(process.argv[2] ?? join(root, "dist"))
const { fakeProvider, openTestProject } = await import(pathToFileURL(join(build, "testing.mjs")).href)

// The plugin still validates what a mock makes up.
const TEST_FILE = `
mock_provider "aws" {
  mock_data "aws_iam_policy_document" {
    defaults = { json = "{}" }
  }
  mock_resource "aws_iam_policy" {
    defaults = { arn = "arn:aws:iam::123456789012:policy/mock" }
  }
  mock_resource "aws_sns_topic" {
    defaults = { arn = "arn:aws:sns:us-east-1:123456789012:mock" }
  }
}
variables {
  api_token = "not-a-real-token"
}
run "create" {
  assert {
    condition     = length(output.topics) == 4
    error_message = "A topic is missing."
  }
}
`

const timed = async (work) => {
  const start = performance.now()
  await work()
  return performance.now() - start
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1]

/** All that `tofu test` does for one run: load, plan, apply, check and destroy. */
const ours = async () => {
  const aws = fakeProvider(join(suite, "aws.schema.json"))
  const variables = { api_token: "not-a-real-token" }
  const project = await openTestProject({ dir: join(suite, "module"), providers: { "hashicorp/aws": aws }, variables })
  const { summary } = await project.apply(await project.plan())
  await project.close()
  assert.deepEqual([summary.add, aws.objects().length], [50, 0])
}

const cwd = mkdtempSync(join(tmpdir(), "planwright-bench-"))
try {
  const env = { ...process.env, AWS_EC2_METADATA_DISABLED: "true" }
  const tofu = (...args) => execFileSync("tofu", args, { cwd, env, encoding: "utf8" })
  cpSync(join(suite, "module"), cwd, { recursive: true })
  writeFileSync(join(cwd, "round.tftest.hcl"), TEST_FILE)
  tofu("init", "-no-color")

  const [theirTimes, ourTimes] = [[], []]
  for (let pair = 0; pair < PAIRS; pair++) {
    theirTimes.push(await timed(() => assert.match(tofu("test", "-no-color"), /1 passed, 0 failed/)))
    for (let round = 0; round < ROUNDS_IN_PAIR; round++) ourTimes.push(await timed(ours))
  }
  const theirs = median(theirTimes)
  const row = (name, time) => console.log(`${name}: ${time.toFixed(0)} ms, 1/${(theirs / time).toFixed(0)} of tofu's`)
  console.log(`${tofu("version").split("\n")[0]}, median of ${PAIRS}: ${theirs.toFixed(0)} ms`)
  row(`Planwright, median of ${ourTimes.length}`, median(ourTimes))
  row("Planwright, first round of the process", ourTimes[0])
  process.exitCode = median(ourTimes) * GOAL < theirs ? 0 : 1
} finally {
  rmSync(cwd, { recursive: true, force: true })
}
