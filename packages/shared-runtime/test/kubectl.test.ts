// The same kubeconfigs go to kubectl and to our client, and both must log in as the same user or both must refuse.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import path from 'node:path';
import * as tls from 'node:tls';
import { expect, test } from '@jest/globals';
import { listen, LOOPBACK, run, useSandbox } from '@pentad/sandbox/testing';
import { systemClock } from '../src/base/clock.ts';
import { createLogger } from '../src/base/logger.ts';
import { formatYamlDocuments } from '../src/base/yaml.ts';
import { Client } from '../src/client/client.ts';
import { loadClusterConfig } from '../src/client/config.ts';

const sandbox = await useSandbox();
const { server, token, tls: real } = sandbox.access;
const folder = sandbox.directory();
const file = (name) => path.join(folder, name);
const base64 = (text) => Buffer.from(text).toString('base64');
const pem = (name) => base64(readFileSync(file(name)));

async function certify(name, issuer, ...extensions) {
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 -subj /CN=${name}`.split(' ');
  args.push('-keyout', file(`${name}.key`), '-out', file(`${name}.crt`), ...extensions.flatMap((e) => ['-addext', e]));
  if (issuer) args.push('-CA', file(`${issuer}.crt`), '-CAkey', file(`${issuer}.key`));
  expect(await run('openssl', args)).toMatchObject({ code: 0 });
}
await certify('root');
await certify('stranger');
await certify('intermediate', 'root');
await certify('leaf', 'intermediate', 'basicConstraints=CA:FALSE', `subjectAltName=IP:${LOOPBACK},DNS:api.example`);
writeFileSync(file('token'), `${token}\n`);

function join(one, other) {
  for (const socket of [one, other]) socket.on('error', () => [one, other].forEach((each) => each.destroy()));
  one.pipe(other).pipe(one);
}

async function start(listener) {
  sandbox.defer(() => void listener.close());
  return `${LOOPBACK}:${await listen(listener)}`;
}

// The real API server, behind a certificate that an intermediate authority signed.
const front = await start(
  tls.createServer({ cert: readFileSync(file('leaf.crt')), key: readFileSync(file('leaf.key')) }, (socket) =>
    join(socket, tls.connect({ host: LOOPBACK, port: Number(new URL(server).port), ca: real.ca })),
  ),
);

// RFC 1928, with no login. Whatever host is asked for, it dials loopback.
const socks = await start(
  createServer((socket) =>
    socket.once('data', ([version]) => {
      if (version !== 5) return socket.destroy();
      socket.write(Buffer.from([5, 0]));
      socket.once('data', (request) => {
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        join(socket, connect(request.readUInt16BE(request.length - 2), LOOPBACK));
      });
    }),
  ),
);

const V1 = 'client.authentication.k8s.io/v1';
const answer = (status = { token }, apiVersion = V1) =>
  `echo '${JSON.stringify({ kind: 'ExecCredential', apiVersion, status })}'`;
mkdirSync(file('bin'));
let plugins = 0;
function plugin(script, more = {}) {
  const command = `./bin/plugin-${++plugins}`;
  writeFileSync(file(command), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { user: { token: null, exec: { apiVersion: V1, command, interactiveMode: 'Never', ...more } } };
}
const fronted = (authority, more = {}) => ({
  cluster: { server: `https://${front}`, 'certificate-authority-data': pem(authority), ...more },
});
const noData = { 'certificate-authority-data': null };
const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');

