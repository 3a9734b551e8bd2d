import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { describeError } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import { unpackInventory } from './apply/inventory.ts';
import { Budget } from './budget.ts';
import { buildOf, PUBLISHED_KEY } from './clusterctl/builds.ts';
import { READ_AGENT_MANIFEST } from './rancher/agent-manifest.ts';
import { READ_COMPONENTS } from './render/jobs.ts';
import { jsonPatch } from './render/json-patch.ts';
import { parseSeries } from './source/metadata.ts';
import { packRelease, releaseIn } from './source/stored.ts';

const object = (rest = '') => `---\n{apiVersion: v1, kind: A, metadata: {name: a}, ${rest}}\n`;
const components = (text) => READ_COMPONENTS.run({ texts: [text], variables: new Map(), secret: 's' });
const series = (count) => `releaseSeries:\n${'  - major: 1\n    minor: 0\n    contract: v1beta2\n'.repeat(count)}`;
const copies = Array.from({ length: 3 }, (_, index) => ({ op: 'copy', from: '/a', path: `/a${index}` }));

function refusalOf(read) {
  try {
    read();
    return 'accepted';
  } catch (error) {
    return describeError(error);
  }
}

test.each([
  ['limit of 100 objects', () => READ_AGENT_MANIFEST.run(object().repeat(101))],
  [
    'limit of 20000 values',
    () => READ_AGENT_MANIFEST.run(object(`a: &a [${'1,'.repeat(500)}], b: [${'*a,'.repeat(50)}]`)),
  ],
  [
    'expands to more than the limit of 4 MiB',
    () => READ_AGENT_MANIFEST.run(object(`a: &a ${'x'.repeat(MIB)}, b: [*a, *a, *a, *a]`)),
  ],
  ['limit of 5000 objects', () => components(object().repeat(5001))],
  ['A a is larger than the limit of 3 MiB', () => components(object(`a: ${'x'.repeat(3 * MIB)}`))],
  ['larger than 256 KiB', () => parseSeries(`# ${'x'.repeat(256 * 1024)}`)],
  ['more than 10000 tokens', () => parseSeries(series(500))],
  ['more than 25000 tokens', () => buildOf({ metadata: {}, data: { [PUBLISHED_KEY]: series(1500) } })],
  ['1000', () => jsonPatch(Array(1001).fill({ op: 'remove', path: '/a' }), 'the patch')],
  ['the result is larger than the limit of 3 MiB', () => jsonPatch(copies, 'the patch')({ a: 'x'.repeat(MIB) })],
])('past a limit comes a refusal that says "%s"', (words, read) => expect(refusalOf(read)).toContain(words));

test('metadata may list 300 release series', () => expect(parseSeries(series(300))).toHaveLength(300));

test('a download is kept only if it fits its ConfigMap once compressed', async () => {
  const pack = (bytes) => packRelease({ metadata: '', components: randomBytes(bytes).toString('base64') });
  expect(await pack(1_000_000)).toHaveProperty('binaryData.components');
  await expect(pack(MIB)).rejects.toThrow('limit of 1 MiB');
});

test('components are unpacked only up to the size that there is room for', async () => {
  const components = 'x'.repeat(2 * MIB);
  const release = releaseIn(await packRelease({ metadata: '', components }));
  expect(await release.components(MIB)).toBeUndefined();
  expect(await release.components()).toHaveLength(components.length);
});

test('an inventory of the most entries is read whole, and denser JSON is not parsed', () => {
  const unpack = (inventory) => unpackInventory(gzipSync(JSON.stringify(inventory), { level: 1 }));
  const entry = { apiVersion: 'v1', kind: 'A', name: 'a', label: 'addon-a' };
  const most = Math.floor((8 * MIB - 20) / (JSON.stringify(entry).length + 1));
  expect(unpack({ entries: Array(most).fill(entry) })?.entries.length).toBe(most);
  expect(unpack({ entries: [], more: Array(800_000).fill(0) })).toBeUndefined();
});

test('a full budget refuses only large shares, and none can fill it alone', () => {
  const budget = new Budget({ subject: 'files', maxBytes: 4 * MIB, freeBytes: 1024 });
  const [first, second] = [budget.share(), budget.share()];
  expect(() => first.add(3 * MIB)).toThrow('2 MiB for one object');
  first.add(2 * MIB);
  second.add(2 * MIB);
  expect(() => budget.share().add(MIB)).toThrow('limit of 4 MiB at once');
  for (let count = 0; count < 10; count++) budget.share().add(1024);
  first[Symbol.dispose]();
  budget.share().add(MIB);
});
