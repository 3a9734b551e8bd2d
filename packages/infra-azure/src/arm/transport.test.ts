import { createServer } from 'node:http';
import { createPipelineRequest } from '@azure/core-rest-pipeline';
import { afterAll, expect, test } from '@jest/globals';
import { listen } from '@pentad/sandbox';
import { ManualClock } from '@pentad/shared-runtime/testing';
import { MIB } from '@pentad/shared-runtime/data';
import { HttpClient } from '@pentad/shared-runtime/http';
import { systemClock } from '@pentad/shared-runtime/time';
import { Allowance } from './allowance.ts';
import { ArmError, errorOf, isAbsent } from './error.ts';
import { pollDelayMs } from './operation.ts';
import { listAll, listStart } from './pages.ts';
import { transportOver } from './transport.ts';

const BODIES = {
  long: `"${'a'.repeat(4 * MIB)}"`,
  longer: `"${'a'.repeat(16 * MIB)}"`,
  dense: `[${'{},'.repeat(MIB / 2)}{}]`,
};
let served = 0;
const server = createServer(({ url }, response) => {
  const { status = 200, code, left = '', body } = Object.fromEntries(new URL(url, origin).searchParams);
  served++;
  response.writeHead(Number(status), { 'retry-after': '7', 'x-ms-ratelimit-remaining-resource': left });
  response.end(code ? JSON.stringify({ error: { code } }) : (BODIES[body] ?? '<html>'));
});
await listen(server);
const origin = `http://127.0.0.1:${server.address().port}`;
const http = new HttpClient({ clock: systemClock, env: {}, userAgent: 'test' });
afterAll(() => http.close().then(() => server.close()));

const plain = transportOver(http, 'a test');
const get = (transport, path, query) =>
  transport.sendRequest(createPipelineRequest({ url: `${origin}${path}?${new URLSearchParams(query)}` }));

const PATHS = {
  vm: '/providers/Microsoft.Compute/virtualMachines/a',
  otherVm: '/providers/Microsoft.Compute/virtualMachines/b',
  nic: '/providers/Microsoft.Network/networkInterfaces/a',
  otherNic: '/providers/Microsoft.Network/networkInterfaces/b',
};

test.each([
  ['vm', { code: 'SubscriptionRequestsThrottled' }, ['vm', 'otherVm', 'nic', 'otherNic']],
  [
    'vm',
    {
      code: 'OperationNotAllowed',
      left: 'Microsoft.Compute/LowCostGetSubscriptionMaximum;90,Microsoft.Compute/LowCostGetResource;0',
    },
    ['vm'],
  ],
  ['vm', { code: 'OperationNotAllowed', left: 'Microsoft.Compute/LowCostGetSubscriptionMaximum;0' }, ['vm', 'otherVm']],
  ['nic', { code: 'TooManyRequests' }, ['nic', 'otherNic']],
  ['nic', { code: 'RetryableError' }, []],
])(
  'a 429 for the %s with %j keeps requests for %j from being sent, until Retry-After has passed',
  async (name, answer, expected) => {
    const clock = new ManualClock();
    const transport = new Allowance(clock).over(plain);
    expect(errorOf(await get(transport, PATHS[name], { status: 429, ...answer })).retryAfterMs).toBe(7000);
    const held = async () => {
      const before = served;
      const outcomes = await Promise.allSettled(Object.values(PATHS).map((path) => get(transport, path)));
      const names = Object.keys(PATHS).filter((_, index) => outcomes[index].reason?.status === 429);
      expect(served - before).toBe(outcomes.length - names.length);
      return names;
    };
    expect(await held()).toEqual(expected);
    await clock.advance(7000);
    expect(await held()).toEqual([]);
  },
);

test.each([15_000, 1])(
  "with --reconciler-requeue at %i ms, an hour of polls never empties Compute's bucket",
  (longestMs) => {
    for (let polls = 0, elapsedMs = 0; elapsedMs < 3_600_000; polls++) {
      elapsedMs += pollDelayMs(polls, longestMs);
      expect(polls + 1).toBeLessThanOrEqual(45 + (15 * elapsedMs) / 60_000);
    }
  },
);

test("a 404 that is not Azure's does not mean gone", async () => {
  expect(isAbsent(errorOf(await get(plain, '/', { status: 404 })))).toBe(false);
});

test('a token goes to no other origin', async () => {
  const before = served;
  await expect(get(transportOver(http, 'a test', origin.replace('http', 'https')), '/')).rejects.toThrow('refusing');
  expect(served).toBe(before);
});

test.each([
  ['long', '4 MiB'],
  ['dense', '262144 values'],
])('a reply that is too %s is refused', (body, limit) => expect(get(plain, '/', { body })).rejects.toThrow(limit));

test('a list that never ends is refused', async () => {
  const endless = {
    async *byPage() {
      for (;;) yield await Promise.resolve([]);
    },
  };
  await expect(listAll(endless, (item) => [item])).rejects.toThrow('more than 1000 pages');
});

test('a list is empty only if its first page is absent', async () => {
  const absent = new ArmError({ code: 'NotFound' }, { status: 404 });
  const failingAfter = (pages) => ({
    async *byPage() {
      yield* pages;
      await Promise.reject(absent);
    },
  });
  expect(await listAll(failingAfter([]), (item) => [item])).toEqual([]);
  await expect(listAll(failingAfter([['disk']]), (item) => [item])).rejects.toThrow('broke off');
});

test('of a long list only a small part may be kept', async () => {
  const page = [{ name: 'a', rest: 'x'.repeat(3 * MIB) }];
  const list = { byPage: () => ReadableStream.from([page, page, page]) };
  expect(await listAll(list, ({ name }) => [name])).toEqual(['a', 'a', 'a']);
  await expect(listAll(list, (item) => [item])).rejects.toThrow('more than 8 MiB');
  expect(await listStart(list)).toHaveLength(1);
});

test("a list of a region's sizes may be longer than other replies, up to a limit of its own", async () => {
  const sizes = (body) => get(plain, '/providers/Microsoft.Compute/skus', { body });
  expect((await sizes('long')).status).toBe(200);
  await expect(sizes('longer')).rejects.toThrow('16 MiB');
});
