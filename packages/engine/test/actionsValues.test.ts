import { describe, expect, test } from "vitest"
import { after, CREATED, failing, on, say, thing, watched, World } from "./actionsWorld.ts"

const X = say("x")
/** `t_thing.a`, whose events trigger an action that says `text`. */
const saying = (text, events, body = "", rest = "") =>
  say("x", `text = ${text}`) + thing("a", body, on(events, "x", rest))
const conditional = (condition, events = "after_create", body = "", rest = "") =>
  X + thing("a", body, on(events, "x", `condition = ${condition};${rest}`))

describe("caller", () => {
  test.for(["caller", "self"])("rule 25: %s is the triggering object, with its sensitivity", async (word) => {
    const { json, log } = await new World().apply(saying(`${word}.value`, "after_create", 'value = sensitive("v")'))
    expect(json.action_invocations[0].config_sensitive).toMatchObject({ text: true })
    expect(log).toEqual(["create a", "say x v"])
  })

  test("rule 27: before_ actions see the planned new object, with its arguments resolved", async () => {
    const world = await after(thing("a", 'value = "old"'))
    const run = await world.apply(thing("b") + saying("caller.value", "before_update", "value = t_thing.b.id"))
    expect(run).toMatchObject({ planned: ["x ?"], log: ["create b", "say x b-1", "update a"] })
  })

  test("rule 28: after_ actions see what the provider returned", async () => {
    const run = await new World().apply(saying("caller.out", "after_create", "value = 1"))
    expect(run).toMatchObject({ planned: ["x ?"], log: ["create a", "say x out:1"] })
  })

  test("rule 29: destroy events see the refreshed old object", async () => {
    const world = await after(thing("a", 'value = "old"'))
    world.drift.set("a", { value: "drifted" })
    const { log } = await world.apply(saying("caller.value", "before_destroy, after_destroy", 'key = 2;value = "new"'))
    expect(log).toEqual(["say x drifted", "delete a", "say x drifted", "create a"])
  })

  test("rule 30: naming the resource warns, and reads the planned new object", async () => {
    const config = saying("t_thing.a.value", "before_destroy", 'key = 2;value = "new"')
    expect((await new World().validate(config)).warnings).toEqual(["text = t_thing.a.value"])
    const { log } = await (await after(thing("a", 'value = "old"'))).apply(config)
    expect(log).toEqual(["say x new", "delete a", "create a"])
  })

  test("rule 31: a direct reference sees the instance, and other callers depend on it", async () => {
    const config = saying("t_thing.a.id", "after_create") + thing("b", "", on("before_create", "x"))
    const world = new World()
    expect((await world.apply(config)).log).toEqual(["create a", "say x a-1", "say x a-1", "create b"])
    expect((await world.objects(config))[1].depends_on).toEqual(["t_thing.a"])
  })

  test("rule 31: an instance does not wait for its siblings", async () => {
    const action = say("x", "text = t_thing.a[each.key].id", 'for_each = toset(["quick", "slow"])')
    const config = `${action}resource "t_thing" "a" {;for_each = toset(["quick", "slow"]);name = each.key;lifecycle {;${on("after_create", "x[each.key]")}};}`
    const { log } = await failing(new World(), "create slow").apply(config)
    expect(log.toSorted()).toEqual(["create quick", "failed create slow", "say x quick-1"])
  })
})

describe("conditions", () => {
  test.for([
    ["32: per instance", conditional("count.index == 1", "before_create", "count = 2"), 1, 1],
    ["32: self and caller", conditional("self.name == caller.name"), 1, 1],
    ["34: false at plan", conditional('path.module == ""'), 0, 0],
    ["34: unknown at plan", conditional('self.id == "a-1"'), 1, 1],
    ["35: false at apply", conditional('self.id == "other"'), 1, 0],
    ["36: null", conditional("null"), 0, 0],
    ["36: sensitive", conditional("sensitive(true)"), 1, 1],
  ])("rule %s", async ([, config, planned, invoked]) => {
    const run = await new World().apply(config)
    expect([run.errors, run.warnings, run.planned.length]).toEqual([[], [], planned])
    expect(run.log.filter((line) => line === "say x")).toHaveLength(invoked)
  })

  test("rule 34: a condition is evaluated without an event, unless the instance is only deleted", async () => {
    const config = (count) => conditional("tobool(self.name)", "after_update", `count = ${count}`)
    expect((await new World().plan(config(1))).errors).toEqual(["condition = tobool(self.name)"])
    expect((await (await after(thing("a", "count = 1"))).plan(config(0))).errors).toEqual([])
  })

  test.for(['self.out == ""', "tobool(t_thing.b.id)"])(
    "rule 35: %s fails the apply, whatever on_failure says",
    async (condition) => {
      const config = thing("b") + conditional(condition, "before_update", "value = 2", "on_failure = continue")
      const run = await (await after(thing("a"))).apply(config)
      expect([run.errors.length, run.log]).toEqual([1, ["create b"]])
    },
  )

  test("rule 36: before an update, self is the new object", async () => {
    const { log } = await (
      await after(thing("a"))
    ).apply(conditional('self.value == "2"', "before_update", "value = 2"))
    expect(log).toEqual(["say x", "update a"])
  })
})

