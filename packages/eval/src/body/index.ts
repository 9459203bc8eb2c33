export { compileBody } from "./compile.ts"
export type { CompiledBody } from "./compiledBody.ts"
