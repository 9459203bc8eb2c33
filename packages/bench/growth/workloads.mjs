// Each workload has its `files` for a size, and the `commands` that are timed on them, in order. With `before`, those files
// are applied first. `scale` multiplies the size, and `fails` says that the commands end with errors. `input` names the
// file that the commands read, and `cliConfig` one with provider overrides, which need no `init`.
import { fileURLToPath } from "node:url"

const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("")
const main = (...parts) => ({ "main.tf": parts.join("\n") })
const data = (name, ...body) => `resource "terraform_data" "${name}" {\n${body.join("\n")}\n}`
const block = (header, ...body) => `${header} {\n${body.join("\n")}\n}`
const call = (name, ...body) => block(`module "${name}"`, 'source = "./m"', ...body)
const moved = (from, to) => block("moved", `from = ${from}`, `to = ${to}`)
const condition = (kind, test) => block(kind, `condition = ${test}`, 'error_message = "No."')
const table = (n, value) => `locals {\nall = {\n${lines(n, (i) => `k${i} = ${value(i)}`)}}\n}`

const CHILD = {
  "m/main.tf": [
    'variable "v" { default = 0 }',
    data("a", "input = var.v"),
    'output "o" { value = terraform_data.a.output }',
  ].join("\n"),
}
const withChild = (...parts) => ({ ...CHILD, ...main(...parts) })
const counted = (n, name = "a") => data(name, `count = ${n}`, "input = count.index")
const separate = (n, prefix = "r") => lines(n, (i) => data(prefix + i, `input = ${i}`))
const paired = (n, seed, ...rest) =>
  main(
    data("a", `count = ${n}`, `input = count.index + ${seed}`),
    data("b", `count = ${n}`, "triggers_replace = terraform_data.a[count.index].output", ...rest),
  )
const chain = (n, seed, ...rest) =>
  main(lines(n, (i) => data(`r${i}`, `triggers_replace = ${i ? `terraform_data.r${i >> 1}.id` : seed}`, ...rest)))
const aliased = (n) =>
  main(
    lines(n, (i) => `provider "null" { alias = "p${i}" }\nresource "null_resource" "r${i}" { provider = null.p${i} }`),
  )
const provisioned = (n) => main(data("a", `count = ${n}`, 'provisioner "local-exec" { command = "true" }'))
const nested = (n) => withChild(call("m", `count = ${n}`, "v = count.index"), 'output "all" { value = module.m[*].o }')

const PLAN = "plan -out=plan"
const CYCLE = [PLAN, "apply plan", "plan", "destroy -auto-approve"]
const CHANGE = [PLAN, "apply plan"]
const SHOW = ["show plan", "show -json plan", "show -summary plan", "show -html plan"]
const SHELF = JSON.stringify(fileURLToPath(new URL("shelf", import.meta.url)))
const CREATE_FIRST = "lifecycle { create_before_destroy = true }"