const CONNECT = {
  'a token': {},
  'a token file beside the kubeconfig': { user: { token: null, tokenFile: 'token' } },
  'an intermediate authority alone': fronted('intermediate.crt'),
  "the server's own certificate": fronted('leaf.crt'),
  'an authority file beside the kubeconfig': fronted('root.crt', {
    ...noData,
    'certificate-authority': 'intermediate.crt',
  }),
  'a server name that the certificate has': fronted('intermediate.crt', { 'tls-server-name': 'api.example' }),
  'no verification': fronted('root.crt', { ...noData, 'insecure-skip-tls-verify': true }),
  'a SOCKS5 proxy': { cluster: { 'proxy-url': `socks5://${socks}` } },
  'no compression': { cluster: { 'disable-compression': true } },
  'impersonation of a user, with groups, a UID and extras': {
    user: { as: 'ada', 'as-groups': ['one', 'two'], 'as-uid': '7', 'as-user-extra': { 'a.example/b': ['c', 'd'] } },
  },
  'a plugin beside the kubeconfig': plugin(answer()),
  'a plugin with arguments and variables': plugin(`[ "$1 $WORD" = "a b" ] && ${answer()}`, {
    args: ['a'],
    env: [{ name: 'WORD', value: 'b' }],
  }),
  'a plugin that needs the address': plugin(`echo "$KUBERNETES_EXEC_INFO" | grep -q '${server}' && ${answer()}`, {
    provideClusterInfo: true,
  }),
  'a plugin that must not learn the address': plugin(
    `echo "$KUBERNETES_EXEC_INFO" | grep -qv '${server}' && ${answer()}`,
  ),
  'a plugin of v1beta1': plugin(answer({ token }, `${V1}beta1`), { apiVersion: `${V1}beta1`, interactiveMode: null }),
  'a token beside a broken plugin': { user: { ...plugin('exit 1').user, token } },
  'UTF-16, little-endian': { encode: utf16 },
  'UTF-16, big-endian': { encode: (text) => utf16(text).swap16() },
  'a byte order mark': { encode: (text) => `\uFEFF${text}` },
};

const REFUSE = {
  'a wrong token': { user: { token: 'wrong' } },
  "another's authority": fronted('stranger.crt'),
  'a root whose intermediate nobody sends': fronted('root.crt'),
  'a server name that the certificate lacks': fronted('intermediate.crt', { 'tls-server-name': 'other.example' }),
  'an authority beside no verification': { cluster: { 'insecure-skip-tls-verify': true } },
  'an authority as a file and as data': { cluster: { 'certificate-authority': 'root.crt' } },
  'a proxy of an unknown scheme': { cluster: { 'proxy-url': `ftp://${socks}` } },
  'a token beside a password': { user: { username: 'a', password: 'b' } },
  'groups with no user to impersonate': { user: { 'as-groups': ['one'] } },
  'a plugin that fails': plugin(`${answer()}; exit 1`),
  'a plugin that is missing': plugin('', { command: './bin/absent' }),
  'a plugin that answers in another version': plugin(answer({ token }, `${V1}beta1`)),
  'a plugin that gives nothing': plugin(answer({})),
  'a plugin that needs a terminal': plugin(answer(), { interactiveMode: 'Always' }),
  'a plugin of v1 with no interactiveMode': plugin(answer(), { interactiveMode: null }),
};

const OPTIONS = { clock: systemClock, log: createLogger({ level: 'silent' }), userAgent: 'test', fieldManager: 'test' };

const REVIEW = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
const PATH = `/apis/${REVIEW.apiVersion}/selfsubjectreviews`;
let files = 0;

async function loginsWith({ cluster, user, encode = (text) => text }) {
  const kubeconfig = file(`kubeconfig-${++files}`);
  const document = {
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server, 'certificate-authority-data': base64(real.ca), ...cluster } }],
    users: [{ name: 'u', user: { token, ...user } }],
  };
  writeFileSync(kubeconfig, encode(formatYamlDocuments([{ apiVersion: 'v1', kind: 'Config', ...document }])));
  const { code, stdout } = await run('kubectl', ['create', '--raw', PATH, '-f', '-'], {
    input: JSON.stringify(REVIEW),
    env: { KUBECONFIG: kubeconfig, HOME: folder, PATH: process.env.PATH },
  });
  const ours = async () => {
    const client = Client.connect(await loadClusterConfig(kubeconfig, {}), OPTIONS);
    const request = { method: 'POST', path: PATH, resource: 'a review', body: REVIEW };
    return (await client.request(request).finally(() => client.close())).status.userInfo;
  };
  return {
    kubectl: code === 0 ? JSON.parse(stdout).status.userInfo : 'refused',
    ours: await ours().catch(() => 'refused'),
  };
}

test.concurrent.each(Object.entries(CONNECT))('both connect with %s', async (_, changes) => {
  const { kubectl, ours } = await loginsWith(changes);
  expect(kubectl).toMatchObject({ username: expect.any(String) });
  expect(ours).toEqual(kubectl);
});

test.concurrent.each(Object.entries(REFUSE))('both refuse %s', async (_, changes) => {
  expect(await loginsWith(changes)).toEqual({ kubectl: 'refused', ours: 'refused' });
});
