/** What is wrong with a flag's value. */
export class Complaint {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

export interface Flag<T> {
  /** Stands for its value in help. A flag without one is a boolean, and never takes the next word. */
  readonly placeholder: string | undefined
  /** A flag without help is accepted but not listed. */
  readonly help: string | undefined
  /** Its heading in help. */
  readonly section?: string
  readonly initial: T
  read(text: string, previous: T): T | Complaint
}

/** By name, without the dash. */
export type Flags = Readonly<Record<string, Flag<unknown>>>

export type Values<F extends Flags> = { readonly [Name in keyof F]: F[Name]["initial"] }

export const readBoolean = (text: string): boolean | Complaint => {
  if (/^(1|t|T|true|TRUE|True)$/.test(text)) return true
  return /^(0|f|F|false|FALSE|False)$/.test(text) ? false : new Complaint("It takes true or false.")
}

export const toggle = (help: string | undefined, initial = false): Flag<boolean> => ({
  placeholder: undefined,
  help,
  initial,
  read: readBoolean,
})

export const text = (placeholder: string, help: string | undefined): Flag<string | undefined> => ({
  placeholder,
  help,
  initial: undefined,
  read: (given) => given || undefined,
})

export const repeated = (placeholder: string, help: string): Flag<ReadonlyArray<string>> => ({
  placeholder,
  help: `${help} Can be repeated.`,
  initial: [],
  read: (given, previous) => [...previous, given],
})

export const choice = <const T extends string>(choices: ReadonlyArray<T>, help?: string): Flag<T | undefined> => ({
  placeholder: choices.join("|"),
  help,
  initial: undefined,
  read: (given) => choices.find((each) => each === given) ?? new Complaint(`It takes only ${choices.join(" or ")}.`),
})

/** 0 stands for the default, as wrappers that always pass the flag expect. */
export const count = (help: string, initial: number): Flag<number> => ({
  placeholder: "N",
  help,
  initial,
  read: (given) => (/^\+?\d{1,9}$/.test(given) ? Number(given) || initial : new Complaint("It takes a whole number.")),
})

const MILLISECONDS = new Map([
  ["ns", 1e-6],
  ["us", 1e-3],
  ["µs", 1e-3],
  ["ms", 1],
  ["s", 1000],
  ["m", 60_000],
  ["h", 3_600_000],
])

/** Written as `90s` or `1m30s`, and read in milliseconds. */
export const duration = (help: string): Flag<number> => ({
  placeholder: "DURATION",
  help,
  initial: 0,
  read: (given) => {
    let total = 0
    const rest = given.replace(/(\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h)/gy, (_, amount: string, unit: string) => {
      total += Number(amount) * MILLISECONDS.get(unit)!
      return ""
    })
    return given === "0" || (given !== "" && rest === "")
      ? total
      : new Complaint("It takes a time such as 30s or 1m30s.")
  },
})

/** A flag of the reference engines that we refuse by name. */
export const unsupported = (why: string): Flag<undefined> => ({
  placeholder: undefined,
  help: undefined,
  initial: undefined,
  read: () => new Complaint(`Planwright does not support it. ${why}`),
})

export const section = <F extends Flags>(title: string, flags: F): F =>
  Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, { ...flag, section: title }])) as Flags as F
