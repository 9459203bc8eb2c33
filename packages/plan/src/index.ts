export * from "./change.ts"
export * from "./graph.ts"
export type * from "./plan.ts"
