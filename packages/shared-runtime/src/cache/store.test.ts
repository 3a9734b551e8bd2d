import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { linesByChunk } from '../client/watch-stream.ts';
import { Store } from './store.ts';

const at = (version, uid = 'one') => ({ metadata: { name: 'a', uid, resourceVersion: String(version) } });

test.each([
  [9n, 10n],
  [2n ** 53n, 2n ** 53n + 1n],
])('version %s is older than %s, which neither text nor a float would say', (older, newer) => {
  const store = new Store();
  store.replace([at(older)], String(older));
  store.written(at(newer), true);
  expect(store.get('a')).toEqual(at(newer));
});

test('a late reply revives no deleted object, and replaces no namesake', () => {
  const store = new Store();
  store.replace([at(1)], '1');
  store.observe(at(3), true);
  store.written(at(2), true);
  expect(store.get('a')).toBeUndefined();
  store.observe(at(4, 'two'), false);
  store.written(at(2), true);
  store.removed(at(2).metadata);
  expect(store.get('a')).toEqual(at(4, 'two'));
});

test('however replies, events and lists interleave, the newest known version shows', () => {
  const step = fc.tuple(fc.constantFrom('reply', 'event', 'list'), fc.integer({ min: 1, max: 12 }));
  const property = fc.property(fc.array(step, { maxLength: 30, size: 'max' }), (steps) => {
    const store = new Store();
    let [watched, newest] = [0, 0];
    for (const [source, number] of steps) {
      if (source === 'reply') store.written(at(number), true);
      else if (source === 'event') store.observe(at(++watched), false);
      else store.replace([at((watched += number % 3 || 1))], String(watched));
      newest = Math.max(newest, source === 'reply' ? number : watched);
      expect(store.get('a')).toEqual(at(newest));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a stream gives the same lines wherever it is split, inside a character too', async () => {
  const lines = ['{"a":"é"}', '{"b":"日本🙂"}', '{}'];
  const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(''));
  const property = fc.asyncProperty(fc.array(fc.nat(bytes.length)), async (cuts) => {
    const ends = [0, ...cuts.toSorted((a, b) => a - b), bytes.length];
    const chunks = ends.slice(1).map((end, index) => bytes.subarray(ends[index], end));
    expect((await Array.fromAsync(linesByChunk(chunks))).flat()).toEqual(lines);
  });
  await fc.assert(property, { seed: 1 });
});

test('an index may be declared twice, but its name is refused to another', () => {
  const store = new Store();
  const byUid = ({ metadata }) => [metadata.uid];
  store.addIndex('id', byUid);
  store.addIndex('id', byUid);
  expect(() => store.addIndex('id', ({ metadata }) => [metadata.name])).toThrow('"id" is already another one');
});

test('where a bundler has broken a line does not make an index another', () => {
  const store = new Store();
  store.addIndex('id', () => [], 'each=>[idOf(each,"a")]');
  expect(() => store.addIndex('id', () => [], 'each=>[idOf(\neach,"\\\na")]')).not.toThrow();
});
