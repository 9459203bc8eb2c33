import { Sandbox, thing } from "@planwright/simulation"
import { expect, test } from "vitest"

const FIRST = "lifecycle { create_before_destroy = true }"
const holds = (name) => `key = lab_thing.${name}.id\nrefs = [lab_thing.${name}.id]`
const leansOn = (name) => `refs = [lab_thing.${name}.id]`
const [OLD, NEW] = ['key = "old"', 'key = "new"']
const ALIAS = 'provider "lab" {\nalias = "x"\nlabel = lab_thing.a.id\n}\n'
const NOTIFY = 'action "lab_notify" "n" {\nconfig { name = "n" }\n}\n'
const triggers = (events) =>
  `lifecycle {\naction_trigger {\nevents = [${events}]\nactions = [action.lab_notify.n]\n}\n}`
const short = (lines) =>
  lines.map((line) => line.replaceAll("lab_thing.", "").replace(/deposed \w+/, "deposed earlier"))

test.for([
  [
    "a create waits for what it refers to, and for nothing else",
    "",
    thing("a") + thing("b", leansOn("a")) + thing("c"),
    ["1 create a", "2 create b after 1", "3 create c"],
  ],
  [
    "deletes go against the stored dependencies",
    thing("a") + thing("b", leansOn("a")),
    "",
    ["1 delete b", "2 delete a after 1"],
  ],
  [
    "replacements nest",
    thing("a", OLD) + thing("b", holds("a")),
    thing("a", NEW) + thing("b", holds("a")),
    ["1 delete b", "2 delete a after 1", "3 create a after 1, 2", "4 create b after 1, 2, 3"],
  ],
  [
    "create_before_destroy repoints dependents before it deletes",
    thing("a", OLD, FIRST) + thing("b", leansOn("a")),
    thing("a", NEW, FIRST) + thing("b", leansOn("a")),
    ["1 create a", "2 update b after 1", "3 delete a (deposed) after 1, 2"],
  ],
  [
    "create_before_destroy spreads to dependencies",
    thing("a", OLD) + thing("b", holds("a"), FIRST),
    thing("a", NEW) + thing("b", holds("a"), FIRST),
    ["1 create a", "2 create b after 1", "3 delete b (deposed) after 1, 2", "4 delete a (deposed) after 1, 2, 3"],
  ],
  [
    "create_before_destroy spreads along dependencies that only state knows",
    thing("a", OLD) + thing("b", holds("a")),
    thing("a", NEW) + thing("b", FIRST),
    ["1 create a", "2 create b", "3 delete b (deposed) after 1, 2", "4 delete a (deposed) after 1, 2, 3"],
  ],
  [
    "an orphan with a stored create_before_destroy goes after its dependents let go",
    thing("a", FIRST) + thing("b", leansOn("a")),
    thing("b"),
    ["1 update b", "2 delete a after 1"],
  ],
  [
    "any other orphan goes before its dependents are updated",
    thing("a") + thing("b", "value = lab_thing.a.id"),
    thing("b"),
    ["1 delete a", "2 update b after 1"],
  ],
  [
    "an orphan goes before its dependency is updated",
    thing("a") + thing("b", leansOn("a")),
    thing("a", 'value = "x"'),
    ["1 delete b", "2 update a after 1"],
  ],
  [
    "a reversed dependency that replaces both ends is no cycle",
    thing("a") + thing("b", holds("a")),
    thing("a", holds("b")) + thing("b"),
    ["1 delete b", "2 delete a after 1", "3 create b after 1, 2", "4 create a after 1, 2, 3"],
  ],
  [
    "order passes through an unchanged resource",
    thing("a") + thing("b", "depends_on = [lab_thing.a]") + thing("c", "depends_on = [lab_thing.b]"),
    thing("a", 'value = "x"') +
      thing("b", "depends_on = [lab_thing.a]") +
      thing("c", 'value = "x"', "depends_on = [lab_thing.b]"),
    ["1 update a", "2 update c after 1"],
  ],
  [
    "a stored dependency follows its object through a move",
    thing("a", OLD) + thing("b", holds("a")),
    `${thing("z", 'name = "a"', NEW)}moved {\nfrom = lab_thing.a\nto = lab_thing.z\n}`,
    ["1 delete b", "2 delete z after 1", "3 create z after 1, 2"],
  ],
  [
    "a provider's resources wait for what configures it",
    "",
    thing("a") + ALIAS + thing("b", "provider = lab.x"),
    ["1 create a", "2 create b after 1"],
  ],
  [
    "a read waits for a pending dependency",
    "",
    `${thing("a")}data "lab_echo" "d" {\nname = "d"\ndepends_on = [lab_thing.a]\n}`,
    ["1 create a", "2 read data.lab_echo.d after 1"],
  ],
  [
    "a forgotten object waits for nothing",
    thing("a") + thing("b", "value = lab_thing.a.id"),
    "removed {\nfrom = lab_thing.a\nlifecycle { destroy = false }\n}",
    ["1 forget a", "2 delete b"],
  ],
  [
    "actions are operations, and dependents wait for them",
    "",
    NOTIFY + thing("a", triggers("before_create, after_create")) + thing("b", leansOn("a")),
    [
      "1 prepare create a",
      "2 invoke action.lab_notify.n (before_create a) after 1",
      "3 create a after 2",
      "4 invoke action.lab_notify.n (after_create a) after 3",
      "5 finish create a after 4",
      "6 create b after 5",
    ],
  ],
])("%s", async ([, before, after, wanted]) => {
  const box = new Sandbox()
  await box.applied(before)
  expect(short(await box.graph(after))).toEqual(wanted)
  await box.applied(after)
})

