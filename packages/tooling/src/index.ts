export { peers, requires } from "./peers.ts"
export { scratchFolder, writeFiles } from "./scratch.ts"
