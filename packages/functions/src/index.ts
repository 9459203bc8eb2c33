export { consoleFunctions } from "./console.ts"
export type { FunctionContext } from "./context.ts"
export { createFunctions } from "./library.ts"
export { terraformFunctions } from "./tfvars.ts"
