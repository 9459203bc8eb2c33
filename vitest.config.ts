import { defineConfig } from "vitest/config"

export default defineConfig({
  test: {
    // The example suite imports the package by its published name.
    alias: { "planwright/testing": "@planwright/testing" },
    include: ["packages/*/test/**/*.test.ts", "docs/examples/**/*.test.ts"],
    globalSetup: "packages/tooling/src/buildFolder.ts",
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
