/** The long names of general categories, without case or separators, each after its short one. */
const CATEGORIES = `
  C other, Cc control cntrl, Cf format, Cn unassigned, Co privateuse, Cs surrogate, L letter, LC casedletter,
  Ll lowercaseletter, Lm modifierletter, Lo otherletter, Lt titlecaseletter, Lu uppercaseletter, M mark combiningmark,
  Mc spacingmark, Me enclosingmark, Mn nonspacingmark, N number, Nd decimalnumber digit, Nl letternumber,
  No othernumber, P punctuation punct, Pc connectorpunctuation, Pd dashpunctuation, Pe closepunctuation,
  Pf finalpunctuation, Pi initialpunctuation, Po otherpunctuation, Ps openpunctuation, S symbol, Sc currencysymbol,
  Sk modifiersymbol, Sm mathsymbol, So othersymbol, Z separator, Zl lineseparator, Zp paragraphseparator,
  Zs spaceseparator, Any, Assigned, Ascii`

const isScript = (name: string): boolean => {
  try {
    return Boolean(new RegExp(`\\p{Script=${name}}`, "u"))
  } catch {
    return false
  }
}

/** The library's name for the class in `\p{...}`. The engines are looser on spelling, and know fewer properties. */
export const unicodeClass = (written: string): string | undefined => {
  const loose = written.toLowerCase().replace(/[-_ ]/g, "")
  const category = CATEGORIES.split(",")
    .map((names) => names.trim().split(" "))
    .find((names) => names.some((name) => name.toLowerCase() === loose))
  return category?.[0] ?? [written, loose.charAt(0).toUpperCase() + loose.slice(1)].find(isScript)
}
