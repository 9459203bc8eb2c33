/** The keys of `State.unknownFields`. */
export const places = {
  top: "",
  /** Whole entries of `check_results` whose kind we do not know, by position. */
  foreignChecks: "checks",
  resource: (address: string): string => `resource ${address}`,
  output: (name: string): string => `output ${name}`,
  check: (block: string): string => `check ${block}`,
  checkedObject: (address: string): string => `checked ${address}`,
}
