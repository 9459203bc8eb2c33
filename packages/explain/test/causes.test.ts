import { describe, expect, test } from "vitest"
import { causesAt, plainCauses, rootCauseLine } from "../src/index.ts"
import { lab, thing, why } from "./lab.ts"

const rootsOf = (explainer, address) =>
  plainCauses(causesAt(explainer, address))
    .filter(({ because }) => because.length === 0)
    .map(({ subject }) => subject)
    .sort()

test("a variable, through a local, a module and three replacements", async () => {
  const { apply, explain } = lab()
  const files = {
    "main.tf": `variable "zone" {}
locals { settings = { zone = var.zone, other = "same" } }
module "net" {
  source   = "./net"
  settings = local.settings
}
${thing("b", "key = module.net.id")}${thing("c", "key = lab_thing.b.id")}`,
    "net/main.tf": `variable "settings" {}\n${thing("a", "key = var.settings.zone")}output "id" { value = lab_thing.a.id }`,
  }
  await apply(files, { variables: { zone: "west" } })
  expect(why(await explain(files, { variables: { zone: "east" } }), "lab_thing.c")).toMatchInlineSnapshot(`
    "lab_thing.c must be replaced (main.tf:11)
      because lab_thing.c.key forces replacement: "b-1" -> (known after apply) (main.tf:13)
        because lab_thing.b.id is not known until apply
          because lab_thing.b must be replaced (main.tf:7)
            because lab_thing.b.key forces replacement: "a-1" -> (known after apply) (main.tf:9)
              because module.net.output.id is not known yet (net/main.tf:6)
                because module.net.lab_thing.a.id is not known until apply
                  because module.net.lab_thing.a must be replaced (net/main.tf:2)
                    because module.net.lab_thing.a.key forces replacement: "west" -> "east" (net/main.tf:4)
                      from module.net.var.settings.zone (main.tf:5)
                        from local.settings.zone (main.tf:2)
                          from var.zone (main.tf:1)

    Root cause: var.zone"
  `)
})

test("several inputs of one value are candidates", async () => {
  const { apply, explain } = lab()
  const text = `variable "a" {}\nlocals { b = "x" }\n${thing("t", "value = join(var.a, [local.b, local.b])")}`
  await apply(text, { variables: { a: "1" } })
  const explainer = await explain(text, { variables: { a: "2" } })
  expect(why(explainer, "lab_thing.t")).toMatchInlineSnapshot(`
    "lab_thing.t will be updated in-place (main.tf:3)
      because lab_thing.t.value changes: "x1x" -> "x2x" (main.tf:5)
        either var.a (main.tf:1)
        or the literal at main.tf:5
        or local.b (main.tf:2)
          from the literal at main.tf:2

    Root cause, one of: var.a, the literal at main.tf:5, the literal at main.tf:2"
  `)
  expect(plainCauses(causesAt(explainer, "lab_thing.t"))[1]).toEqual({
    kind: "attribute",
    subject: "lab_thing.t.value",
    text: 'lab_thing.t.value changes: "x1x" -> "x2x"',
    place: { file: "main.tf", line: 5, column: 11 },
    because: [2, 3, 4],
    candidates: true,
  })
})