const BLOCKS = {
  resources: { files: (n) => main(separate(n)), commands: ["validate", "fmt -write=false", "graph", ...CYCLE] },
  files: { files: (n) => Object.fromEntries(Array.from({ length: n }, (_, i) => [`f${i}.tf`, data(`r${i}`)])) },
  overrides: { files: (n) => ({ ...main(separate(n)), "override.tf": separate(n) }) },
  json: {
    files: (n) => {
      const terraform_data = Object.fromEntries(Array.from({ length: n }, (_, i) => [`r${i}`, { input: i }]))
      return { "main.tf.json": JSON.stringify({ resource: { terraform_data } }) }
    },
  },
  "for-each": {
    files: (n) =>
      main(
        table(n, String),
        data("a", "for_each = local.all", "input = local.all[each.key]"),
        data("b", "for_each = terraform_data.a", 'input = lookup(local.all, each.key, "")'),
      ),
    commands: CYCLE,
  },
  "data-sources": {
    files: (n) => main(block('data "null_data_source" "a"', `count = ${n}`, "inputs = { i = count.index }")),
    commands: CHANGE,
  },
  ephemerals: {
    files: (n) =>
      main(
        block('ephemeral "random_password" "a"', `count = ${n}`, "length = 8"),
        data(
          "a",
          `count = ${n}`,
          block("lifecycle", condition("precondition", "ephemeral.random_password.a[count.index].length == 8")),
        ),
      ),
    scale: 0.02,
  },
  variables: {
    files: (n) => ({
      ...main(lines(n, (i) => block(`variable "v${i}"`, "type = string", condition("validation", `var.v${i} != ""`)))),
      "terraform.tfvars": lines(n, (i) => `v${i} = "x"`),
    }),
    commands: [...CHANGE, "types"],
  },
  locals: {
    files: (n) => main(lines(n, (i) => `locals { l${i} = ${i ? `local.l${i - 1} + 1` : 0} }`)),
    scale: 4,
  },
  outputs: {
    files: (n) =>
      main(
        counted(n),
        lines(n, (i) => `output "o${i}" { value = terraform_data.a[${i}].output }`),
      ),
    commands: [...CHANGE, "show -json plan", "output", "output -json"],
  },
  secrets: {
    files: (n) => main(data("a", `count = ${n}`, "input = sensitive(sha1(count.index))"), counted(n, "b")),
    commands: [...CHANGE, "show"],
  },
  "module-calls": {
    files: (n) => withChild(lines(n, (i) => call(`m${i}`, `v = ${i}`))),
    commands: ["init", "providers", "validate", ...CHANGE, "show -json plan"],
    scale: 0.5,
  },
  "module-instances": { files: nested, commands: [...CYCLE.slice(0, 2), "show -json plan", ...CYCLE.slice(2)] },
  "module-pairs": {
    files: (n) => withChild(call("a", `count = ${n}`), call("b", `count = ${n}`, "v = module.a[count.index].o")),
    commands: [...CYCLE.slice(0, 2), "show -json plan", ...CYCLE.slice(2)],
    scale: 0.5,
  },
  "shared-map": {
    files: (n) => ({
      "m/main.tf": [
        'variable "all" { type = map(object({ name = string, size = optional(number, 1) })) }',
        'variable "key" {}',
        data("a", "input = var.all[var.key].name"),
      ].join("\n"),
      ...main(
        table(n, (i) => `{ name = "n${i}" }`),
        call("m", "for_each = local.all", "all = local.all", "key = each.key"),
      ),
    }),
    commands: CHANGE,
  },
  "shared-secret-map": {
    files: (n) => ({
      "m/main.tf": [
        block('variable "all"', "type = map(object({ name = string }))", "sensitive = true"),
        'variable "key" {}',
        data("a", "input = [var.all[var.key].name, lookup(var.all, var.key), nonsensitive(var.all)[var.key]]"),
      ].join("\n"),
      ...main(
        table(n, (i) => `{ name = "n${i}" }`),
        call("m", "for_each = local.all", "all = local.all", "key = each.key"),
      ),
    }),
    commands: CHANGE,
  },
  "shared-expression": {
    files: (n) =>
      main(
        table(n, String),
        data("a", `count = ${n}`, "input = element(keys(local.all), count.index)"),
        data("b", `count = ${n}`, "input = element(terraform_data.a[*].id, count.index)"),
      ),
    commands: CHANGE,
    scale: 0.5,
  },
  "depends-on": {
    files: (n) => withChild(counted(n), call("m", `count = ${n}`, "depends_on = [terraform_data.a]")),
    commands: CYCLE,
    scale: 0.5,
  },
  conditions: {
    files: (n) => main(data("a", `count = ${n}`, block("lifecycle", condition("postcondition", 'self.id != ""')))),
    commands: [...CHANGE, "show -json"],
  },
  checks: {
    files: (n) =>
      main(
        counted(n),
        lines(n, (i) => block(`check "c${i}"`, condition("assert", `terraform_data.a[${i}].input < 0`))),
      ),
    commands: CHANGE,
  },
  dynamic: {
    files: (n) =>
      main(
        table(n, String),
        block(
          'data "cloudinit_config" "a"',
          block('dynamic "part"', "for_each = local.all", "content { content = part.key }"),
        ),
      ),
    scale: 0.2,
  },
  // Each configured provider is a process.
  "provider-blocks": { files: aliased, commands: CHANGE, scale: 0.005 },
  "validated-provider-blocks": { files: aliased, commands: ["validate"], scale: 0.5 },
  lists: {
    files: (n) => ({
      ...main(block("terraform", block("required_providers", 'shelf = { source = "example.test/acme/shelf" }'))),
      "a.tfquery.hcl": [
        block('list "shelf_book" "long"', "provider = shelf", `limit = ${n}`, "include_resource = true"),
        block('list "shelf_book" "many"', "provider = shelf", `count = ${Math.ceil(n / 10)}`, "limit = 1"),
      ].join("\n"),
      "cli.tfrc": block("provider_installation", block("dev_overrides", `"example.test/acme/shelf" = ${SHELF}`)),
    }),
    cliConfig: "cli.tfrc",
    commands: ["query -json", "query -generate-config-out=generated.tf"],
  },
  provisioners: { files: provisioned, commands: ["apply -auto-approve"], scale: 0.1 },
  "planned-provisioners": { files: provisioned },
  actions: {
    files: (n) =>
      main(
        block('action "local_command" "a"', `count = ${n}`, 'config { command = "true" }'),
        data(
          "a",
          `count = ${n}`,
          block(
            "lifecycle",
            block("action_trigger", "events = [after_create]", "actions = [action.local_command.a[count.index]]"),
          ),
        ),
      ),
    scale: 0.5,
  },
  imports: {
    files: (n) =>
      main(
        counted(n),
        lines(n, (i) => block("import", `to = terraform_data.a[${i}]`, `id = "i${i}"`)),
      ),
    commands: CHANGE,
  },
  "imports-for-each": {
    files: (n) =>
      withChild(
        table(n, String),
        call("m", "for_each = local.all"),
        block("import", "for_each = local.all", "to = module.m[each.key].terraform_data.a", "id = each.key"),
      ),
  },
  "imports-generated": {
    files: (n) => main(lines(n, (i) => block("import", `to = terraform_data.r${i}`, `id = "i${i}"`))),
    commands: ["plan -generate-config-out=generated.tf"],
  },
}

