// What the benchmark scripts take from the TypeScript sources.
export { chromiumOptions } from "../../dev/tooling/src/chromium.ts"
export { startPostgres } from "../../dev/tooling/src/postgres.ts"
export { installedEngines } from "../src/engines.ts"
export { measure } from "../src/measure.ts"
export { inFreshCopy, writeFiles } from "../src/round.ts"
