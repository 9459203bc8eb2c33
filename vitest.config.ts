import { defineConfig } from "vitest/config"

export default defineConfig({
  test: {
    include: ["packages/*/test/**/*.test.ts"],
    globalSetup: "packages/tooling/src/buildFolder.ts",
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