const pair = (key) => thing("a", 'name = "a${var.n}"', key) + thing("b", 'name = "b${var.n}"', holds("a"))
const calls = (count, key) => ({
  ".": `module "m" {\nsource = "./m"\ncount = ${count}\nn = count.index\n}`,
  m: `variable "n" {}\n${pair(key)}`,
})

test("the instances of a module call do not wait for each other", async () => {
  const box = new Sandbox()
  await box.applied(calls(2, OLD))
  expect(short(await box.graph(calls(2, OLD), { mode: "destroy" }))).toEqual([
    "1 delete module.m[0].b",
    "2 delete module.m[0].a after 1",
    "3 delete module.m[1].b",
    "4 delete module.m[1].a after 3",
  ])
})

test("a refresh does not store a dependency that contradicts a stored one", async () => {
  const box = new Sandbox()
  await box.applied(thing("a") + thing("b", holds("a")) + thing("c"))
  const reversed = thing("a", holds("b"), "depends_on = [lab_thing.c]") + thing("b") + thing("c")
  await box.applied(reversed, { mode: "refresh-only" })
  expect(box.state.objects().map(({ object }) => object.dependencies)).toEqual([["lab_thing.c"], ["lab_thing.a"], []])
  await box.applied(reversed)
  expect(box.remote.log).toEqual(["delete b-1", "delete a-1", "create b-2", "create a-2"])
})

test("a stored dependency still follows a move that an earlier run recorded", async () => {
  const box = new Sandbox()
  await box.applied(thing("a", OLD) + thing("b", holds("a")))
  const moved = `${thing("z", 'name = "a"', NEW)}moved {\nfrom = lab_thing.a\nto = lab_thing.z\n}`
  await box.applied(moved, { mode: "refresh-only" })
  expect(short(await box.graph(moved))).toEqual(["1 delete b", "2 delete z after 1", "3 create z after 1, 2"])
})

test("deposed objects keep their order when the current ones have the opposite", async () => {
  const box = new Sandbox()
  await box.applied(thing("a", FIRST) + thing("b", holds("a"), FIRST))
  box.remote.faults = [{ call: "delete", name: "b", kind: "error" }]
  await box.apply(await box.planned(thing("a", holds("b"), FIRST) + thing("b", FIRST)))
  box.remote.faults = []
  await box.applied("")
  const { log } = box.remote
  expect(log).toHaveLength(4)
  expect(log.indexOf("delete b-1")).toBeLessThan(log.indexOf("delete a-1"))
  expect(log.indexOf("delete a-2")).toBeLessThan(log.indexOf("delete b-2"))
})

const counted = (count, key) =>
  thing("a", `count = ${count}`, 'name = "a${count.index}"', key) +
  thing("b", `count = ${count}`, 'name = "b${count.index}"', "key = lab_thing.a[count.index].id")

const chained = (count, key) => ({
  ".": `${calls(count, key)["."]}\nmodule "n" {\nsource = "./m"\ncount = ${count}\nn = "n\${count.index}"\ndepends_on = [module.m]\n}`,
  m: calls(count, key).m,
})

test.for([
  ["instances", counted],
  ["module instances", calls],
  ["the instances of two calls, one after the other", chained],
])("edges grow in step with %s", async ([, source]) => {
  const edges = async (count) => {
    const box = new Sandbox()
    const created = await box.applied(source(count, OLD))
    const plans = [
      created,
      await box.planned(source(count, NEW)),
      await box.planned(source(count, NEW), { mode: "destroy" }),
    ]
    return plans.map(({ plan }) => plan.graph.reduce((sum, { after }) => sum + after.length, 0))
  }
  const [small, large] = [await edges(10), await edges(30)]
  for (const [index, count] of large.entries()) expect(count).toBeLessThanOrEqual(3.2 * small[index])
})
