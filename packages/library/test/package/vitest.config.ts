import { defineConfig } from "vitest/config"

export default defineConfig({ test: { include: ["packages/library/test/package/*.check.ts"], hookTimeout: 120_000 } })
