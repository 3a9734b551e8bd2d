import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Secret } from '@pentad/shared-runtime';
import { PROVIDER, stage } from './scene.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const shared = await stage(sandbox);

test.concurrent('lost replies, errors and throttling give one run for each change', async () => {
  const on = await stage(sandbox);
  on.simulator.requestsPerSecond = 5;
  on.simulator.inject('POST /runs', { status: 503 });
  on.simulator.inject('POST /runs', { loseReply: true });
  const plane = await on.controlPlane('lossy');
  await plane.shows('Ready');
  expect(on.simulator.requests.map(({ status }) => status)).toContain(429);
  on.simulator.requestsPerSecond = 30;
  on.simulator.inject('POST /runs', { loseReply: true });
  await plane.delete();
  await plane.gone();
  expect(plane.runs).toEqual(['applied', 'destroy applied']);
  expect(on.simulator.requests.map(({ status }) => status)).not.toContain(422);
});

test.concurrent('a refresh whose request fails is asked for again as a refresh', async () => {
  const plane = await shared.controlPlane('refreshed');
  await plane.shows('Ready');
  shared.simulator.inject(plane.sends('POST /runs'), { status: 503 });
  await plane.change({ refreshInterval: '1s' });
  await plane.eventually(() => plane.workspace.runs.length > 1);
  await plane.change({ refreshInterval: null });
  expect(plane.workspace.runs[1].refreshOnly).toBe(true);
});

test.concurrent('an apply is never interrupted: a later change waits for it', async () => {
  let release;
  const plane = await shared.controlPlane('busy', {
    before: ({ workspace }) => (release = shared.simulator.hold('applying', workspace)),
  });
  await plane.has({ status: { terraform: { runStatus: 'applying' } } });
  const { metadata } = await plane.change({ version: '1.34' });
  await plane.has({ status: { observedGeneration: metadata.generation } });
  expect(plane.runs).toEqual(['applying']);
  release();
  await plane.has({ status: { version: 'v1.34.0' } });
  expect(plane.runs).toEqual(['applied', 'applied']);
});

test.concurrent('a change that is taken back while the run before it is being discarded gets a run', async () => {
  const plane = await shared.controlPlane('undecided', { spec: { autoApply: false } });
  await plane.shows('AwaitingApproval');
  shared.simulator.inject(plane.sends('POST /runs/:id/actions/discard'), {
    loseReply: () => plane.change({ version: '1.33' }),
  });
  await plane.change({ version: '1.34' });
  await plane.runsAre('discarded', 'planned');
  await plane.has({ status: { terraform: { runID: plane.workspace.runs[1].id, kubernetesVersion: '1.33' } } });
});

test.concurrent('a list that someone has overwritten is put back, even one of the same length', async () => {
  const nodes = await shared.pool('overwritten');
  const { spec } = await nodes.shows('Ready');
  await nodes.change({ providerIDList: ['local://stale-0', 'local://stale-1'] });
  await nodes.has({ spec });
});

test.concurrent.each([
  ["takes a Secret's value out of the workspace", 'early', 0],
  ['does not wait for a lost token', 'tokenless', 1],
])('deletion before the first run %s', async (_, name, left) => {
  const variables = [{ name: 'host', valueFrom: { secretKeyRef: { name: `${name}-token`, key: 'token' } } }];
  const plane = await shared.controlPlane(name, { spec: { variables }, tokenKind: 'organization' });
  await plane.shows('Unauthorized', 'user or team token');
  expect(plane.workspace.variables).toHaveLength(1);
  if (name === 'tokenless') {
    await sandbox.client.delete(Secret, plane.refTo(`${name}-token`));
    await plane.shows('TokenNotFound');
  }
  await plane.delete();
  await plane.gone();
  expect(plane.workspace.variables).toHaveLength(left);
});

test.concurrent('at rest a resync makes two requests and no write, also after a restart', async () => {
  const on = await stage(sandbox);
  const before = ({ workspace }) => on.simulator.setVariable(workspace, { key: 'host', value: 'a.example' });
  const plane = await on.controlPlane('resting', { spec: { variables: [{ name: 'host' }] }, before });
  await plane.shows('Ready');
  await plane.eventually(async () => (await plane.get()).status.observedGeneration === 2);
  await on.controller.stop();
  const writes = () => sandbox.audit.writes({ namespace: on.namespace, user: on.controller.user });
  const [written, asked] = [await writes(), on.simulator.requests.length];

  await on.launch({ args: ['--sync-period=200ms'] });
  await plane.eventually(() => on.simulator.requests.length >= asked + 8);
  const pass = ['GET /organizations/:organization/workspaces/:name', 'GET /workspaces/:id/all-vars'];
  expect(on.simulator.requests.slice(asked, asked + 8).map(({ route }) => route)).toEqual(
    [pass, pass, pass, pass].flat(),
  );
  expect(await writes()).toEqual(written);
});

test.concurrent(
  'a private authority is trusted only through SSL_CERT_FILE; that failure counts, and a wait does not',
  async () => {
    const on = await stage(sandbox, { launch: false });
    await on.launch({ env: { SSL_CERT_FILE: undefined } });
    const errors = () => on.controller.metric('controller_runtime_reconcile_errors_total');
    const failing = () => on.controller.metric('pentad_object_failing', { name: 'untrusted' });
    const plane = await on.controlPlane('untrusted', { spec: { token: { secretKeyRef: { name: 'late', key: 'k' } } } });
    await plane.shows('TokenNotFound');
    await expect(failing()).rejects.toThrow('has no series');
    expect(await errors()).toBe(0);
    await plane.setSecret('late', { k: plane.token });
    await plane.shows('RequestFailed', /cannot reach.*certificate[^;]*; mount .* SSL_CERT_FILE$/);
    await plane.eventually(async () => (await errors()) > 0 && (await failing()) === 1);
  },
);

test.concurrent.each([
  ['many', Array.from({ length: 1001 }, (_, index) => ({ name: `v${index}`, value: 1 })), 'limit of 1000 entries'],
  [
    'long',
    ['a', 'b'].map((name) => ({ name, valueFrom: { secretKeyRef: { name: 'long', key: 'k' } } })),
    'limit of 1 MiB',
  ],
])('variables past a limit get a condition that names it: %s', async (name, variables, limit) => {
  const before = (scene) => scene.setSecret(name, { k: 'x'.repeat(2 ** 19 + 1) });
  await (await shared.controlPlane(name, { spec: { variables }, before })).shows('InvalidSpec', limit);
});
