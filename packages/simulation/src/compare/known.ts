import type { Round } from "../generate/scenario.ts"

/** `explains` is asked only about the lines of a round in which `sign` matches one. */
interface KnownDifference {
  readonly name: string
  readonly when: (round: Round) => boolean
  readonly sign: RegExp
  readonly explains?: RegExp
}

const always = (): boolean => true
const targeted = ({ targets }: Round): boolean => targets.length > 0
const refreshing = ({ mode }: Round): boolean => mode === "refresh-only"

/** docs/compatibility.md gives the reason for each. */
const KNOWN: ReadonlyArray<KnownDifference> = [
  {
    name: "Terraform reports a cycle",
    when: always,
    sign: /^only their \w+ fails: +Error: Cycle/,
    explains: /^(only|state)/,
  },
  {
    name: "a destroy honours removed blocks",
    when: ({ mode }) => mode === "destroy",
    sign: /actions: ours "forget", theirs "delete"/,
    explains: /actions|^(only|state)/,
  },
  {
    name: "create_before_destroy is inherited from outside the targets",
    when: targeted,
    sign: /createBeforeDestroy: ours true|ours "create\+delete", theirs "delete\+create"/,
    explains: /createBeforeDestroy|actions|^(only their apply|state after failure)/,
  },
  { name: "a targeted apply deletes what it deposes", when: targeted, sign: /\(deposed [^)]*\): ours undefined/ },
  { name: "an idle refresh is not applyable", when: refreshing, sign: /^applyable: ours false/ },
  {
    name: "instances that do not exist yet are unknown in a refresh",
    when: refreshing,
    sign: /^plan > outputs > \w+ > unknown: ours \[/,
    explains: /> outputs >|^applyable/,
  },
  {
    name: "stored dependencies differ while a change is pending",
    when: (round) => round.mode !== "normal",
    sign: /> dependencies:/,
  },
  {
    name: "stored dependencies differ while a change is pending",
    when: always,
    sign: /^state after failure.*> dependencies:/,
  },
]

/** Names the difference that explains a line. `all` are the lines of its round. */
export const knownDifference = (line: string, round: Round, all: ReadonlyArray<string>): string | undefined =>
  KNOWN.find(
    ({ when, sign, explains = sign }) => when(round) && explains.test(line) && all.some((other) => sign.test(other)),
  )?.name
