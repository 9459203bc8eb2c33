// Node 20 gives every result of `{ ...old, added }` a hidden class of its own. Making one takes four times as long as
// it should, and every later read of it misses V8's caches. Only a spread in first place is copied that way.
import { parse } from "acorn"
import { simple } from "acorn-walk"

/** Puts a spread of nothing, which changes no result, before each such spread. */
export const withSharedShapes = (code) => {
  const places = []
  simple(parse(code, { ecmaVersion: "latest", sourceType: "module" }), {
    ObjectExpression: ({ properties }) => {
      if (properties.length > 1 && properties[0].type === "SpreadElement") places.push(properties[0].start)
    },
  })
  places.sort((a, b) => a - b)
  return [0, ...places].map((from, index) => code.slice(from, places[index])).join("...null, ")
}
