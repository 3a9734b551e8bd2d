import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';

test('a job that runs out of time or memory fails alone, with the limit named', async () => {
  const main = fileURLToPath(new URL('jobs/main.ts', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [main]);
  expect(JSON.parse(stdout)).toEqual([
    'apart',
    'in place',
    expect.stringMatching(/^Stalled LimitExceeded: Gave up backtracking at the limit of 200ms/),
    expect.stringMatching(/^Stalled LimitExceeded: Gave up growing at the limit of 224 MiB/),
    'Failure BadInput: line 3 is wrong',
  ]);
});
