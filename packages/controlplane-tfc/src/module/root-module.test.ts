import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { run, scratchDirectory } from '@pentad/sandbox';
import { isJsonObject, sha256, sortedEntries } from '@pentad/shared-runtime/data';
import fc from 'fast-check';
import { pack, terraformTextIn } from './archive.ts';
import { legacyArguments, passesSameInputs } from './legacy-module.ts';
import { rootModuleOf } from './root-module.ts';

const call = { label: 'cluster', arguments: { cluster_name: 'c', cluster_network: undefined }, outputs: ['echo'] };
const render = (spec) => rootModuleOf({ module: { source: './echo' }, ...spec }, call).text();

test('any text reaches the module as typed, according to OpenTofu', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'$$%%{{}"\\\n&~>a é'), maxLength: 8 });
  const value = [...fc.sample(text, { seed: 1, numRuns: 2000 }), { '${a}': '$$${', '//': '%%%{' }];
  await using scratch = scratchDirectory();
  mkdirSync(path.join(scratch.path, 'echo'));
  const echo = 'variable "cluster_name" {}\nvariable "value" {}\noutput "echo" { value = var.value }';
  writeFileSync(path.join(scratch.path, 'echo/main.tf'), echo);
  writeFileSync(path.join(scratch.path, 'main.tf.json'), render({ variables: [{ name: 'value', value }] }));
  const tofu = (...args) => run('tofu', args, { cwd: scratch.path, env: { HOME: scratch.path } });
  expect(await tofu('init')).toMatchObject({ code: 0 });
  expect(await tofu('apply', '-auto-approve')).toMatchObject({ code: 0 });
  expect(JSON.parse((await tofu('output', '-json', 'echo')).stdout)).toEqual(value);
});

test('a version constraint is kept as typed, an empty one is left out, and the order of variables does not matter', () => {
  const versionOf = (version) => JSON.parse(render({ module: { source: 'a/b/c', version } })).module.cluster.version;
  expect(['~> 1.0, >= 1.0.1+a', ''].map(versionOf)).toEqual(['~> 1.0, >= 1.0.1+a', undefined]);
  const variables = [{ name: 'b' }, { name: 'a', value: { y: 1, x: 2 } }];
  expect(render({ variables })).toBe(render({ variables: variables.toReversed() }));
});

test('the text whose digest is stored keeps its form, or an upgrade would start runs', () => {
  const value = { b: '${', 10: [], 2: null, a: { d: 1, c: 2 } };
  const variables = [{ name: 'z', value }, { name: 'p' }, { name: 'm', valueFrom: {} }];
  const rootModule = rootModuleOf(
    { module: { source: 's', version: '1' }, variables },
    { label: 'cluster', arguments: { replicas: 3, name: 'n' }, outputs: ['x', 'kubeconfig'], unwatched: ['replicas'] },
  );
  expect(sha256(rootModule.watchedText())).toBe('b9285364a6775193fe18075ead6ce49d39ef02a70b5b7f04f7e9e7c47036b3b0');
});

test('whatever the keys, the watched text is the sorted JSON whose digests earlier releases stored', () => {
  const key = fc.constantFrom('__proto__', 'toJSON', '10', '2', '-1', '01', 'a', 'B', '${', '$${', 'é', '');
  const entries = (value) => fc.array(fc.tuple(key, value), { maxLength: 5 }).map(Object.fromEntries);
  const value = entries(fc.oneof(fc.integer(), entries(fc.array(entries(fc.boolean()), { maxLength: 2 }))));
  const variable = fc.record({ name: fc.constantFrom('__proto__', 'z', 'A', 'q'), value }, { requiredKeys: ['name'] });
  const sort = (_, each) => (isJsonObject(each) ? Object.fromEntries(sortedEntries(each)) : each);
  const watchedText = (variables, replicas) =>
    rootModuleOf(
      { module: { source: 's' }, variables },
      { ...call, arguments: { replicas }, unwatched: ['replicas'] },
    ).watchedText();
  const property = fc.property(
    fc.uniqueArray(variable, { selector: ({ name }) => name, maxLength: 4 }),
    (variables) => {
      const text = watchedText(variables, 1);
      const root = JSON.parse(text);
      expect(text).toBe(`${JSON.stringify(root, sort, 2)}\n`);
      expect(Object.keys(root.module.cluster)).toEqual(['source', ...variables.map(({ name }) => name)].sort());
      expect(watchedText(variables, 2)).toBe(text);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  [[{ name: 'a' }, { name: 'a' }], 'variables[1], "a", is listed twice'],
  [[{ name: 'a = 1 }' }], 'is not a Terraform identifier'],
  [[{ name: 'for_each' }], 'Terraform reserves'],
  [[{ name: 'cluster_network' }], 'an argument that the provider sets'],
  [[{ name: 'a', value: '', valueFrom: {} }], 'both value and valueFrom'],
  [Array.from({ length: 1001 }, (_, index) => ({ name: `v${index}` })), 'limit of 1000 entries'],
  [[{ name: 'a', value: JSON.parse('['.repeat(40) + ']'.repeat(40)) }], 'limit of 32 levels'],
  [[{ name: 'a', value: Array.from({ length: 50_000 }, () => 1) }], 'limit of 50000 values'],
])('bad variables are refused: %#', (variables, message) => {
  expect(() => render({ variables })).toThrow(message);
});

test("of the Go provider's two cidr_blocks the later counts, and its damaged values are a difference", () => {
  const network = { service_domain: 'k8s.example', cidr_blocks: ['b'], pod_cidr_blocks: ['a'] };
  const isSame = (domain, version) =>
    passesSameInputs(
      `variable "v" {}\r\n# module "cluster" {\r\nmodule "cluster" {\r\n source = "https://x/y#z"\r\n version = "${version}"\r\n v = var.v
        cluster_network = { service_domain = ${domain}\n cidr_blocks = ["a",]\n cidr_blocks = ["b",] }\n}`,
      { module: { source: 'https://x/y#z', version: '~> 1' }, variables: [{ name: 'v' }] },
      { ...call, arguments: { cluster_network: network } },
    );
  expect([isSame('"k8s.example"', '~> 1'), isSame('k8s.example', '~> 1'), isSame('"k8s.example"', '~&gt; 1')]).toEqual([
    true,
    false,
    false,
  ]);
});

test('text that is not such a module is unreadable, never a crash', () => {
  const soup = fc.array(fc.constantFrom('{', '}', '[', ']', '=', ',', 'a', '"a"', '"\\q"', '1', '\n'), {
    maxLength: 30,
  });
  fc.assert(
    fc.property(soup, (tokens) => {
      const body = legacyArguments(`module "cluster" { ${tokens.join(' ')}`, 'cluster');
      expect(body === undefined || tokens.includes('}')).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(legacyArguments(`module "cluster" { a = ${'['.repeat(100_000)}`, 'cluster')).toBeUndefined();
});

test('a string that is never closed takes the rest of its line, which is not searched again', () => {
  const text = `"${'\\"'.repeat(500_000)}\nmodule "cluster" { a = 1 }`;
  expect(legacyArguments(text, 'cluster')).toEqual({ a: 1 });
  expect(legacyArguments('module "cluster" { a = "b\n}', 'cluster')).toBeUndefined();
});

test('an archive holds its file under any working directory, and an oversized one is not read', async () => {
  expect(await terraformTextIn(pack({ directory: `../${'d'.repeat(300)}`, name: 'a.tf', text: 'é' }))).toBe('é');
  expect(await terraformTextIn(pack({ directory: '', name: 'a.tf', text: ' '.repeat(5 * 2 ** 20) }))).toBeUndefined();
});
