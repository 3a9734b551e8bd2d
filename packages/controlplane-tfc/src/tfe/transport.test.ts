import { createServer } from 'node:http';
import { afterAll, expect, test } from '@jest/globals';
import { listen } from '@pentad/sandbox';
import { MIB } from '@pentad/shared-runtime/data';
import { HttpClient } from '@pentad/shared-runtime/http';
import { RateLimiter, systemClock } from '@pentad/shared-runtime/time';
import * as z from 'zod';
import { TfeClient } from './client.ts';
import { Transport } from './transport.ts';

const REPLIES = {
  long: () => ({ data: ['x'.repeat(4 * MIB)] }),
  dense: () => ({ data: Array(200_000).fill(1) }),
  endless: (page) => ({ data: [], meta: { pagination: { 'next-page': page + 1 } } }),
  plan: () => ({ data: { id: 'plan', attributes: { status: 'errored', 'log-read-url': `${address}/log` } } }),
  log: () => 'x'.repeat(64 * MIB),
};

const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://service');
  response.end(JSON.stringify(REPLIES[pathname.split('/').at(-1)](Number(searchParams.get('page[number]')))));
});
const address = `http://127.0.0.1:${await listen(server)}`;
const http = new HttpClient({ clock: systemClock, env: {}, userAgent: 'test' });
afterAll(() => http.close().then(() => server.close()));

const all = new RateLimiter(systemClock, { perSecond: 1000, burst: 1000 });
const { signal } = new AbortController();
const transport = new Transport({ address, token: 't', http, limiters: { all, runList: all }, signal });

test('a log that is too long is refused', async () => {
  await expect(new TfeClient(transport).failedLog({ id: 'run', planId: 'plan' })).rejects.toThrow('limit of 64 MiB');
});

test.each([
  ['long', 'limit of 4 MiB'],
  ['dense', 'limit of 200000 values'],
  ['endless', 'limit of 100 pages'],
])('a list that is too %s is refused', async (name, limit) => {
  const list = transport.list({ path: `/${name}`, subject: 'the list' }, z.unknown());
  await expect(Array.fromAsync(list)).rejects.toThrow(limit);
});
