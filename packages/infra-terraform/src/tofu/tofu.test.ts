import { expect, test } from '@jest/globals';
import { run, scratchDirectory } from '@pentad/sandbox';
import fc from 'fast-check';
import { parseExactJson } from '../api/exact-json.ts';
import { backendOf, hclString } from './backend.ts';
import { findBinary } from './environment.ts';
import { errorsIn, lockIn, stateIn } from './output.ts';
import { changesInJson, changesInText } from './plan.ts';
import { inventoryOf, isWholeState, parseState, withinLimit } from './state.ts';

test('OpenTofu reads any string back as it was', async () => {
  const unit = fc.constantFrom('"', '\\', '${', '%{', '$$', '}', '\n', '\r', '\0', 'é', 'u', ' ');
  const texts = fc.sample(fc.string({ unit }), { seed: 1, numRuns: 200 });
  await using scratch = scratchDirectory();
  const input = `base64encode(jsonencode([${texts.map(hclString).join()}]))`;
  const { stdout } = await run('tofu', ['console'], { cwd: scratch.path, env: { HOME: scratch.path }, input });
  expect(JSON.parse(Buffer.from(JSON.parse(stdout), 'base64'))).toEqual(texts);
});

test('the first of cloud, disable, customConfiguration and backendConfig decides the backend', () => {
  const text = (spec, local = false) =>
    backendOf({ metadata: { namespace: 'ns', name: 'a' }, spec }, { local, inPod: true, settings: new Map() }).text;
  const backendConfig = { disable: true, customConfiguration: 'backend "s3" {}' };
  expect(text({ backendConfig, cloud: { organization: 'o', workspaces: { tags: ['t'] } } })).toMatch(
    /cloud \{[^]*tags = \["t"\]/,
  );
  expect(text({ backendConfig })).toBeUndefined();
  expect(text({ backendConfig: { ...backendConfig, disable: false } })).toContain('backend "s3" {}');
  expect(text({ backendConfig: { secretSuffix: 's' } }, true)).toMatch(
    /secret_suffix = "s"[^]*in_cluster_config = false/,
  );
  expect(text({})).toMatch(/secret_suffix = "a"[^]*namespace = "ns"[^]*in_cluster_config = true/);
  expect(text({}, true)).toContain('backend "local"');
});

test('the inventory prefers the arn, and takes an id of any type or none', () => {
  const instances = [{ arn: 'arn:a', id: 'a' }, { id: 7 }, {}].map((attributes) => ({ attributes }));
  const state = parseState(
    JSON.stringify({ resources: [{ module: 'module.m', mode: 'managed', type: 't', name: 'n', instances }] }),
  );
  expect(inventoryOf(state).map(({ id }) => id)).toEqual(['arn:a', '7', '']);
});

test("a plan's outline and a command's errors show no values", () => {
  const plan = [
    'a.b: Refreshing state... [id=VALUE]',
    'OpenTofu will perform the following actions:',
    '  # a.b will be updated in-place',
    '  ~ resource "a" "b" {',
    '      ~ c = "VALUE" -> "VALUE"',
    'Plan: 0 to add, 1 to change, 0 to destroy.',
    'Changes to Outputs:',
    '  + d = "VALUE"',
  ];
  expect(changesInText(plan.join('\n')).outline.split('\n')).toEqual([plan[2], plan[5], plan[6], '  + d']);
  expect(errorsIn('Error: cannot save\n\n{\n  "version": 4, "a": "VALUE"\n}')).toBe('Error: cannot save');
});

test('no integer is rounded on its way through JSON', () => {
  const property = fc.property(fc.bigInt(), (integer) => {
    expect(JSON.stringify(parseExactJson(`[${integer}]`))).toBe(`[${integer}]`);
  });
  fc.assert(property, { seed: 1 });
});

test('an engine that the image lacks is named, with both ways out', async () => {
  await expect(findBinary('terraform', {})).rejects.toThrow(/no terraform .* use an image .* or change spec.engine/);
});

test('a plan names all that it destroys or replaces, in JSON and as text', () => {
  const actions = { new: ['create'], gone: ['delete'], again: ['create', 'delete'], same: ['no-op'], left: ['forget'] };
  const changes = Object.entries(actions).map(([name, each]) => ({ address: `a.${name}`, change: { actions: each } }));
  const expected = { add: 2, change: 0, destroy: 2, destroyed: ['a.gone', 'a.again'] };
  expect(changesInJson({ resource_changes: changes })).toMatchObject(expected);
  const text = [
    'OpenTofu will perform the following actions:',
    '  # a.gone will be destroyed',
    '  # a.again is tainted, so it must be replaced',
  ];
  expect(changesInText([...text, 'Plan: 2 to add, 0 to change, 2 to destroy.'].join('\n'))).toMatchObject(expected);
  expect(changesInText([...text, 'Plan: 0 to add, 0 to change, 3 to destroy.'].join('\n')).destroyed).toHaveLength(3);
});

test('only a whole state counts as one, and the CLI may print it on one line or on several', () => {
  const state = { version: 4, resources: [{ instances: [] }] };
  const texts = [JSON.stringify(state), JSON.stringify(state, null, 2)];
  expect(texts.map((text) => stateIn(`Warning\n${text}\n\nError: a`))).toEqual(texts);
  expect([...texts, '', texts[0].slice(0, -1), '{}'].filter(isWholeState)).toEqual(texts);
});

test('a lock is read from an error in a box too', () => {
  expect(lockIn('│ Lock Info:\n│   ID:  a\n│   Who: b@c\n')).toEqual({ id: 'a', holder: 'b@c' });
});

test('an inventory is cut to what a status can hold', () => {
  const entries = Array.from({ length: 7500 }, () => ({ n: 'name', t: 'type', id: 'x'.repeat(185) }));
  expect(JSON.stringify(withinLimit(entries)).length / 1024).toBeCloseTo(768, 0);
});
