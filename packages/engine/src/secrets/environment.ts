import { namesCredential } from "@planwright/model"
import type { Secrets } from "@planwright/model"

/** Anything shorter is a switch or an emulator's dummy, such as `test`. */
const SHORTEST_CREDENTIAL = 8

/** The shell's folders and a program that prompts are no credentials. A variable's own block says whether it is secret. */
const UNRELATED = /^(OLD)?PWD$|ASKPASS$|^TF_VAR_/

/** A stock password, such as `postgres` or `terraform`, is also a word that messages use. */
const WORD = /^[A-Za-z][a-z_-]{0,14}$/

const PATH = /^((~|\.{1,2})?\/|[A-Za-z]:\\)/

/** A random key in Base64 can start with a slash too. */
const RANDOM_KEY = /^(?=.*\d)(?=.*[A-Z])[A-Za-z\d+/]{32,}=*$/

const isOrdinary = (value: string): boolean => WORD.test(value) || (PATH.test(value) && !RANDOM_KEY.test(value))

/** Learns the credentials that providers and provisioners inherit, since they may repeat one in a message. */
export const learnEnvironment = (secrets: Secrets, env: Readonly<Record<string, string | undefined>>): void => {
  for (const [name, value = ""] of Object.entries(env)) {
    if (value.length < SHORTEST_CREDENTIAL || UNRELATED.test(name)) continue
    const isCredential = namesCredential(name) || name.startsWith("TF_TOKEN_")
    if (isCredential && !isOrdinary(value)) secrets.learnForMessages(value)
  }
}