describe("only the path that changed is followed", () => {
  const variables = `variable "a" {}\nvariable "b" {}\nvariable "on" { default = true }\n`
  test.for([
    ["value = local.x.p[1].q", "x = { p = [var.b, { q = var.a, r = var.b }], s = var.b }"],
    ['value = local.x["p"]', "x = merge({ p = var.b }, { p = var.a, q = var.b })"],
    ['value = lookup(local.x, "p")', "x = { p = var.a, q = var.b }"],
    ["value = element(local.x, 1)", "x = [var.b, var.a]"],
    ["value = local.x.p", "x = { for k, v in { p = var.a, q = var.b } : k => upper(v) }"],
    ["value = local.x[1]", "x = [for v in [{ n = var.b }, { n = var.a, m = var.b }] : v.n]"],
    ["value = join(local.x[0].s, local.x[*].n)", 'x = [{ n = var.a, m = var.b, s = "" }]'],
    ["value = local.x.p", 'x = { for v in [{ n = "q", z = var.b }, { n = "p", z = var.a }] : v.n => v.z }'],
    ["value = local.x[0]", "x = [for v in [{ on = false, z = var.b }, { on = true, z = var.a }] : v.z if v.on]"],
    ["value = local.x[0].n", "x = concat([{ n = var.a, m = var.b }], [])"],
    ['for_each = { for v in [{ n = "p", z = var.a, m = var.b }] : v.n => v }\nvalue = each.value.z', ""],
    ["value = try(var.a, var.b)", ""],
    ["value = 1 < 2 ? var.a : var.b", ""],
    ['value = "${(local.x)[0]}"', "x = [var.a, var.b]"],
    ["count = 1\nvalue = local.x[count.index]", "x = [var.a, var.b]"],
    ["for_each = { p = { n = var.a, m = var.b } }\nvalue = each.value.n", ""],
    ['for_each = toset(["p"])\nvalue = local.x[each.key]', "x = { p = var.a, q = var.b }"],
  ])("%s", async ([body, local]) => {
    const { apply, explain } = lab()
    const text = `${variables}locals {\n${local}\n}\n${thing("t", body)}`
    await apply(text, { variables: { a: "x", b: "b" } })
    const roots = rootsOf(await explain(text, { variables: { a: "y", b: "b" } }), "lab_thing.t")
    expect(roots.filter((root) => root.startsWith("var."))).toEqual(["var.a"])
  })

  test("a reference to an attribute that stays the same is no candidate", async () => {
    const { apply, explain } = lab()
    const text = `${variables}${thing("s", "value = var.b")}${thing("t", "value = join(var.a, [lab_thing.s.out, lab_thing.s.id])")}`
    await apply(text, { variables: { a: "x", b: "b" } })
    expect(rootsOf(await explain(text, { variables: { a: "y", b: "b" } }), "lab_thing.t")).toEqual([
      "main.tf:10",
      "var.a",
    ])
  })

  test("one instance of a module", async () => {
    const { apply, explain } = lab()
    const files = {
      "main.tf": `${variables}module "m" {\nsource = "./m"\nfor_each = { p = var.a, q = var.b }\nv = each.value\n}\n${thing("t", 'value = module.m["p"].v')}`,
      "m/main.tf": 'variable "v" {}\noutput "v" { value = var.v }',
    }
    await apply(files, { variables: { a: "x", b: "b" } })
    expect(rootsOf(await explain(files, { variables: { a: "y", b: "b" } }), "lab_thing.t")).toEqual(["var.a"])
  })
})

