import { expect, test } from '@jest/globals';
import { changeOf, differenceOf } from './change.ts';
import { formatChanges } from './format.ts';

const object = (kind, rest, metadata) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name: 'a', ...metadata },
  ...rest,
});

test('what the server sets is no change', () => {
  const before = object('Deployment', { status: { replicas: 1 } }, { resourceVersion: '1', annotations: {} });
  expect(changeOf({ before, after: object('Deployment', {}, { resourceVersion: '2' }) })).toBeUndefined();
});

test.each([
  [{ template: { a: 2 } }, 'Its Pods restart'],
  [{ template: { a: 1 }, replicas: 2 }, undefined],
])('only another Pod template restarts Pods: %j', (spec, reason) => {
  const before = object('Deployment', { spec: { template: { a: 1 } } });
  expect(changeOf({ before, after: object('Deployment', { spec }) })).toMatchObject({ action: 'update', reason });
});

test('a Secret shows which keys change, and no value', () => {
  const [before, after] = ['b2xk', 'bmV3'].map((value) => object('Secret', { data: { kept: 'c2FtZQ==', key: value } }));
  const { diff } = changeOf({ before, after });
  expect(diff).toContain('-  key: "*** (before)"\n+  key: "*** (after)"');
  expect(diff).not.toMatch(/b2xk|bmV3|c2FtZQ/);
});

test('a long difference is cut, and says so', () => {
  const lines = (word) => Array.from({ length: 150 }, (_, index) => word + index).join('\n');
  expect(differenceOf(lines('a'), lines('b'))).toMatch(/\n\(and 100 more lines\)$/);
});

test('destructive changes come first, and text stays text in Markdown', () => {
  const changes = [
    { action: 'create', target: 'a', reason: '@all <b>\n# x' },
    { action: 'run', target: 'b', destructive: true },
    { action: 'delete', target: 'c' },
  ];
  expect(formatChanges(changes, 'markdown').split('\n').slice(2, 5)).toEqual([
    '- :warning: **delete** c',
    '- :warning: **run** b',
    '- **create** a: \\@all \\<b\\> \\# x',
  ]);
});
