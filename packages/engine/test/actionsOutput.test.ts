import { planMessages, summaryMessage } from "@planwright/render"
import { expect, test } from "vitest"
import { planContents, resultContents } from "../src/internal.ts"
import { after, asJson, failing, on, say, thing, watched, World } from "./actionsWorld.ts"

const invoke = "action.t_say.x"
const config = (rest = "", events = "after_create") =>
  say("x", "text = caller.id", "count = 1") + thing("a", "", on("after_update", "x[0]") + on(events, "x[0]", rest))
const ADDRESS = {
  addr: "action.t_say.x[0]",
  module: "",
  action: "action.t_say.x[0]",
  implied_provider: "t",
  action_type: "t_say",
  action_name: "x",
  action_key: 0,
}
const planned = (plan, type) =>
  [...planMessages(planContents(plan).saved.plan)].map(asJson).filter((each) => each.type === type)
const types = ({ messages }) => messages.map(({ type }) => type)
const summary = ({ result }) => asJson(summaryMessage(resultContents(result).tally))

test("rules 60 and 61: invocations in the plan's JSON", async () => {
  expect((await new World().plan(thing("a"))).json).not.toHaveProperty("action_invocations")
  expect((await new World().plan(config())).json.action_invocations).toEqual([
    {
      address: "action.t_say.x[0]",
      type: "t_say",
      name: "x",
      provider_name: expect.stringMatching(/hashicorp\/t$/),
      config_values: { name: "x", hush: null, once: null },
      config_sensitive: expect.not.objectContaining({ text: true }),
      config_unknown: expect.objectContaining({ text: true }),
      lifecycle_action_trigger: {
        triggering_resource_address: "t_thing.a",
        action_trigger_event: "AfterCreate",
        action_trigger_block_index: 1,
        actions_list_index: 0,
        on_failure: "ActionOnFailureHalt",
      },
    },
  ])
})

test.for([
  [say("x"), {}],
  [config(), { calling_resource_address: "t_thing.a" }],
])("rule 61: the trigger of -invoke, case %#", async ([text, trigger]) => {
  const { json } = await (await after(text)).plan(text, { invoke })
  expect(json.action_invocations[0].invoke_action_trigger).toEqual(trigger)
})

test.for([
  ["before_create", "taint", "BeforeCreate", "ActionOnFailureTaint"],
  ["before_destroy", "continue", "BeforeDestroy", "ActionOnFailureContinue"],
  ["after_destroy", "halt", "AfterDestroy", "ActionOnFailureHalt"],
])("rule 62: the spelling of %s and %s", async ([event, mode, action_trigger_event, on_failure]) => {
  const { json } = await (
    await after(thing("a"))
  ).plan(config(`on_failure = ${mode}`, event), { replace: ["t_thing.a"] })
  expect(json.action_invocations[0].lifecycle_action_trigger).toMatchObject({ action_trigger_event, on_failure })
})

test("rule 63: deferred invocations, and actions in the configuration", async () => {
  const { json } = await failing(new World(), "defer a").plan(config(), { allowDeferral: true })
  expect(json.deferred_action_invocations[0]).toMatchObject({
    reason: "deferred_prereq",
    action_invocation: { address: invoke },
  })
  expect(json.configuration.root_module.actions).toEqual([
    { address: invoke, type: "t_say", name: "x", provider_config_key: "t", count_expression: { constant_value: 1 } },
  ])
})

test("rules 64 and 66: messages while planning", async () => {
  expect(
    planned((await new World().plan(config())).plan, "planned_action_invocation").map(({ invocation }) => invocation),
  ).toEqual([
    {
      action_addr: ADDRESS,
      lifecycle_trigger: {
        triggering_resource: expect.objectContaining({ addr: "t_thing.a" }),
        triggering_event: "AfterCreate",
        action_trigger_block_index: 1,
        actions_list_index: 0,
        on_failure: "ActionOnFailureHalt",
      },
    },
  ])
  const [invoked] = planned((await new World().plan(say("x"), { invoke })).plan, "planned_action_invocation")
  expect(invoked.invocation.action_trigger).toEqual({})
})

test("rules 65 and 66: messages while applying", async () => {
  const { messages } = await failing(new World(), "say x").apply(config("on_failure = continue"))
  const lifecycle = {
    resource: { addr: "t_thing.a" },
    trigger_index: 1,
    actions_index: 0,
    trigger_event: "AfterCreate",
    on_failure: "ActionOnFailureContinue",
  }
  expect(messages.filter(({ type }) => type.startsWith("action_"))).toMatchObject([
    { type: "action_start", hook: { action: ADDRESS, lifecycle } },
    { type: "action_progress", hook: { action: ADDRESS, lifecycle, message: "saying x" } },
    { type: "action_errored", hook: { action: ADDRESS, lifecycle, error: expect.stringContaining("Injected fault") } },
  ])
  const invoked = await new World().apply(say("x"), { invoke })
  expect(invoked.messages.at(-1)).toMatchObject({ type: "action_complete", hook: { invoke: {} } })
})

const RAN = ["action_start", "action_progress", "action_complete"]
const HALTED = ["action_start", "action_progress", "action_errored", "apply_errored"]

test.for([
  ["nothing", ["apply_start", ...RAN, ...RAN, "apply_complete"]],
  ["before_create", ["apply_start", ...HALTED]],
  ["after_create", ["apply_start", ...RAN, ...HALTED]],
] as const)("rule 67: action events lie within the instance's own, when %s fails", async ([event, wanted]) => {
  expect(types(await failing(new World(), `say ${event}`).apply(watched()))).toEqual(wanted)
})

test("rule 68: summaries count invocations", async () => {
  const run = await failing(new World(), "say y").apply(
    say("x") + say("y") + thing("a", "", on("after_create", "x, y", "on_failure = continue")),
  )
  expect(planned(run.plan, "change_summary")).toMatchObject([
    { "@message": expect.stringMatching(/Actions: 2 to invoke\.$/), changes: { action_invocation: 2 } },
  ])
  expect(summary(run)).toMatchObject({
    "@message": expect.stringMatching(/Actions: 2 invoked, 1 failed\.$/),
    changes: { action_invocation: 2, action_fail: 1 },
  })
})

test("rule 68: an invocation with an unknown config is neither counted nor announced", async () => {
  const run = await new World().apply(config("on_failure = continue", "before_create"))
  expect([run.result.summary.invocations, types(run)]).toEqual([0, ["apply_start", "apply_complete"]])
})

test("rule 69: the rendered plan", async () => {
  const text = (await new World().plan(watched("", "", 'text = "hi"'))).plan.toText()
  expect(text).toMatch(/t_thing\.a will be created[^]*"before_create"[^]*text += "hi"[^]*"after_create"[^]*Plan:/)
  const invoked = (await (await after(config())).plan(config(), { invoke })).plan.toText()
  expect(invoked).toMatch(/action\.t_say\.x\[0\][^]*t_thing\.a[^]*text += "a-1"/)
})
