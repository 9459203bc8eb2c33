export { importObject } from "./importCommand.ts"
export { checkOptions, type PlannerGlue, type PlanOptions } from "./options.ts"
export { planChanges } from "./planChanges.ts"
