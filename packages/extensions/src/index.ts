export { capDeletions } from "./capDeletions.ts"
export { defaultAttributes } from "./defaultAttributes.ts"
export { type ChangeUnderReview, type InvocationUnderReview, policy, type Rule } from "./policy.ts"
export { type Tracer, tracing } from "./tracing.ts"
