import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { BRIEF_CLI, run, scratchDirectory } from '@pentad/sandbox';
import { changesInJson, changesInText, creationsInText } from '../src/tofu/plan.ts';

jest.setTimeout(120_000);

const OLD = 'resource "terraform_data" "old" {}\noutput "old" { value = 1 }\n';
const NEW = `resource "terraform_data" "new" {
  for_each = toset(["b", "a\\nPlan: 9", "x\\"] will be destroyed"])
  input    = "one\\nPlan: 7 to add, 0 to change, 0 to destroy.\\n  # a.b will be created"
}
resource "terraform_data" "many" { count = 11 }
output "text" { value = "a\\n  + b = 1" }
output "a-map" { value = { a = [1] } }
output "secret" {
  value     = "c"
  sensitive = true
}\n`;
const IMPORT = `resource "terraform_data" "found" {}
import {
  to = terraform_data.found
  id = "a"
}\n`;
const MOVE = 'moved {\n from = terraform_data.old\n to = terraform_data.moved\n}\n';

const REMOVE = 'removed {\n from = terraform_data.old\n lifecycle { destroy = false }\n}\noutput "old" { value = 1 }\n';
const READ = `data "terraform_remote_state" "later" {
  backend = "local"
  config  = { path = terraform_data.many[0].id }
}\n`;
const WARN =
  'check "a" {\n assert {\n condition = path.module == ""\n error_message = "  # a.b will be destroyed"\n}\n}\n';

test.concurrent.each([
  { plan: 'a first one', after: NEW, isRead: true },
  { plan: 'one that adds to a state', before: OLD, after: OLD + NEW, isRead: true },
  { plan: 'one that also destroys', before: OLD, after: `${NEW}output "old" { value = 1 }` },
  { plan: 'one that also replaces', before: OLD, after: OLD.replace('{}', '{ triggers_replace = 1 }') + NEW },
  { plan: 'one that also updates', before: OLD, after: OLD.replace('{}', '{ input = 1 }') + NEW },
  { plan: 'one that also changes an output', before: OLD, after: OLD.replace('1', '2') + NEW },
  { plan: 'one that also moves', before: OLD, after: OLD.replace('"old" {}', '"moved" {}') + MOVE + NEW },
  { plan: 'one that also imports', after: IMPORT + NEW },
  { plan: 'one that also forgets', before: OLD, after: REMOVE + NEW },
  { plan: 'one that also reads during the apply', after: READ + NEW },
  { plan: 'one with a warning', after: WARN + NEW, isRead: true },
])("a plan's text reads as its JSON does, or not at all: $plan", async ({ before, after, isRead }) => {
  await using scratch = scratchDirectory();
  const tofu = async (...args) => {
    const env = { HOME: scratch.path, TF_IN_AUTOMATION: '1', CHECKPOINT_DISABLE: '1', ...BRIEF_CLI };
    const result = await run('tofu', args, { cwd: scratch.path, env });
    expect(result).toMatchObject({ code: 0 });
    return result.stdout;
  };
  const file = path.join(scratch.path, 'main.tf');
  if (before) {
    writeFileSync(file, before);
    await tofu('apply', '-auto-approve');
  }
  writeFileSync(file, after);
  const text = await tofu('plan', '-no-color', '-out=tfplan');
  const expected = isRead && changesInJson(JSON.parse(await tofu('show', '-json', 'tfplan')));
  expect(creationsInText(text)).toEqual(expected);
});

test("a resource that Terraform's CLI forgets is in the outline, although the totals omit it", () => {
  const forgotten = ' # a.old will no longer be managed by Terraform, but will not be destroyed';
  const text = `Terraform will perform the following actions:

  # a.new will be created
  + resource "a" "new" {}

${forgotten}
 # (destroy = false is set in the configuration)
 . resource "a" "old" {}

Plan: 1 to add, 0 to change, 0 to destroy.

Warning: Some objects will no longer be managed by Terraform\n`;
  expect(creationsInText(text)).toBeUndefined();
  expect(changesInText(text).outline).toContain(forgotten);
});

test("a resource's ID that reads like a plan does not hide the true one", () => {
  const planOf = (line, totals) => `OpenTofu will perform the following actions:\n  # ${line}\nPlan: ${totals}.\n`;
  const forged = planOf('a.b will be created', '1 to add, 0 to change, 0 to destroy');
  const real = planOf('c.d will be destroyed', '0 to add, 0 to change, 1 to destroy');
  expect(creationsInText(forged)).toMatchObject({ add: 1 });
  expect(creationsInText(`c.d: Refreshing state... [id=\n${forged}Warning: ]\n${real}`)).toBeUndefined();
});
