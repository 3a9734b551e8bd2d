import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { scratchDirectory } from '@pentad/sandbox';
import { Secrets } from './secrets.ts';
import { valueFrom } from './value-source.ts';

test('a value comes from a label, a limit, or a file in a volume', async () => {
  await using scratch = scratchDirectory();
  await writeFile(path.join(scratch.path, 'env'), "# comment\r\nTOKEN='a=b c'\r\n");
  const spec = { resources: { limits: { cpu: '1500m' } }, volumeMounts: [{ name: 'v', mountPath: scratch.path }] };
  const object = { metadata: { labels: { 'a.b/c': 'd' } }, spec: { runnerPodTemplate: { spec } } };
  const read = (source) => valueFrom(source, { object, secrets: new Secrets() });
  const file = { volumeName: 'v', path: 'env' };
  expect(await read({ fieldRef: { fieldPath: "metadata.labels['a.b/c']" } })).toBe('d');
  expect(await read({ resourceFieldRef: { resource: 'limits.cpu', divisor: '0' } })).toBe('2');
  expect(await read({ resourceFieldRef: { resource: 'limits.cpu', divisor: '1m' } })).toBe('1500');
  expect(await read({ fileKeyRef: { ...file, key: 'TOKEN' } })).toBe('a=b c');
  expect(await read({ fileKeyRef: { ...file, key: 'OTHER', optional: true } })).toBeUndefined();
  await expect(read({ fileKeyRef: { ...file, key: 'OTHER' } })).rejects.toThrow('has no key "OTHER"');
});
