import { namesCredential } from "@planwright/model"
import type { Secrets } from "@planwright/model"

/** Anything shorter is a switch or an emulator's dummy, such as `test`. */
const SHORTEST_CREDENTIAL = 8

/** The shell's folders and a program that prompts are no credentials. A variable's own block says whether it is secret. */
const UNRELATED = /^(OLD)?PWD$|ASKPASS$|^TF_VAR_/

/** Learns the credentials that providers and provisioners inherit, since they may repeat one in a message. */
export const learnEnvironment = (secrets: Secrets, env: Readonly<Record<string, string | undefined>>): void => {
  for (const [name, value = ""] of Object.entries(env)) {
    if (value.length < SHORTEST_CREDENTIAL || UNRELATED.test(name)) continue
    if (namesCredential(name) || name.startsWith("TF_TOKEN_")) secrets.learnText(value)
  }
}
