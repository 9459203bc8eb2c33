// Slow, and needs the npm registry: `npm run test:package` runs it. It packs and installs the last commit.
import { execFileSync } from "node:child_process"
import { readFileSync, symlinkSync } from "node:fs"
import { join, posix } from "node:path"
import { pathToFileURL } from "node:url"
import { scratchFolder, writeFiles } from "@planwright/tooling"
import { expect, test } from "vitest"
import { ROOT, typeErrors } from "../installed.ts"

const EXAMPLE = `
import { openProject } from "planwright";
import type { Extension } from "planwright";

const audit: Extension = {
  name: "audit",
  apply: () => ({ applyChange: (change, step) => console.log("audit", step, change.address.text) }),
};

const project = await openProject({ dir: "infra", variables: { size: 3 }, glue: [audit] });
project.events.subscribe((event) => console.log(event.type));
const plan = await project.plan({ mode: "normal", replace: ["terraform_data.a"] });
console.log(JSON.stringify(plan.toJSON()));
await project.apply(plan);
await project.close();
`

const FILES = {
  "package.json": '{ "name": "user", "private": true, "type": "module" }',
  "example.ts": EXAMPLE,
  "infra/main.tf":
    'variable "size" {}\nresource "terraform_data" "a" { input = var.size }\noutput "size" { value = terraform_data.a.output }',
  "infra/cap.mjs": 'import { capDeletions } from "planwright/extensions"\nexport default capDeletions(0)',
}

/** Without the settings that `npm run` passes down, which name this repository as the project. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|INIT_CWD|TF_)/.test(name),
  ),
)
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" })

const tarball = () => {
  const clone = scratchFolder()
  run(ROOT, "git", "clone", "--quiet", ROOT, clone)
  symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"))
  return join(clone, run(clone, "npm", "pack", "--silent").trim().split("\n").at(-1))
}

test.for([
  ["the tarball", tarball],
  ["a git URL", () => `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`],
])("installed from %s", { timeout: 600_000 }, ([, source]) => {
  const user = scratchFolder(FILES)
  run(user, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", source(), "@types/node@20")

  const { exports } = JSON.parse(readFileSync(join(user, "node_modules/planwright/package.json"), "utf8"))
  const subpaths = Object.keys(exports).filter((subpath) => exports[subpath].types)
  const imports = subpaths.map(
    (subpath, i) => `import * as all${i} from "${posix.join("planwright", subpath)}"\nvoid all${i}`,
  )
  writeFiles(user, { "subpaths.ts": imports.join("\n") })
  const errors = typeErrors(user, { skipLibCheck: false, noEmit: false, allowImportingTsExtensions: false })
  // The declarations of other packages are not ours to mend.
  expect(errors.filter((error) => !/^node_modules\/(?!planwright\/)/.test(error))).toEqual([])

  run(user, process.execPath, "subpaths.js")
  const printed = run(user, process.execPath, "example.js")
  expect(printed).toContain('"resource_changes":[{"address":"terraform_data.a"')
  expect(printed).toMatch(/audit create terraform_data\.a\n[^]*apply_complete/)

  const command = (...args) => run(user, join(user, "node_modules/.bin/planwright"), "-chdir=infra", ...args)
  expect(command("output", "-raw", "size")).toBe("3")
  expect(() => command("destroy", "-auto-approve", "-var=size=3", "-glue=cap.mjs")).toThrow("Too many deletions")
  expect(command("destroy", "-auto-approve", "-var=size=3")).toContain("1 destroyed")
})
