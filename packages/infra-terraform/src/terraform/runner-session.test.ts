// A tenant chooses the runner's image, so the controller takes only so much from it.
import { expect, test } from '@jest/globals';
import { describeError } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import { systemClock } from '@pentad/shared-runtime/time';
import { inChunks } from '../protocol/messages.ts';
import { RunnerSession } from './runner-session.ts';

/** One step of a runner that sends these events. */
async function attempt(events, step = { planJson: { maxBytes: MIB } }) {
  const lines = [];
  const log = { info: (_, line) => lines.push(line) };
  const run = { object: { spec: {} }, clock: systemClock, signal: new AbortController().signal, log };
  const runner = { run: () => [...events, { result: {} }] };
  return { lines, ...(await new RunnerSession(run, { runner }).attempt(step)) };
}

test('a plan of the size that was asked for is taken, and nothing around it is kept', async () => {
  const { data } = await attempt([...inChunks(new Uint8Array(4 * MIB).subarray(0, MIB))].map((data) => ({ data })));
  expect(data.reduce((sum, chunk) => sum + chunk.buffer.byteLength, 0)).toBe(MIB);
});

test.each([0, 1])('a long row of chunks of %i bytes is refused', async (length) => {
  const outcome = await attempt(Array(1000).fill({ data: new Uint8Array(length) })).then(() => 'taken', describeError);
  expect(outcome).toContain('more than was asked for');
});

test("a step's log is cut, and the step goes on", async () => {
  const { lines } = await attempt([{ log: 'x'.repeat(MIB) }, ...Array(60_000).fill({ log: 'y' })]);
  expect(lines[0].length).toBe(20_000);
  expect(lines.length).toBe(50_000);
});
