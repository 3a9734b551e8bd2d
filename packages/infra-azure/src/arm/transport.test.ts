import { createServer } from 'node:http';
import { createPipelineRequest } from '@azure/core-rest-pipeline';
import { afterAll, expect, test } from '@jest/globals';
import { listen } from '@pentad/sandbox';
import { ManualClock } from '@pentad/sandbox/clock';
import { HttpClient, systemClock } from '@pentad/shared-runtime';
import { isAbsent } from './error.ts';
import { Allowance, limited, transportOver } from './transport.ts';

let served = 0;
const server = createServer(({ url }, response) => {
  served++;
  response.writeHead(Number(url.slice(1)), { 'retry-after': '7' }).end('<html>');
});
await listen(server);
const origin = `http://127.0.0.1:${server.address().port}`;
const http = new HttpClient({ clock: systemClock, env: {}, userAgent: 'test' });
afterAll(() => http.close().then(() => server.close()));

const get = (transport, status) => transport.sendRequest(createPipelineRequest({ url: `${origin}/${status}` }));

test('after a 429 nothing is sent, and nobody waits, until Retry-After has passed', async () => {
  const clock = new ManualClock();
  const transport = limited(transportOver(http, 'a test'), new Allowance(clock));
  await expect(get(transport, 429)).rejects.toMatchObject({ retryAfterMs: 7000 });
  const before = served;
  await expect(get(transport, 200)).rejects.toMatchObject({ status: 429 });
  expect(served).toBe(before);
  await clock.advance(7000);
  expect((await get(transport, 200)).status).toBe(200);
});

test("a 404 that is not Azure's does not mean gone", async () => {
  const transport = limited(transportOver(http, 'a test'), new Allowance(systemClock));
  expect(await get(transport, 404).catch(isAbsent)).toBe(false);
});

test('a token goes to no other origin', async () => {
  const before = served;
  await expect(get(transportOver(http, 'a test', origin.replace('http', 'https')), 200)).rejects.toThrow('refusing');
  expect(served).toBe(before);
});