describe("values and providers", () => {
  const PASS = 'ephemeral "t_pass" "p" {};'
  const ONCE = "once = ephemeral.t_pass.p.token"

  test("rule 37: what is still unknown at apply never reaches the provider", async () => {
    const run = await new World().apply(saying("caller.id", "before_create"))
    expect([run.planned, run.errors.length, run.log]).toEqual([["x ?"], 1, []])
  })

  test.for([
    ["unknown", thing("b") + say("x", "text = t_thing.b.id")],
    ["ephemeral", PASS + say("x", ONCE)],
  ])("rule 38: a destroy event's config must not be %s", async ([, config]) => {
    const run = await (await after(thing("a"))).plan(config + thing("a", "key = 2", on("before_destroy", "x")))
    expect([run.errors.length, run.planned]).toEqual([1, []])
  })

  test("rule 38: apply sends the saved value", async () => {
    const config = thing("b", "value = 1") + saying("t_thing.b.out", "after_destroy")
    const { log } = await (await after(config)).apply(config, { mode: "destroy" })
    expect(log).toEqual(["delete a", "say x out:1", "delete b"])
  })

  test("rule 39: a write-only attribute takes each phase's own ephemeral value", async () => {
    const run = await new World().apply(PASS + say("x", ONCE) + thing("a", "", on("after_create", "x")))
    expect(run).toMatchObject({ planned: ["x pass1"], log: ["create a", "say x pass2"] })
    expect(run.json.action_invocations[0].config_values.once).toBeNull()
  })

  test("rule 40: sensitive values are sent unmarked, and never shown", async () => {
    const run = await new World().apply(
      say("x", 'text = sensitive("swordfish");hush = "hunter"') + thing("a", "", on("after_create", "x")),
    )
    expect(run.log).toEqual(["create a", "say x swordfish hunter"])
    expect(run.sent.map(({ holds }) => holds)).toEqual([0, 0])
    expect(run.plan.toText()).not.toMatch(/swordfish|hunter/)
    expect(run.json.action_invocations[0].config_sensitive).toMatchObject({ text: true })
  })

  test("rule 41: an action's provider is its own", async () => {
    const { log } = await new World().apply({
      "main.tf": `provider "t" { label = "one" };provider "t" {;alias = "two";label = "two";}
        module "m" {;source = "./m";providers = { t = t.two, t.other = t };}`,
      "m/main.tf": `terraform {;required_providers {;t = { configuration_aliases = [t.other] };};}
        ${X}${say("y", "", "provider = t.other")}resource "terraform_data" "a" {;lifecycle {;${on("after_create", "x, y")}};}`,
    })
    expect(log).toEqual(["say x @two", "say y @one"])
  })

  test("rule 42: each invocation is planned once, and apply only invokes", async () => {
    const run = await new World().apply(X + thing("a", "", on("before_create, after_create", "x")))
    expect(run).toMatchObject({ planned: ["x", "x"], log: ["say x", "create a", "say x"] })
  })

  test("rule 43: without config a null object is sent, and the provider's errors point at the block", async () => {
    const config = `action "t_ping" "x" {};${thing("a", "", on("after_create", "x").replace("t_say", "t_ping"))}`
    const run = await new World().apply(config)
    expect([run.log, run.sent.map(({ kind }) => kind)]).toEqual([
      ["create a", "say ping"],
      ["null", "null"],
    ])
    expect((await failing(new World(), "validate ping").validate(config)).errors).toEqual(['action "t_ping" "x" {}'])
  })

  test("rule 44: progress is streamed, and warnings are shown", async () => {
    const run = await failing(new World(), "warn x").apply(X + thing("a", "", on("after_create", "x")))
    expect(run.messages.find(({ type }) => type === "action_progress").hook.message).toBe("saying x")
    expect(run.diagnostics).toMatchObject([{ severity: "warning", summary: "Injected warning" }])
  })
})

