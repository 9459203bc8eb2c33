import { matchers } from "planwright/testing"
import type { TestProject } from "planwright/testing"
import { expect } from "vitest"

expect.extend(matchers)

/** The rounds that were recorded. A replay must make the same calls. */
export const lifecycle = async (project: TestProject): Promise<void> => {
  const { summary, outputs } = await project.planAndApply()
  expect(summary.add).toBe(50)
  expect(outputs["vpc_id"]).toMatch(/^vpc-[0-9a-f]+$/)

  project.edit({ variables: { log_days: 30, table_key: "reference" } })
  const plan = await project.plan()
  expect(plan).toUpdate("aws_cloudwatch_log_group.service", { retention_in_days: 30 })
  expect(plan).toReplace("aws_dynamodb_table.orders", { forcedBy: "hash_key" })
  await project.apply(plan)
  expect(await project.plan()).toHaveNoChanges()
}