const EDITS = {
  replacements: {
    before: (n) => paired(n, 0),
    files: (n) => paired(n, 1),
    commands: [PLAN, ...SHOW, "why plan terraform_data.b[0]", "graph -plan=plan", "apply -profile=profile.html plan"],
  },
  "create-before-destroy": {
    before: (n) => chain(n, 0, CREATE_FIRST),
    files: (n) => chain(n, 1, CREATE_FIRST),
    commands: [PLAN, ...SHOW, "apply plan"],
    scale: 0.5,
  },
  "replace-triggered-by": {
    before: (n) => main(counted(n), counted(n, "b")),
    files: (n) =>
      main(counted(n), data("b", `count = ${n}`, "lifecycle { replace_triggered_by = [terraform_data.a] }")),
    scale: 0.5,
  },
  "large-value": {
    before: (n) =>
      main(table(n, String), data("a", 'input = [local.all, values(local.all), join("\\n", keys(local.all))]')),
    files: (n) =>
      main(
        table(n, (i) => i + (i % 2) * n),
        data("a", 'input = [local.all, values(local.all), join("\\n", values(local.all))]'),
      ),
    commands: [PLAN, "show -html plan"],
    scale: 4,
  },
  renames: {
    before: (n) => main(separate(n)),
    files: (n) => main(separate(n, "s")),
    commands: [PLAN, "show -summary plan"],
  },
  "moved-resources": {
    before: (n) => main(separate(n)),
    files: (n) =>
      main(
        counted(n),
        lines(n, (i) => moved(`terraform_data.r${i}`, `terraform_data.a[${i}]`)),
      ),
    commands: CHANGE,
  },
  "moved-module-instances": {
    before: nested,
    files: (n) =>
      withChild(
        table(n, String),
        call("m", "for_each = local.all", "v = each.value"),
        lines(n, (i) => moved(`module.m[${i}]`, `module.m["k${i}"]`)),
      ),
    commands: CHANGE,
  },
  "moved-into-modules": {
    before: (n) => main(counted(n)),
    files: (n) =>
      withChild(
        call("m", `count = ${n}`, "v = count.index"),
        lines(n, (i) => moved(`terraform_data.a[${i}]`, `module.m[${i}].terraform_data.a`)),
      ),
  },
  "moved-out-of-modules": {
    before: nested,
    files: (n) =>
      withChild(
        counted(n),
        lines(n, (i) => moved(`module.m[${i}].terraform_data.a`, `terraform_data.a[${i}]`)),
      ),
  },
  removed: {
    before: (n) => main(separate(n)),
    files: (n) =>
      main(lines(n, (i) => block("removed", `from = terraform_data.r${i}`, "lifecycle { destroy = false }"))),
    commands: CHANGE,
  },
  orphans: { before: nested, files: () => withChild(call("m", "count = 0")), commands: CHANGE },
  state: {
    before: nested,
    files: nested,
    commands: [
      "show",
      "show -json",
      "state list",
      "state pull",
      "plan -refresh-only",
      "plan -target=module.m[0]",
      "taint module.m[0].terraform_data.a",
      "state mv module.m module.n",
      "state rm module.n",
    ],
    scale: 2,
  },
  console: {
    before: (n) => ({ ...main(counted(n)), "input.txt": "" }),
    files: (n) => ({ ...main(counted(n)), "input.txt": lines(n, (i) => `terraform_data.a[${i}].output`) }),
    input: "input.txt",
    commands: ["console"],
  },
  tests: {
    files: (n) => ({
      ...main(counted(n)),
      "a.tftest.hcl": block(
        'run "a"',
        lines(n, (i) => condition("assert", `terraform_data.a[${i}].output == ${i}`)),
      ),
    }),
    commands: ["test"],
  },
  "test-runs": {
    files: (n) => ({ ...main(counted(1)), "a.tftest.hcl": lines(n, (i) => `run "r${i}" {}`) }),
    commands: ["test"],
    scale: 0.1,
  },
}

const MISTAKES = {
  "undeclared-names": (n) =>
    main(lines(n, (i) => data(`service_queue_${i}`, `input = terraform_data.service_topic_${i}.id`))),
  "undeclared-variables": (n) => ({
    ...main(lines(n, (i) => `variable "service_queue_${i}" {}`)),
    "terraform.tfvars": lines(n, (i) => `service_topic_${i} = 1`),
  }),
  "missing-keys": (n) => main(table(n, String), data("a", `count = ${n}`, 'input = local.all["x${count.index}y"]')),
  duplicates: (n) => main(lines(n, () => data("a"))),
  cycle: (n) => main(lines(n, (i) => data(`r${i}`, `input = terraform_data.r${(i + 1) % n}.id`))),
  "syntax-errors": (n) => main(lines(n, (i) => data(`r${i}`, "input = 1 +"))),
}

export const WORKLOADS = {
  ...BLOCKS,
  ...EDITS,
  ...Object.fromEntries(Object.entries(MISTAKES).map(([name, files]) => [name, { files, fails: true }])),
}
