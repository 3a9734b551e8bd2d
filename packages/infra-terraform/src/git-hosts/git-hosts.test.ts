import { generateKeyPairSync } from 'node:crypto';
import { createServer } from 'node:http';
import { afterAll, describe, expect, test } from '@jest/globals';
import { listen, LOOPBACK, ManualClock } from '@pentad/sandbox';
import { HttpClient } from '@pentad/shared-runtime/http';
import { systemClock } from '@pentad/shared-runtime/time';
import { GitHost } from '@pentad/simulator-git-hosts';
import * as z from 'zod';
import { PolledRepository } from '../planner/polled-repository.ts';
import { Readings } from '../planner/readings.ts';
import { parseRepositoryUrl } from './address.ts';
import { HostApi } from './api.ts';
import { bitbucketRepository } from './bitbucket.ts';
import { githubRepository } from './github.ts';
import { gitlabRepository } from './gitlab.ts';
import { loginOf } from './login.ts';

const ADAPTERS = { github: githubRepository, gitlab: gitlabRepository, bitbucket: bitbucketRepository };
const http = new HttpClient({ clock: systemClock, env: {}, userAgent: 'test' });
const stops = [() => http.close()];
afterAll(() => Promise.all(stops.map((stop) => stop())));

async function connect(type, dataOf = ({ token }) => ({ token: `${token}\n` }), { clock = systemClock, rotate } = {}) {
  const host = await GitHost.start(type, { defer: (stop) => stops.push(stop) });
  const login = loginOf({ type, apiUrl: host.apiUrl, http, clock, secret: 'ns/token', data: dataOf(host), rotate });
  return {
    host,
    stored: host.repository,
    ours: ADAPTERS[type](new HostApi({ url: host.apiUrl, login, http, clock }), 'org/infra'),
  };
}

test.each([
  ['https://github.com/org/infra.git', 'github.com', 'org/infra'],
  ['https://me:secret@Git.Example.com:8443/a/b/c/', 'git.example.com:8443', 'a/b/c'],
  ['ssh://git@GitLab.com:2222/group/sub/infra.git', 'gitlab.com', 'group/sub/infra'],
  ['git@bitbucket.org:org/infra.git', 'bitbucket.org', 'org/infra'],
  ['https://github.com/org', undefined, undefined],
  ['https://github.com/org/a%2F..%2Fb', undefined, undefined],
])('%s is on %s, at %s', (url, host, path) => {
  const address = parseRepositoryUrl(url);
  expect({ host: address?.host, path: address?.path }).toEqual({ host, path });
});

test.each([
  ['a reply', 200, 400_000, 'limit of 200000 values'],
  ['a refusal', 500, 400_000, 'limit of 200000 values'],
  ['a list', 200, 10_000, 'limit of 100 pages, 10,000 items'],
])('%s with too many values is refused', async (_, status, count, limit) => {
  const server = createServer((_, response) => response.writeHead(status).end(`[${'{},'.repeat(count)}{}]`));
  stops.push(() => server.close());
  const url = `http://${LOOPBACK}:${await listen(server)}`;
  const login = { token: () => Promise.resolve('token') };
  await expect(new HostApi({ url, login, http, clock: systemClock }).list('/', z.object({}))).rejects.toThrow(limit);
});

test("on Gitea, a reader's request that has no branch counts as a fork's", async () => {
  const { stored, ours } = await connect('github');
  stored.push('refs/pull/1/head', {});
  stored.open('refs/pull/1/head');
  expect(await ours.openRequests()).toMatchObject([{ isFork: true }]);
});

