import path from 'node:path';
import { expect, test } from '@jest/globals';
import { pythonWith } from '@pentad/interop';
import { loadSetup, run } from '@pentad/sandbox';
import { usePrivateSandbox } from '@pentad/sandbox/testing';
import { findCondition, Secret } from '@pentad/shared-runtime';
import { loadProvider, providerDirectory } from '@pentad/toolchain/providers';

const PROVIDER = 'controlplane-tfc';
const { Fleet } = await import(`${providerDirectory(PROVIDER)}/sandbox/fleet.ts`);
const ControlPlane = (await loadProvider(PROVIDER)).resources.find(({ kind }) => kind === 'TFCManagedControlPlane');
const sandbox = await usePrivateSandbox({ providers: [PROVIDER] });
const { client } = sandbox;
const eventually = (check) => sandbox.eventually(check, { timeoutMs: 400_000 });
const reasonOf = ({ status }) => findCondition(status?.conditions, 'Ready')?.reason;
const shows = (ref, reason) =>
  eventually(async () => expect(reasonOf(await client.get(ControlPlane, ref))).toBe(reason));

async function start() {
  const namespace = await sandbox.namespace();
  const services = await sandbox.startServices(await loadSetup(PROVIDER), { namespace });
  return {
    namespace,
    services,
    simulator: services.simulator,
    fleet: new Fleet(client, services.simulator, namespace),
  };
}

test("HashiCorp's pytfe reads every route that the provider reads", async () => {
  const { namespace, services, simulator, fleet } = await start();
  await sandbox.launch(PROVIDER, { namespace, services, args: ['--poll-interval=100ms'] });
  const ref = { namespace, name: 'judged' };
  await fleet.addCluster(ref.name);
  await shows(ref, 'Ready');
  const [workspace] = simulator.workspaces;
  simulator.setVariable(workspace, { key: 'host', value: 'a.example' });
  simulator.setVariable(workspace, { key: 'shared', value: 'b', inherited: true });
  await client.patch(ControlPlane, ref, { spec: { autoApprove: { destroy: 0 }, variables: [{ name: 'host' }] } });
  await shows(ref, 'Ready');
  await eventually(() => workspace.states.length === 2 && workspace.states[1].processed);
  await client.delete(ControlPlane, ref);
  await shows(ref, 'AwaitingApproval');

  const script = path.join(import.meta.dirname, 'support/read-with-pytfe.py');
  const env = { ...services.exports, TFE_TOKEN: simulator.addToken('user') };
  const result = await run(await pythonWith('pytfe', '1.5.0'), [script, simulator.organization, workspace.name], {
    env,
  });
  expect(result).toMatchObject({ code: 0, stderr: '' });
  expect(JSON.parse(result.stdout)).toEqual({
    locked: true,
    variables: ['host'],
    allVariables: ['host', 'shared'],
    runs: ['planned', 'applied', 'applied'],
    isConfirmable: true,
    configuration: 'uploaded',
    isGzip: true,
    destructions: 1,
    actions: [['delete']],
    apply: 'finished',
    isProcessed: true,
    outputs: {
      control_plane_endpoint_host: 'a.example',
      control_plane_endpoint_port: 6443,
      kubeconfig: expect.stringContaining('https://a.example:6443'),
    },
  });
  const readWith = (token) =>
    simulator.requests
      .filter(({ route, authorization }) => route.startsWith('GET ') && authorization === `Bearer ${token}`)
      .map(({ route }) => route);
  expect(readWith(env.TFE_TOKEN)).toEqual(expect.arrayContaining(readWith(simulator.token)));
});

test('50 control planes with long histories on one token come back with no status and no run', async () => {
  const { namespace, services, simulator, fleet } = await start();
  const launch = () => sandbox.launch(PROVIDER, { namespace, services, args: ['--sync-period=5s'] });
  const names = Array.from({ length: 50 }, (_, index) => `lost-${index}`);
  const all = () => client.list(ControlPlane, { namespace });
  const allReady = () => eventually(async () => expect((await all()).map(reasonOf)).toEqual(Array(51).fill('Ready')));
  const builder = await sandbox.launch(PROVIDER, { namespace, services });
  for (const name of [...names, 'healthy']) await fleet.addCluster(name);
  await allReady();
  // The endpoint goes into the spec, and one more pass answers that generation.
  await eventually(async () =>
    (await all()).every((each) => each.status.observedGeneration === each.metadata.generation),
  );
  await builder.stop();

  for (const [index, workspace] of simulator.workspaces.slice(0, 50).entries()) {
    const [own] = workspace.runs;
    const byHand = (count, stem) =>
      Array.from({ length: count }, (_, at) => ({
        ...own,
        id: `${own.id}${stem}${at}`,
        message: 'by hand',
        refreshOnly: true,
      }));
    // Each fifth has its own run on the second page, which takes more lists than may be reserved at once.
    workspace.runs = [...byHand(600, 'before'), own, ...byHand(index % 5 === 0 ? 120 : 0, 'after')];
    workspace.currentRun = workspace.runs.at(-1);
  }
  for (const name of names) {
    await client.patch(ControlPlane, { namespace, name, subresource: 'status' }, { status: null });
  }
  const asked = simulator.requests.length;
  const { user } = await launch();
  const writesToHealthy = () => sandbox.audit.writes({ user, namespace, name: 'healthy' });
  const before = await writesToHealthy();
  await allReady();

  const requests = simulator.requests.slice(asked);
  expect({
    writes: requests.filter(({ route }) => !route.startsWith('GET ')),
    healthy: await writesToHealthy(),
  }).toEqual({ writes: [], healthy: before });
  // Ten searches of two pages. A new process cannot know what the last one spent, so a refusal may repeat a search.
  const lists = requests.filter(({ route, status }) => route === 'GET /workspaces/:id/runs' && status === 200);
  expect(lists.length).toBeLessThanOrEqual(30);
});

test("a tenant's object reaches no other namespace's Secret, however it spells the name", async () => {
  const [victim, tenant] = [await start(), await start()];
  const stored = {
    metadata: { namespace: victim.namespace, name: 'theirs' },
    stringData: { k: tenant.simulator.token },
  };
  await client.create(Secret, stored);
  await tenant.fleet.addCluster('tenant');
  const ref = { namespace: tenant.namespace, name: 'tenant' };
  const { token } = (await client.get(ControlPlane, ref)).spec;
  await sandbox.launch(PROVIDER, { services: tenant.services });
  const { namespace } = victim;
  for (const name of ['theirs', `${namespace}/theirs`, `../../${namespace}/secrets/theirs`]) {
    const secretKeyRef = { name, key: 'k' };
    await client.patch(ControlPlane, ref, { spec: { token: { secretKeyRef } } });
    await shows(ref, 'TokenNotFound');
    await client.patch(ControlPlane, ref, {
      spec: { token, variables: [{ name: 'host', valueFrom: { secretKeyRef } }] },
    });
    await shows(ref, 'VariableNotFound');
  }
  const { user } = sandbox.provider(PROVIDER);
  expect(await sandbox.audit.requests({ user, namespace })).toEqual([]);
});