describe("failure", () => {
  const config = (events, mode, body = "") =>
    X +
    say("y") +
    thing("a", body, on(events, "x, y", mode && `on_failure = ${mode}`)) +
    thing("b", "depends_on = [t_thing.a]")
  const stored = async (world, text) =>
    (await world.objects(text))
      .map(({ values, tainted, deposed_key }) => values.id + (tainted ? " tainted" : deposed_key ? " deposed" : ""))
      .sort()

  test.for([
    ["45: halt before", "before_create", "", 1, ["failed say x"], []],
    ["45: halt after", "after_create", "halt", 1, ["create a", "failed say x"], ["a-1"]],
    ["46: taint after a create", "after_create", "taint", 1, ["create a", "failed say x"], ["a-1 tainted"]],
    ["46: taint before a create", "before_create", "taint", 1, ["failed say x"], []],
    ["47: continue", "before_create", "continue", 0, ["failed say x", "say y", "create a", "create b"], ["a-1", "b-1"]],
  ])("rule %s", async ([, events, mode, errors, log, objects]) => {
    const world = failing(new World(), "say x")
    const run = await world.apply(config(events, mode))
    expect([run.errors.length, run.warnings.length, run.log]).toEqual([errors, 1 - errors, log])
    expect(await stored(world, config(events, mode))).toEqual(objects)
  })

  test("rule 45: unrelated work goes on, and the action is not retried", async () => {
    const world = failing(new World(), "say x")
    const text = config("after_create") + thing("slow")
    expect((await world.apply(text)).log).toContain("create slow")
    expect((await world.apply(text)).log).toEqual(["create b"])
  })

  test("rule 46: an error in the condition taints, and a failure after an update does not", async () => {
    const world = new World()
    await world.apply(conditional("tobool(self.id)", "after_create", "", "on_failure = taint"))
    expect(await stored(world, thing("a"))).toEqual(["a-1 tainted"])
    const updated = failing(await after(thing("a")), "say x")
    expect((await updated.apply(config("after_update", "taint", "value = 2"))).errors).toHaveLength(1)
    expect(await stored(updated, thing("a"))).toEqual(["a-1"])
  })

  test("rule 47: continue softens an unknown config, but no error at plan", async () => {
    const run = await new World().apply(saying("caller.id", "before_create", "", "on_failure = continue"))
    expect([run.errors, run.warnings.length, run.log]).toEqual([[], 1, ["create a"]])
    expect((await failing(new World(), "plan x").plan(config("after_create", "continue"))).errors).toHaveLength(1)
  })

  test("rule 48: only a destroy plan makes every trigger continue", async () => {
    const text = (count) => X + thing("a", `count = ${count}`, on("before_destroy", "x"))
    const world = failing(await after(text(1)), "say x")
    expect((await world.apply(text(0))).log).toEqual(["failed say x"])
    expect((await failing(world, "plan x").plan(text(1), { mode: "destroy" })).errors).toHaveLength(1)
    const run = await failing(world, "say x").apply(text(1), { mode: "destroy" })
    expect(run).toMatchObject({ errors: [], log: ["failed say x", "delete a"] })
  })

  test.for([
    ["create", [], watched(), "failed create a"],
    ["update", [watched()], watched("value = 2"), "failed update a"],
    ["delete", [watched("count = 1")], watched("count = 0"), "failed delete a"],
    ["provisioner", [], watched('provisioner "local-exec" { command = "false" }'), "provision"],
  ] as const)("rule 49: nothing runs after a failed %s", async ([verb, earlier, text, last]) => {
    const run = await failing(await after(...earlier), `${verb} a`).apply(text)
    expect([run.errors.length, run.log.at(-1)]).toEqual([1, last])
  })

  test.for([
    ["before_create", ["a-1"]],
    ["after_create", ["a-1 deposed", "a-2"]],
    ["before_destroy", ["a-1 deposed", "a-2"]],
  ] as const)("rule 50: a halting %s with create_before_destroy", async ([event, objects]) => {
    const world = failing(await after(thing("a")), `say ${event}`)
    const text = watched("key = 2", "create_before_destroy = true")
    expect((await world.apply(text)).errors).toHaveLength(1)
    expect(await stored(world, text)).toEqual(objects)
  })
})

describe("deferral", () => {
  const deferrals = ({ deferred }) => deferred.map(({ reason, change }) => `${change.address} ${reason}`)

  test("rule 58: a deferred instance defers each entry of its triggers", async () => {
    const config = X + thing("a", "", on("before_create, after_create", "x, x"))
    const run = await failing(new World(), "defer a").apply(config, { allowDeferral: true })
    expect(run).toMatchObject({ errors: [], planned: [], log: [] })
    expect(run.json.deferred_action_invocations.map(({ reason }) => reason)).toEqual([
      "deferred_prereq",
      "deferred_prereq",
    ])
  })

  test("rule 58: an action that refers to something deferred defers its resource", async () => {
    const { plan } = await failing(new World(), "defer b").plan(thing("b") + saying("t_thing.b.name", "after_update"), {
      allowDeferral: true,
    })
    expect(deferrals(plan)).toEqual(["t_thing.a deferred_prereq", "t_thing.b absent_prereq"])
  })

  test("rule 59: a deferred action defers its instance and the dependents", async () => {
    const config = watched() + thing("b", "value = t_thing.a.name")
    const world = failing(new World(), "defer after_create")
    expect((await world.plan(config)).errors).toHaveLength(1)
    const run = await world.apply(config, { allowDeferral: true })
    expect(deferrals(run.plan)).toEqual(["t_thing.a absent_prereq", "t_thing.b deferred_prereq"])
    expect([run.json.action_invocations, run.log]).toEqual([undefined, []])
    expect((await failing(world).apply(config)).log).toEqual([...CREATED, "create b"])
  })

  test("rule 59: so does an unknown expansion, if its trigger fires", async () => {
    const config = (event) =>
      thing("b") + say("x", "", "count = length(t_thing.b.id)") + thing("a", "", on(event, "x[0]"))
    const planned = async (event) => deferrals((await new World().plan(config(event), { allowDeferral: true })).plan)
    expect(await planned("after_create")).toEqual(["t_thing.a absent_prereq"])
    expect(await planned("after_update")).toEqual([])
  })
})
