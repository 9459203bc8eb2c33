import { describe, expect, test } from "vitest"
import { after, CREATED, DELETED, failing, on, say, thing, UPDATED, watched, World } from "./actionsWorld.ts"

const X = say("x")
const COUNTED = say("x", "text = count.index", "count = 2")
const triggering = (...trigger) => thing("a", "", on(...trigger))
const trigger = (body) => X + thing("a", "", `action_trigger {;${body};}`)
const ACTIONS = "actions = [action.t_say.x]"

describe("validation", () => {
  test.for([
    ["1: depends_on", say("x", "", "depends_on = []"), "depends_on = []"],
    ["1: lifecycle", say("x", "", "lifecycle {}"), "lifecycle {}"],
    ["1: count with for_each", say("x", "", "count = 1;for_each = {}"), "for_each = {}"],
    ["1: two config blocks", say("x", "", 'config { name = "y" }'), "config {"],
    ["1: a duplicate", X + X, 'action "t_say" "x" {'],
    ["1: an unknown type", 'action "t_shout" "x" {}', 'action "t_shout" "x" {}'],
    [
      "2: in a data source",
      `${X}data "t_fact" "a" {;name = "a";lifecycle {;${on("after_create", "x")}};}`,
      "action_trigger {",
    ],
    [
      "2: in an ephemeral resource",
      `${X}ephemeral "t_pass" "a" {;lifecycle {;${on("after_create", "x")}};}`,
      "action_trigger {",
    ],
    ["3: no events", trigger(ACTIONS), "action_trigger {"],
    ["3: no actions", trigger("events = [after_create]"), "action_trigger {"],
    ["3: an empty list", trigger(`events = [];${ACTIONS}`), "action_trigger {"],
    ["3: a computed list", trigger(`events = concat([]);${ACTIONS}`), "events = concat([])"],
    ["3: an unknown on_failure", X + triggering("after_create", "x", "on_failure = retry"), "on_failure = retry"],
    ["4: an unknown event", X + triggering("after_read", "x"), "events = [after_read]"],
    ["4: a repeated event", X + triggering("after_create, after_create", "x"), "events = [after_create, after_create]"],
    ["5: a splat", COUNTED + triggering("after_create", "x[*]"), "actions = [action.t_say.x[*]]"],
    [
      "5: a variable key",
      `variable "k" {};${COUNTED}${triggering("after_create", "x[var.k]")}`,
      "actions = [action.t_say.x[var.k]]",
    ],
    ["5: an undeclared action", triggering("after_create", "x"), ACTIONS],
    ["6: as a value", `${X}output "o" { value = action.t_say.x }`, 'output "o" { value = action.t_say.x }'],
    ["6: in depends_on", X + thing("a", "depends_on = [action.t_say.x]"), "depends_on = [action.t_say.x]"],
    ["6: untriggered", say("x", 'text = "rude"'), 'text = "rude"'],
    ["7: a negative count", say("x", "", "count = -1"), "count = -1"],
    [
      "7: the resource's index",
      say("x", "text = count.index") + thing("a", "count = 1", on("after_create", "x")),
      "text = count.index",
    ],
    ["8: a missing key", COUNTED + triggering("after_create", "x"), ACTIONS],
    ["8: a needless key", X + triggering("after_create", "x[0]"), "actions = [action.t_say.x[0]]"],
    ["8: a key of the wrong type", COUNTED + triggering("after_create", 'x["a"]'), 'actions = [action.t_say.x["a"]]'],
    [
      "25: caller in count",
      say("x", "", "count = length(caller.id)") + triggering("after_create", "x[0]"),
      "count = length(caller.id)",
    ],
    ["25: caller without a trigger", say("x", "text = caller.id"), "text = caller.id"],
    [
      "26: an attribute that one caller lacks",
      `${say("x", "text = caller.out")}${triggering("after_create", "x")}resource "t_other" "b" {;name = "b";lifecycle {;${on("after_create", "x")}};}`,
      "text = caller.out",
    ],
    ["32: a condition that is no bool", X + triggering("after_create", "x", "condition = []"), "condition = []"],
    [
      "33: self before a create",
      X + triggering("before_create", "x", 'condition = self.id == ""'),
      'condition = self.id == ""',
    ],
    [
      "33: the resource's own address",
      X + triggering("after_create", "x", 'condition = t_thing.a.id == ""'),
      'condition = t_thing.a.id == ""',
    ],
    [
      "33: a condition on a destroy event",
      X + triggering("after_destroy", "x", "condition = true"),
      "condition = true",
    ],
    [
      "36: an ephemeral condition",
      X + triggering("after_create", "x", "condition = terraform.applying"),
      "condition = terraform.applying",
    ],
    [
      "39: an ephemeral value in a stored attribute",
      say("x", "text = terraform.applying"),
      "text = terraform.applying",
    ],
    ["42: the provider's verdict", say("x", 'text = "rude"') + triggering("after_create", "x"), 'text = "rude"'],
    ["43: a required attribute without config", 'action "t_say" "x" {}', 'action "t_say" "x" {}'],
  ])("rule %s", async ([, config, line]) => {
    expect((await new World().validate(config)).errors).toEqual([line])
    expect((await new World().plan(config)).errors).toEqual([line])
  })

  test("rule 1: an action may be in any module", async () => {
    const files = { "main.tf": 'module "m" {;source = "./m";count = 1;}', "m/main.tf": watched() }
    expect((await new World().apply(files)).log).toEqual(CREATED)
  })

  test("rule 2: an override's triggers replace all others", async () => {
    const override = `resource "t_thing" "a" {;lifecycle {;${on("after_create", "x")}};}`
    const { log } = await new World().apply({ "main.tf": X + watched(), "override.tf": override })
    expect(log).toEqual(["create a", "say x"])
  })

  test("rule 5: keys may be the resource's own, and an entry listed twice runs twice", async () => {
    const { log } = await new World().apply(
      COUNTED + thing("a", "count = 1", on("after_create", "x[count.index], x[1], x[1]")),
    )
    expect(log).toEqual(["create a", "say x 0", "say x 1", "say x 1"])
  })

  test("rule 6: an action that nothing triggers is never planned", async () => {
    expect(await new World().apply(X + thing("a"))).toMatchObject({ planned: [], log: ["create a"] })
  })

  test("rule 7: each belongs to the action", async () => {
    const action = say("x", "text = each.value", 'for_each = { k = "action" }')
    const { log } = await new World().apply(
      action + thing("a", 'for_each = { k = "resource" }', on("after_create", "x[each.key]")),
    )
    expect(log).toEqual(["create a", "say x action"])
  })

  test("rule 8: a key without an instance is an error only if the trigger fires", async () => {
    expect((await new World().plan(COUNTED + triggering("after_update", "x[2]"))).errors).toEqual([])
    expect((await new World().plan(COUNTED + triggering("after_create", "x[2]"))).errors).toEqual([
      "actions = [action.t_say.x[2]]",
    ])
  })
})

