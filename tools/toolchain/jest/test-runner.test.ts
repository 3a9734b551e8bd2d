import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { run, scratchDirectory } from '@pentad/sandbox';
import { jestArguments } from '../jest.ts';

const HEAD = `import { afterEach, expect, jest, test } from '@jest/globals';
import { setTimeout as sleep } from 'node:timers/promises';
import { seen } from './helper.ts';
`;
const EACH = `
test('has its own helper', () => expect(seen.push(1)).toBe(1));
test('fails', () => expect(1).toBe(2));
test('rejects unseen', async () => { Promise.reject(new Error('lost')); await sleep(20); });
test('is slow', () => sleep(300));`;
const FILES = {
  'helper.ts': 'export const seen = [];',
  'limited.test.ts': `${HEAD}jest.setTimeout(100);${EACH}`,
  'plain.test.ts': HEAD + EACH,
  'hook.test.ts': `${HEAD}afterEach(() => { throw new Error('hook'); }); test('has a bad hook', () => {});`,
  'exit.test.ts': `${HEAD}test('exits', () => process.exit(0));`,
  'unloadable.test.ts': `${HEAD}throw new Error('at load');`,
};

test('each kind of failure is reported, and no file inherits the hooks, time limit or helpers of another', async () => {
  await using scratch = scratchDirectory();
  const inScratch = (...names) => path.join(scratch.path, ...names);
  mkdirSync(inScratch('test'));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(inScratch('test', name), text);
  const config = {
    testRunner: path.join(import.meta.dirname, 'test-runner.cjs'),
    testMatch: ['**/*.test.ts'],
    transform: {},
  };
  writeFileSync(inScratch('package.json'), JSON.stringify({ type: 'module', jest: config }));
  const args = jestArguments(['--runInBand', '--no-cache', '--json', '--outputFile=report.json']);
  expect(await run(process.execPath, args, { cwd: scratch.path })).toMatchObject({ code: 1 });

  const outcomes = JSON.parse(readFileSync(inScratch('report.json'), 'utf8')).testResults.map((file) => [
    path.basename(file.name, '.test.ts'),
    [file.status, ...file.assertionResults.map(({ status }) => status)].join(' '),
  ]);
  expect(Object.fromEntries(outcomes)).toEqual({
    limited: 'failed passed failed failed failed',
    plain: 'failed passed failed failed passed',
    hook: 'failed failed',
    exit: 'failed failed',
    unloadable: 'failed',
  });
});