describe("each kind of root cause", () => {
  const counted = (size) => `resource "lab_thing" "t" {\ncount = ${size}\nname = "t\${count.index}"\n}\n`
  const called = (size) => ({
    "main.tf": `module "m" {\nsource = "./m"\ncount = ${size}\nn = count.index\n}\n`,
    "m/main.tf": 'variable "n" {}\nresource "lab_thing" "t" { name = "t${var.n}" }',
  })
  const [t, u] = [thing("t"), thing("u")]
  test.for([
    ["a literal", thing("t", 'key = "a"'), thing("t", 'key = "b"'), {}, "lab_thing.t", "the literal at main.tf:3"],
    ["an argument taken out", thing("t", 'key = "a"'), t, {}, "lab_thing.t", "key is not set at main.tf:1"],
    ["a new block", u, u + t, {}, "lab_thing.t", "lab_thing.t is new in the configuration"],
    ["a first run", "", t, {}, "lab_thing.t", "the state holds no objects yet"],
    ["an orphan", u + t, u, {}, "lab_thing.t", "lab_thing.t is no longer in the configuration"],
    ["a smaller count", counted(2), counted(1), {}, "lab_thing.t[1]", "the literal at main.tf:2"],
    ["a larger count", counted(1), counted(2), {}, "lab_thing.t[1]", "the literal at main.tf:2"],
    ["no more count", counted(2), t, {}, "lab_thing.t[1]", "lab_thing.t no longer has count or for_each"],
    ["a module's smaller count", called(2), called(1), {}, "module.m[1]", "the literal at main.tf:3"],
    ["a module's larger count", called(1), called(2), {}, "module.m[1]", "the literal at main.tf:3"],
    ["a module that is gone", called(1), u, {}, "module.m", "module.m is no longer in the configuration"],
    [
      "a removed block",
      t,
      "removed {\nfrom = lab_thing.t\nlifecycle { destroy = false }\n}",
      {},
      "lab_thing.t",
      "the removed block at main.tf:1",
    ],
    [
      "a move",
      t,
      `${t.replace('"t" {', '"n" {')}moved {\nfrom = lab_thing.t\nto = lab_thing.n\n}`,
      {},
      "lab_thing.n",
      "a move from lab_thing.t",
    ],
    ["-replace", t, t, { replace: ["lab_thing.t"] }, "lab_thing.t", "the -replace option"],
    ["-destroy", t, t, { mode: "destroy" }, "lab_thing.t", "the request to destroy everything"],
    [
      "the time",
      t,
      thing("t", "key = timestamp()"),
      {},
      "lab_thing.t",
      "timestamp() at main.tf:3, which differs on every run",
    ],
    ["an output", 'output "o" { value = 1 }', 'output "o" { value = 2 }', {}, "output.o", "the literal at main.tf:1"],
    [
      "none that is known",
      u + thing("t", "key = lab_thing.u.id"),
      u + thing("t", "key = lab_thing.u.name"),
      {},
      "lab_thing.t",
      "not known: perhaps an edit at main.tf:7, or an earlier apply that was partial",
    ],
  ] as const)("%s", async ([, before, after, options, address, wanted]) => {
    const { apply, explain } = lab()
    await apply(before)
    expect(causesAt(await explain(after, options), address).map(rootCauseLine)).toEqual([`root cause: ${wanted}`])
  })

  test("drift, undone or passed on", async () => {
    const { apply, explain, remote } = lab()
    const text =
      thing("a", 'value = "v"') +
      thing("gone") +
      thing("b", "key = lab_thing.gone.id") +
      thing("i", "lifecycle { ignore_changes = [value] }") +
      thing("c", "value = lab_thing.i.out")
    await apply(text)
    for (const [name, kind] of [
      ["a", "changed"],
      ["gone", "deleted"],
      ["i", "changed"],
    ])
      remote.drift({ name, kind })
    const explainer = await explain(text)
    expect(["a", "b", "c"].flatMap((name) => causesAt(explainer, `lab_thing.${name}`).map(rootCauseLine))).toEqual([
      "root cause: lab_thing.a was changed outside (drift)",
      "root cause: lab_thing.gone was deleted outside (drift)",
      "root cause: lab_thing.i was changed outside (drift)",
    ])
  })

  test("a tainted object", async () => {
    const { apply, explain, remote } = lab()
    remote.faults = [{ call: "create", name: "t", kind: "partial" }]
    await apply(t)
    expect(causesAt(await explain(t), "lab_thing.t").map(rootCauseLine)).toEqual(["root cause: lab_thing.t is tainted"])
  })
})

test("a trigger, and an inherited create_before_destroy", async () => {
  const { apply, explain } = lab()
  const text = (value) =>
    thing("a", `value = "${value}"`) +
    thing("b", "lifecycle { replace_triggered_by = [lab_thing.a.out] }") +
    thing("c", "depends_on = [lab_thing.b]\nlifecycle { create_before_destroy = true }")
  await apply(text("x"))
  expect(why(await explain(text("y")), "lab_thing.b")).toMatchInlineSnapshot(`
    "lab_thing.b will be replaced due to changes in replace_triggered_by (main.tf:5)
      because replace_triggered_by names lab_thing.a.out (main.tf:7)
        because lab_thing.a.out is not known until apply
          because lab_thing.a will be updated in-place (main.tf:1)
            because lab_thing.a.value changes: "x" -> "y" (main.tf:3)
              from the literal at main.tf:3
      and it is created first, because lab_thing.c depends on it and has create_before_destroy

    Root cause: the literal at main.tf:3"
  `)
})