describe.each(Object.keys(ADAPTERS))('%s', (type) => {
  test('lists every page of open requests and of files, and tells forks and drafts', async () => {
    const { stored, ours } = await connect(type);
    const commit = stored.push('a', {});
    const changes = [
      ['old/a', 'new/a'],
      ['b', 'b'],
      ['c', 'c'],
    ];
    for (const details of [{ changes }, { isOpen: false }, { isFork: true }, { isDraft: true, base: 'dev' }])
      stored.open('a', details);
    const requests = await ours.openRequests();
    expect(requests).toMatchObject([
      { number: 1, isOpen: true, isFork: false, isDraft: false, baseBranch: 'main', headBranch: 'a' },
      { number: 3, isFork: true },
      { number: 4, isDraft: true, baseBranch: 'dev' },
    ]);
    expect(requests[0].headCommit.slice(0, 12)).toBe(commit.slice(0, 12));
    expect(await ours.request(2)).toMatchObject({ isOpen: false });
    expect(new Set(await ours.changedFiles(1))).toEqual(new Set(changes.flat()));
    expect(await ours.info()).toMatchObject({ isPublic: false, defaultBranch: 'main' });
  });

  test('adds and edits comments, knows their authors, and sets statuses', async () => {
    const { stored, ours } = await connect(type);
    stored.open('a');
    for (const name of ['writer', 'reader']) stored.comment(1, name, name);
    await ours.addComment(1, 'first');
    const [writer, reader, own] = await ours.comments(1);
    await ours.editComment(1, own.id, 'second');
    expect((await ours.comments(1)).map(({ body }) => body)).toEqual(['writer', 'reader', 'second']);
    expect({
      self: await ours.self(),
      writer: await ours.mayWrite(writer.author),
      reader: await ours.mayWrite(reader.author),
    }).toEqual({
      self: own.author,
      writer: true,
      reader: false,
    });
    for (const state of ['pending', 'pending', 'failure', 'success']) {
      await ours.setStatus({ commit: 'abc', name: `terraform/${'n'.repeat(60)}`, state, description: '' });
    }
    expect(stored.statuses.at(-1).state).toMatch(/^success/i);
  });

  test('fails a listing whose later page fails, and repeats no write whose reply is lost', async () => {
    const { host, stored, ours } = await connect(type);
    for (const branch of 'abc') stored.open(branch);
    host.intercept = (request) =>
      request.includes('page=2') ? 'failing' : request.startsWith('POST') ? 'lost' : undefined;
    await expect(ours.openRequests()).rejects.toThrow('answered 502');
    await expect(ours.addComment(1, 'once')).rejects.toThrow('cannot reach');
    expect(stored.comments).toHaveLength(1);
  });

  test('sees a comment that comes after a full page, on a host whose pages are small', async () => {
    const { stored, ours } = await connect(type);
    stored.open('a');
    for (const body of 'abcd') stored.comment(1, 'writer', body);
    await ours.comments(1);
    stored.comment(1, 'writer', 'e');
    expect(await ours.comments(1)).toHaveLength(5);
  });

  test('asks nothing while the host limits it', async () => {
    const { host, ours } = await connect(type);
    host.limitSeconds = 600;
    host.intercept = () => 'limited';
    await expect(ours.info()).rejects.toMatchObject({
      reason: 'GitHostRateLimited',
      retryAfterMs: expect.closeTo(600_000, -5),
    });
    await expect(ours.openRequests()).rejects.toMatchObject({ reason: 'GitHostRateLimited' });
    expect(host.requests).toHaveLength(1);
  });

  test('names a wrong token without showing it', async () => {
    const { ours } = await connect(type, () => ({ token: 'wrong-token' }));
    await expect(ours.info()).rejects.toThrow(/^[\d.:]+ answered 401 to GET \S+: Bad credentials. Check the token$/);
  });
});

test('objects on one repository share one listing for each poll', async () => {
  const { host, ours } = await connect('github');
  const clock = new ManualClock();
  const repository = new PolledRepository(ours, new Readings(clock, 30_000));
  const poll = () => Promise.all(['network', 'database', 'app'].map(() => repository.openRequests()));
  await poll();
  await poll();
  expect(host.requests).toHaveLength(1);
  await clock.advance(30_000);
  await poll();
  expect(host.requests).toHaveLength(2);
});

test('of large readings only the latest are kept, and the others are read again', async () => {
  const asked = [];
  const host = {
    comments(number) {
      asked.push(number);
      return Promise.resolve([{ id: number, body: 'x'.repeat(6 * 2 ** 20) }]);
    },
  };
  const readings = new Readings(new ManualClock(), 30_000);
  const [one, other] = [new PolledRepository(host, readings), new PolledRepository(host, readings)];
  await one.comments(1);
  for (const number of [1, 2, 1, 2]) await other.comments(number);
  expect((await one.comments(1))[0].id).toBe(1);
  expect(asked).toEqual([1, 1, 2, 1]);
});

test('a GitHub App buys one token, and comments under its own name', async () => {
  const pem = {
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs1', format: 'pem' },
  };
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048, ...pem });
  const { host, ours } = await connect('github', () => ({
    githubAppID: '1',
    githubAppInstallationID: '7',
    githubAppPrivateKey: privateKey,
  }));
  host.appPublicKey = publicKey;
  await Promise.all([ours.info(), ours.openRequests()]);
  expect(await ours.info()).toMatchObject({ defaultBranch: 'main' });
  expect(host.requests.filter((request) => request.includes('access_tokens'))).toHaveLength(1);
  expect(await ours.self()).toBe('planner[bot]');
});

test.each([
  ['gitlab', 'gitlabOAuth'],
  ['bitbucket', 'oauth'],
])('the refresh token of %s is stored each time that it rotates, also after a failed attempt', async (type, prefix) => {
  const clock = new ManualClock();
  const stored = [];
  const rotate = async (key, value) =>
    stored.push([key, value]) === 1 ? Promise.reject(new Error('no Secret')) : undefined;
  const dataOf = (host) => ({
    [`${prefix}ClientID`]: 'client',
    [`${prefix}ClientSecret`]: 'secret',
    [`${prefix}RefreshToken`]: host.refreshToken,
  });
  const { host, ours } = await connect(type, dataOf, { clock, rotate });
  await expect(ours.info()).rejects.toThrow('no Secret');
  await ours.info();
  await clock.advance(7_200_000);
  await ours.info();
  expect(stored).toHaveLength(3);
  expect(stored.at(-1)).toEqual([`${prefix}RefreshToken`, host.refreshToken]);
});

test('a URL past the limit of its length is not read', () => {
  expect(parseRepositoryUrl('https://github.com/org/infra'.padEnd(2048, '/'))?.path).toBe('org/infra');
  expect(parseRepositoryUrl('https://github.com/org/infra'.padEnd(2049, '/'))).toBeUndefined();
});