const moved = `${watched().replace('"t_thing" "a"', '"t_thing" "b"')}moved {;from = t_thing.a;to = t_thing.b;}`
const removed = (destroy) => `removed {;from = t_thing.a;lifecycle { destroy = ${destroy} };}`
const followed = (input) =>
  `resource "terraform_data" "d" { input = ${input} };${watched("", "replace_triggered_by = [terraform_data.d]")}`
const FIRST = "create_before_destroy = true"

describe("what fires, and in which order", () => {
  test.for([
    ["9: a create", [], watched(), {}, CREATED],
    ["9: an update", [watched()], watched("value = 2"), {}, UPDATED],
    ["9: no change", [watched()], watched(), {}, []],
    ["9: an import", [], `${watched()}import {;to = t_thing.a;id = "a";}`, {}, []],
    ["9: a move", [watched()], moved, {}, []],
    ["10: a forced replacement", [watched()], watched("key = 2"), {}, [...DELETED, ...CREATED]],
    ["10: -replace", [watched()], watched(), { replace: ["t_thing.a"] }, [...DELETED, ...CREATED]],
    ["10: replace_triggered_by", [followed(1)], followed(2), {}, [...DELETED, ...CREATED]],
    [
      "11: an update that comes to nothing",
      [watched('value = "out:"')],
      thing("b") + watched("value = t_thing.b.out"),
      {},
      ["create b"],
    ],
    ["12: a lower count", [watched("count = 1")], watched("count = 0"), {}, DELETED],
    ["12: a dropped key", [watched("for_each = { k = 1 }")], watched("for_each = {}"), {}, DELETED],
    ["12: a block that is gone", [watched()], "", {}, ["delete a"]],
    ["12: a removed block", [watched()], removed(true), {}, ["delete a"]],
    ["14: forgetting by a removed block", [watched()], removed(false), {}, []],
    ["14: forgetting by lifecycle", [watched("count = 1")], watched("count = 0", "destroy = false"), {}, []],
    ["14: a replacement that forgets", [watched()], watched("key = 2", "destroy = false"), {}, CREATED],
    ["16: -destroy", [watched()], watched("value = 2"), { mode: "destroy" }, DELETED],
    ["16: -refresh-only", [watched()], watched("value = 2"), { mode: "refresh-only" }, []],
    ["17: only targeted instances", [], watched("count = 2"), { target: ["t_thing.a[1]"] }, CREATED],
    [
      "17: what an idle trigger refers to",
      [],
      X +
        say("y", "text = t_thing.b.id") +
        triggering("after_update", "y") +
        thing("b", "", on("after_create", "x")) +
        thing("c"),
      { target: ["t_thing.a"] },
      ["create b", "say x", "create a"],
    ],
    [
      "18: triggers, then entries, one at a time",
      [],
      X +
        say("y") +
        say("slow") +
        thing("a", "", on("after_update, after_create", "slow, y") + on("after_create", "x")),
      {},
      ["create a", "say slow", "say y", "say x"],
    ],
    [
      "19: provisioners come before the after_ actions",
      [],
      watched('provisioner "local-exec" { command = "true" }'),
      {},
      ["say before_create", "create a", "provision", "say after_create"],
    ],
    [
      "20: destroy provisioners come first",
      [watched()],
      watched('provisioner "local-exec" {;when = destroy;command = "true";}'),
      { mode: "destroy" },
      ["provision", ...DELETED],
    ],
    [
      "21: create_before_destroy",
      [watched("", FIRST) + thing("b", "value = t_thing.a.id")],
      watched('key = 2;provisioner "local-exec" {;when = destroy;command = "true";}', FIRST) +
        thing("b", "value = t_thing.a.id"),
      {},
      [...CREATED, "update b", ...DELETED],
    ],
    [
      "22: before_ actions wait as the change does",
      [],
      thing("slow") + watched("depends_on = [t_thing.slow]"),
      {},
      ["create slow", ...CREATED],
    ],
    [
      "22: dependents wait for after_ actions",
      [],
      say("slow") + triggering("after_create", "slow") + thing("b", "value = t_thing.a.name"),
      {},
      ["create a", "say slow", "create b"],
    ],
  ] as const)("rule %s", async ([, earlier, config, options, log]) => {
    expect(await (await after(...earlier)).apply(config, options)).toMatchObject({ errors: [], log })
  })

  test("rule 10: a tainted object gets its destroy events", async () => {
    const world = new World()
    await world.apply(thing("a", 'provisioner "local-exec" { command = "false" }'))
    expect((await world.apply(watched())).log).toEqual([...DELETED, ...CREATED])
  })

  test("rule 12: an object that refresh finds gone fires nothing", async () => {
    const world = await after(watched("count = 1"))
    world.drift.set("a", null)
    expect(await world.apply(watched("count = 0"))).toMatchObject({ errors: [], log: [] })
  })

  test("rule 13: an orphan's action that cannot be planned is dropped, with those after it", async () => {
    const config = (count) =>
      say("y") +
      say("x", "", `count = ${count}`) +
      thing("a", `count = ${count}`, on("before_destroy", "y, x[count.index], y"))
    const run = await (await after(config(1))).apply(config(0))
    expect(run).toMatchObject({
      errors: [],
      warnings: [expect.stringContaining("actions =")],
      log: ["say y", "delete a"],
    })
  })

  test("rule 13: a module instance that is gone", async () => {
    const files = (count) => ({ "main.tf": `module "m" {;source = "./m";count = ${count};}`, "m/main.tf": watched() })
    const run = await (await after(files(1))).apply(files(0))
    expect(run).toMatchObject({ errors: [], warnings: [expect.any(String)], log: ["delete a"] })
  })

  test("rule 15: a deposed object from an earlier run is deleted without actions", async () => {
    const world = failing(await after(watched("", FIRST)), "delete a")
    await world.apply(watched("key = 2", FIRST))
    const { log } = await failing(world).apply(watched("key = 2", FIRST), { mode: "destroy" })
    expect(log.toSorted()).toEqual([...DELETED, "delete a"].toSorted())
  })

  test("rule 16: a destroy plans no other actions", async () => {
    const { planned } = await (await after(watched())).plan(watched("value = 2"), { mode: "destroy" })
    expect(planned).toEqual(["before_destroy", "after_destroy"])
  })

  test.for([
    ["precondition", "t_thing.b.id", ["create b"]],
    ["postcondition", '"${self.id}${t_thing.b.id}"', ["create b", ...CREATED]],
  ] as const)("rule 19: a failed %s", async ([kind, subject, log]) => {
    const run = await new World().apply(
      thing("b") + watched("", `${kind} {;condition = ${subject} == "";error_message = "No.";}`),
    )
    expect(run).toMatchObject({ errors: [`condition = ${subject} == ""`], log })
  })

  test("rule 23: what an action or a condition refers to is a dependency", async () => {
    const config = `${["b", "c", "d", "e"].map((name) => thing(name)).join("")}
      provider "t" {;alias = "p";label = t_thing.d.name;}
      ${say("x", "text = t_thing.b.id", "provider = t.p;count = length(t_thing.c.name)")}
      ${triggering("after_update", "x[0]", 'condition = t_thing.e.id != ""')}`
    const [a] = await (await after(config)).objects(config)
    expect(a.depends_on).toEqual(["t_thing.b", "t_thing.c", "t_thing.d", "t_thing.e"])
  })

  test.for([
    ["a dependent", say("x", "text = t_thing.b.id") + thing("b", "value = t_thing.a.id")],
    ["a local", `${say("x", "text = local.l")}locals { l = t_thing.a.id };`],
  ])("rule 24: a way back through %s is a cycle", async ([, config]) => {
    const { diagnostics } = await new World().plan(config + triggering("after_create", "x"))
    expect(diagnostics).toMatchObject([{ summary: "Cycle" }])
  })
})
