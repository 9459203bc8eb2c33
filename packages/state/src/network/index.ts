// How the backends and the installer reach a server. It is apart from the rest, so that a local run never loads it.
export { BadSetting } from "./badSetting.ts"
export { basicAuthorization, embeddedAuthorization } from "./proxy.ts"
export { Route, startRequest } from "./route.ts"
export { trustedAuthorities } from "./trust.ts"