test("a read that waits names what it waits for", async () => {
  const { apply, explain } = lab()
  const text = (value) =>
    `${thing("a", `value = "${value}"`)}data "lab_echo" "d" {\nname = "d"\ndepends_on = [lab_thing.a]\n}\n${thing("b", "key = data.lab_echo.d.out")}`
  await apply(text("x"))
  expect(why(await explain(text("y")), "lab_thing.b")).toMatchInlineSnapshot(`
    "lab_thing.b must be replaced (main.tf:9)
      because lab_thing.b.key forces replacement: "out:" -> (known after apply) (main.tf:11)
        because data.lab_echo.d.out is not known until apply
          because data.lab_echo.d will be read during apply (main.tf:5)
            because it waits for lab_thing.a
              because lab_thing.a will be updated in-place (main.tf:1)
                because lab_thing.a.value changes: "x" -> "y" (main.tf:3)
                  from the literal at main.tf:3

    Root cause: the literal at main.tf:3"
  `)
})

test("deferrals", async () => {
  const text = thing("a") + thing("b", "count = length(lab_thing.a.id)") + thing("c", "depends_on = [lab_thing.b]")
  expect(why(await lab().explain(text, { allowDeferral: true }), "lab_thing.c")).toMatchInlineSnapshot(`
    "lab_thing.c was deferred (main.tf:9)
      because it waits for lab_thing.b
        because lab_thing.b[*] was deferred (main.tf:5)
          because count of lab_thing.b is not known yet (main.tf:7)
            because lab_thing.a.id is not known until apply
              because lab_thing.a will be created (main.tf:1)
                because the state holds no objects yet

    Root cause: the state holds no objects yet"
  `)
})

test("nothing sensitive shows: no value, no key, no literal, no branch", async () => {
  const { apply, explain } = lab()
  const text = (literal) => `variable "s" { sensitive = true }
locals { table = { SECRET1 = "${literal}", SECRET2 = "${literal}" } }
${thing("a", `key = "\${local.table[var.s]}\${var.s}"`)}${thing("b", `value = "\${sensitive("${literal}")}\${lab_thing.a.key}"`)}`
  await apply(text("SECRET3"), { variables: { s: "SECRET1" } })
  const explainer = await explain(text("SECRET4"), { variables: { s: "SECRET2" } })
  const told = why(explainer, "lab_thing.b") + JSON.stringify(plainCauses(causesAt(explainer, "lab_thing.b")))
  expect(told).toContain("var.s")
  expect(told).not.toContain("SECRET")
})

test("a value that only becomes sensitive is hidden on both sides", async () => {
  const { apply, explain } = lab()
  await apply(thing("t", 'value = "SECRET"'))
  expect(why(await explain(thing("t", 'value = sensitive("SECRET")')), "lab_thing.t")).toContain(
    "value changes: (sensitive value) (",
  )
})

test("instances share the steps through a long collection, so that their number grows linearly", async () => {
  const { apply, explain } = lab()
  const elements = Array.from({ length: 200 }, (_, i) => `{ n = "t${i}", z = var.v },`).join("\n")
  const text = `variable "v" {}
resource "lab_thing" "t" {
  for_each = { for x in flatten([${elements}]) : x.n => x }
  name     = each.key
  key      = each.value.z
}`
  await apply(text, { variables: { v: "a" } })
  const causes = plainCauses(causesAt(await explain(text, { variables: { v: "b" } }), "lab_thing.t"))
  expect(causes.map(({ subject }) => subject)).toContain("var.v")
  expect(causes.flatMap(({ because }) => because).length).toBeLessThan(200 * 10)
})

test("a chain of 5,000 locals", async () => {
  const { apply, explain } = lab()
  const chain = Array.from(
    { length: 5000 },
    (_, i) => `l${i + 1} = ${i % 100 === 0 ? `true ? local.l${i} : local.l${i}` : `local.l${i}`}`,
  )
  const text = `variable "v" {}\nlocals {\nl0 = var.v\n${chain.join("\n")}\n}\n${thing("t", 'key = local.l5000 == "a" ? local.l5000 : local.l4999')}`
  await apply(text, { variables: { v: "a" } })
  expect(why(await explain(text, { variables: { v: "b" } }), "lab_thing.t")).toMatch(/\nLikely root cause: var\.v$/)
})
