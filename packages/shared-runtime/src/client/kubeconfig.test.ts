import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { describeError } from '../base/errors.ts';
import { loadClusterConfig } from './config.ts';
import { loadKubeconfig, parseInlineKubeconfig } from './kubeconfig.ts';

const home = mkdtempSync(path.join(tmpdir(), 'pentad-kubeconfig-'));
afterAll(() => rmSync(home, { recursive: true }));

function write(name, content) {
  const file = path.join(home, name);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(content));
  return file;
}

/** The first name is the current context. Nothing here is ever dialled. */
const config = (names, { cluster = {}, user = {} } = {}) => ({
  'current-context': names[0],
  contexts: names.map((name) => ({ name, context: { cluster: name, user: name } })),
  clusters: names.map((name) => ({ name, cluster: { server: `https://${name}.invalid`, ...cluster } })),
  users: names.map((name) => ({ name, user: { token: `token-of-${name}`, ...user } })),
});
const tokenOf = async (loaded) => (await loaded.credentials()).headers.authorization;

test("the flag goes before KUBECONFIG, that before a Pod's account, and the home folder serves without them", async () => {
  write('.kube/config', config(['home']));
  const env = { HOME: home, KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBECONFIG: write('env', config(['env'])) };
  const serverOf = (flag, variables) => loadClusterConfig(flag, variables).then(({ server }) => server, describeError);
  expect(await serverOf(write('flag', config(['flag'])), env)).toBe('https://flag.invalid');
  expect(await serverOf('', env)).toBe('https://env.invalid');
  expect(await serverOf('', { HOME: home })).toBe('https://home.invalid');
  expect(await serverOf('', { HOME: path.join(home, 'empty') })).toContain('found no cluster');
});

test('of several files the first to define a name wins, and a missing one is passed over', async () => {
  const first = write('first', { 'current-context': 'b', users: [{ name: 'b', user: { token: 'first' } }] });
  const loaded = await loadClusterConfig('', {
    KUBECONFIG: [path.join(home, 'absent'), first, write('second', config(['a', 'b']))].join(':'),
  });
  expect([loaded.server, await tokenOf(loaded)]).toEqual(['https://b.invalid', 'Bearer first']);
});

test("switching the current context never sends one cluster another's credentials", async () => {
  const loaded = await loadKubeconfig([write('switched', config(['a', 'b']))]);
  write('switched', config(['b', 'a']));
  expect(await tokenOf(loaded)).toBe('Bearer token-of-a');
  write('switched', config(['a'], { cluster: { server: 'https://elsewhere.invalid' } }));
  await expect(tokenOf(loaded)).rejects.toThrow('now names another server');
});

test('a broken entry matters only when it is the one in use', () => {
  const broken = (names) => {
    const content = config(names);
    content.clusters.find(({ name }) => name === 'old').cluster.server = '';
    return JSON.stringify(content);
  };
  expect(parseInlineKubeconfig(broken(['a', 'old'])).server).toBe('https://a.invalid');
  expect(() => parseInlineKubeconfig(broken(['old', 'a']))).toThrow('the cluster "old" is not valid: server');
});

test.each([
  ['user', 'exec', { command: 'true' }],
  ['user', 'auth-provider', { name: 'oidc' }],
  ['user', 'tokenFile', 'token'],
  ['user', 'client-certificate', 'tls.crt'],
  ['user', 'client-key', 'tls.key'],
  ['cluster', 'certificate-authority', 'ca.crt'],
])('a kubeconfig from a Secret may not set the %s field %s', (section, field, value) => {
  const text = JSON.stringify(config(['a'], { [section]: { [field]: value } }));
  expect(() => parseInlineKubeconfig(text)).toThrow(`the kubeconfig uses ${field};`);
});

test('a damaged kubeconfig is read or refused in plain words, and its token is never quoted', () => {
  const text = JSON.stringify(config(['a'], { user: { token: 'hunter2' } }), undefined, 1);
  const property = fc.property(fc.nat(text.length), fc.nat(20), fc.string({ maxLength: 3 }), (at, cut, put) => {
    try {
      expect(parseInlineKubeconfig(text.slice(0, at) + put + text.slice(at + cut)).server).toMatch(/^http/);
    } catch (error) {
      expect(error.message).toMatch(/^the (kubeconfig|context|cluster|user) /);
      expect(error.message).not.toContain('hunter2');
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
