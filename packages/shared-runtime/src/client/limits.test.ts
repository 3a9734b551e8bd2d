// A workload cluster's address is a tenant's choice, so what answers there may be anything.
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { listen, LOOPBACK } from '@pentad/sandbox';
import { Secret } from '../api/builtin.ts';
import { MIB } from '../base/bytes.ts';
import { systemClock } from '../base/clock.ts';
import { createLogger } from '../base/logger.ts';
import { Client } from './client.ts';
import { parseInlineKubeconfig } from './kubeconfig.ts';

const OPTIONS = { clock: systemClock, log: createLogger({ level: 'silent' }), userAgent: 'test', fieldManager: 'test' };

async function listFrom(reply) {
  const server = createServer((_, response) => reply(response));
  const credentials = () => Promise.resolve({ tls: {}, headers: {} });
  const config = { server: `http://${LOOPBACK}:${await listen(server)}`, credentials, untrusted: true };
  const client = Client.connect(config, OPTIONS);
  return client.list(Secret).finally(() => (server.close().closeAllConnections(), client.close()));
}

const page = (metadata, items = []) => JSON.stringify({ metadata: { resourceVersion: '1', ...metadata }, items });
const zipped = (text) => (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(text));
function endless(response) {
  response.write(' '.repeat(65_536), (error) => error ?? endless(response));
}

test('a compressed reply is asked for, and read', async () => {
  const list = zipped(page({}, [{ metadata: { name: 'a', uid: 'u', resourceVersion: '1' } }]));
  const reply = (response) =>
    response.req.headers['accept-encoding'] === 'gzip' ? list(response) : response.end(page({}));
  expect(await listFrom(reply)).toHaveLength(1);
});

test.each([
  ['never ends', endless],
  ['is large only once unpacked', zipped(' '.repeat(16 * MIB) + page({}))],
  ['always has a next page', (response) => response.end(page({ continue: 'more' }))],
])('a reply that %s is refused at a limit', async (_, reply) => {
  await expect(listFrom(reply)).rejects.toThrow(/limit/);
});

test.each([
  ['a list of 250,000 items', `a: [${'1,'.repeat(250_000)}]`, /more than|limit/],
  ['nothing but brackets', '['.repeat(500_000), /more than|limit/],
  ['a megabyte', `a: ${'x'.repeat(MIB)}`, /512 KiB/],
])('a kubeconfig of %s is refused at a limit', (_, text, message) => {
  expect(() => parseInlineKubeconfig(text)).toThrow(message);
});

test('large replies that never end are taken up to a number, and hold up no other', async () => {
  const held = [];
  const unfinished = (response) => held.push(response) && response.write(' '.repeat(MIB));
  const lists = Array.from({ length: 33 }, () => listFrom(unfinished));
  await expect(Promise.race(lists)).rejects.toHaveProperty(
    'cause.message',
    expect.stringContaining('32 large replies'),
  );
  expect(await listFrom((response) => response.end(page({})))).toEqual([]);
  expect(await listFrom(zipped(page({})))).toEqual([]);
  for (const response of held) response.end(page({}));
  expect((await Promise.allSettled(lists)).filter(({ status }) => status === 'fulfilled')).toHaveLength(31);
  expect(await listFrom(zipped(page({})))).toEqual([]);
});
