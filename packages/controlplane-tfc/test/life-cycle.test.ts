import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { findCondition, ownerReference, Secret } from '@pentad/shared-runtime';
import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { TFCManagedCluster } from '../src/api/resources.ts';
import { PROVIDER, stage } from './scene.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const on = await stage(sandbox, { args: ['--v=4'] });
const { controlPlane, pool, simulator, namespace } = on;
const { client } = sandbox;
const lastInput = ({ workspace }) =>
  JSON.parse(workspace.states.at(-1).text).resources[0].instances[0].attributes.input.value;

test.concurrent('a control plane and a pool are built, changed and destroyed, with one run for each', async () => {
  const cluster = { name: 'main', spec: { clusterNetwork: { apiServerPort: 443, serviceDomain: 'k8s.example' } } };
  const plane = await controlPlane('plane', {
    cluster,
    settings: { executionMode: 'agent', workingDirectory: 'envs/a' },
  });
  // The pool has the Cluster's name, so its deletion must not take the Cluster's kubeconfig.
  const nodes = await pool('main', { cluster: { ...cluster, initialized: false } });
  const built = await plane.shows('Ready');
  expect(built.spec.controlPlaneEndpoint).toEqual({ host: '127.0.0.1', port: 443 });
  expect(built.status).toMatchObject({
    ready: true,
    initialized: true,
    initialization: { controlPlaneInitialized: true, provisioned: true },
    externalManagedControlPlane: true,
    version: 'v1.33.0',
    versions: [{ version: 'v1.33.0' }],
  });
  expect(await client.get(Secret, plane.refTo('main-kubeconfig'))).toMatchObject({
    type: 'cluster.x-k8s.io/secret',
    metadata: { labels: { 'cluster.x-k8s.io/cluster-name': 'main' }, ownerReferences: [{ uid: built.metadata.uid }] },
  });
  expect(plane.workspace.runs[0].message).toMatch(/^Kubernetes Cluster API: Reconcile Control Plane "plane"/);

  await nodes.shows('WaitingForControlPlane');
  const initialize = (controlPlaneInitialized) =>
    client.patch(
      Cluster,
      { ...plane.refTo('main'), subresource: 'status' },
      { status: { initialization: { controlPlaneInitialized } } },
    );
  await initialize(true);
  await nodes.has({
    spec: { providerIDList: ['local://main/main-0', 'local://main/main-1'] },
    status: { ready: true, replicas: 2 },
  });

  await plane.change({ version: 'v1.34.2-gke.1' });
  await client.patch(MachinePool, nodes.ref, { spec: { replicas: 0 } });
  await plane.has({ status: { version: 'v1.34.2-gke.1' } });
  await nodes.has({ spec: { providerIDList: [] }, status: { replicas: 0 } });
  await expect(plane.change({ workspace: 'other' })).rejects.toThrow('cannot be changed once a run exists');

  const kubeconfig = await plane.kubeconfig();
  const secrets = [plane.token, /"token": "(.+)"/.exec(kubeconfig)[1], '/v1/object/'];
  for (const secret of secrets) expect(await plane.visibleText()).not.toContain(secret);
  expect(
    simulator.requests.filter(({ path, authorization }) => path.startsWith('/v1/object/') && authorization),
  ).toEqual([]);

  await plane.delete();
  await plane.shows('Deleting', 'pools to be deleted: main');
  await initialize(false);
  await plane.change({ autoApply: false });
  await client.delete(MachinePool, nodes.ref);
  await nodes.gone();
  await plane.shows('AwaitingApproval');
  expect(await plane.kubeconfig()).toBe(kubeconfig);
  await plane.decide('proceed');
  await plane.gone();
  expect(plane.runs).toEqual(['applied', 'applied', 'destroy applied']);
  expect(nodes.runs).toHaveLength(3);
  expect(await client.find(Secret, plane.refTo('main-kubeconfig'))).toBeUndefined();
});

test.concurrent(
  'with autoApply false, a change and the destroy each wait for a person, and a stale plan is discarded',
  async () => {
    const plane = await controlPlane('manual', {
      spec: { autoApply: false },
      settings: { autoApply: true, checks: { costEstimate: true } },
    });
    await plane.shows('AwaitingApproval', `${simulator.address}/app/sandbox/manual/runs/run-`);
    expect(await on.controller.metric('pentad_approval_waiting_since_seconds', { name: 'manual' })).toBeGreaterThan(0);
    await plane.change({ version: '1.34' });
    await plane.runsAre('discarded', 'cost_estimated');
    const [stale, waiting] = plane.workspace.runs;
    await plane.annotate({ 'pentad/approve': stale.id });
    await plane.has({ status: { terraform: { runID: waiting.id, plan: { add: 1, change: 0, destroy: 0 } } } });
    expect(waiting.status).toBe('cost_estimated');
    await plane.annotate({ 'pentad/approve': waiting.id });
    await plane.has({ status: { version: 'v1.34.0' } });
    await plane.delete();
    await plane.shows('AwaitingApproval');
    await plane.decide('proceed');
    await plane.gone();
    expect(plane.runs).toEqual(['discarded', 'applied', 'destroy applied']);
  },
);

test.concurrent('a failed policy waits for an override, and a discarded run for a change', async () => {
  const plane = await controlPlane('policy', {
    settings: { checks: { policy: 'soft-fail', tasks: { pre_plan: 'pass' } } },
  });
  await plane.shows('AwaitingOverride');
  await plane.decide('discard');
  await plane.shows('RunDiscarded');
  await plane.change({ version: '1.34' });
  await plane.decide('proceed');
  await plane.shows('Ready');
  expect(plane.runs).toEqual(['discarded', 'applied']);
});

test.concurrent("a person's successful rerun is adopted, with its outputs", async () => {
  const plane = await controlPlane('rerun', { spec: { autoApply: false } });
  await plane.decide('discard');
  await plane.shows('RunDiscarded');
  const rerun = simulator.rerun(plane.workspace.runs[0]);
  await plane.has({ status: { initialized: true, terraform: { runID: rerun.id } } });
  expect(plane.runs).toEqual(['discarded', 'applied']);
});

test.concurrent('a locked workspace is named', async () => {
  const plane = await controlPlane('locked', {
    before: ({ workspace }) => (workspace.lockedBy = { type: 'users', id: 'user-7' }),
  });
  await plane.shows('WorkspaceLocked', 'user-7');
  await plane.delete();
  await plane.gone();
  expect(plane.runs).toEqual(['discarded']);
});

test.concurrent(
  "a failed run shows the log's error and is tried again, and a destroy that cannot run keeps the finalizer",
  async () => {
    const plane = await controlPlane('flaky', { settings: { allowDestroyPlan: false } });
    await plane.shows('Ready');
    plane.editModule((text) => `${text}\nlocals { broken = var.nowhere }`);
    await plane.change({ version: '1.34' });
    const { status } = await plane.shows(
      'RunErrored',
      /tried again: Error: Reference to undeclared input variable.*"nowhere"/,
    );
    expect(status).toMatchObject({ ready: true, initialized: true, version: 'v1.33.0' });
    expect(findCondition(status.conditions, 'Available').status).toBe('True');
    const kubeconfig = await plane.kubeconfig();
    await client.delete(Secret, plane.refTo('flaky-kubeconfig'));
    await plane.eventually(async () => expect(await plane.kubeconfig()).toBe(kubeconfig));
    await plane.eventually(async () => (await on.controller.metric('pentad_object_failing', { name: 'flaky' })) === 1);
    expect(await on.controller.metric('controller_runtime_reconcile_errors_total')).toBeGreaterThan(0);
    plane.editModule((text) => text);
    await plane.has({ status: { version: 'v1.34.0' } });

    await client.delete(Cluster, plane.ref);
    await plane.shows('DestroyNotAllowed');
    await plane.setSecret('flaky-token', { token: 'expired' });
    await plane.shows('Unauthorized');
    plane.workspace.allowDestroyPlan = true;
    plane.editModule(() => 'not terraform');
    await plane.setSecret('flaky-token', { token: plane.token });
    await plane.shows('RunErrored');
    expect(await plane.kubeconfig()).toContain('clusters');
    plane.editModule((text) => text);
    await plane.gone();
    expect(plane.runs.filter((run) => !run.endsWith('errored'))).toEqual(['applied', 'applied', 'destroy applied']);
  },
);

test.concurrent(
  'the last good list stays through an output of the wrong type and a failed read, and sensitive elements do no harm',
  async () => {
    const nodes = await pool('typed');
    const { spec } = await nodes.shows('Ready');
    const scale = (replicas, list) => {
      nodes.editModule((text) => text.replace('terraform_data.node[*].output', list));
      return client.patch(MachinePool, nodes.ref, { spec: { replicas } });
    };
    await scale(3, 'var.replicas == 3 ? [7] : null');
    expect((await nodes.shows('OutputsInvalid', /provider_id_list\[0\]/)).spec).toEqual(spec);

    const known = nodes.workspace.states.length;
    const isNew = ({ path }) =>
      nodes.workspace.states.slice(known).some(({ id }) => path === `/state-versions/${id}/outputs`);
    const callOff = simulator.inject(isNew, { status: 502, body: '<html>' }, Infinity);
    await scale(4, '[for id in reverse(terraform_data.node[*].output) : sensitive(id)]');
    expect((await nodes.shows('RequestFailed', '502')).spec).toEqual(spec);
    callOff();
    const providerIDList = [0, 1, 2, 3].map((index) => `local://typed/typed-${index}`);
    await nodes.has({ spec: { providerIDList }, status: { replicas: 4 } });
  },
);

test.concurrent('a missing, wrong or powerless token and a missing workspace are each named', async () => {
  const spec = { token: { secretKeyRef: { name: 'mine', key: 'k' } }, workspace: 'typo' };
  const plane = await controlPlane('tokens', {
    spec,
    before: (scene) => scene.setSecret('terraform-cloud-token', { value: scene.token }),
  });
  await plane.shows('TokenNotFound', '"mine" does not exist; create it with an API token under the key k');
  await plane.setSecret('mine', { other: 'x' });
  await plane.shows('TokenNotFound', 'no token under the key k; put one there');
  await plane.setSecret('mine', { k: 'expired' });
  await plane.shows('Unauthorized', 'Secret mine');
  await plane.setSecret('mine', { k: simulator.addToken('organization') });
  await plane.shows('WorkspaceNotFound', /sandbox\/typo.*create the workspace/);
  await plane.change({ workspace: 'tokens' });
  await plane.shows('Unauthorized', 'user or team token');
  await client.delete(Secret, plane.refTo('mine'));
  await plane.delete();
  await plane.gone();
  expect(plane.runs).toEqual([]);
});

test.concurrent('a configuration that the service cannot use is replaced', async () => {
  const plane = await controlPlane('archived', {
    spec: { variables: [{ name: 'host' }] },
    before: ({ workspace }) => simulator.setVariable(workspace, { key: 'host', value: 'a.example' }),
  });
  await plane.shows('Ready');
  plane.workspace.configurations[0].status = 'errored';
  simulator.setVariable(plane.workspace, { key: 'host', value: 'b.example' });
  await plane.nudge();
  await plane.has({ spec: { controlPlaneEndpoint: { host: 'b.example' } } });
  expect(plane.workspace.configurations).toHaveLength(2);
  expect(plane.runs).toEqual(['applied', 'applied']);
});

test.concurrent('a run or a destroy with nothing to do is a success, and a pause holds the deletion', async () => {
  const plane = await controlPlane('empty');
  await plane.shows('Ready');
  await plane.change({ variables: [{ name: 'host', value: '127.0.0.1' }] });
  await plane.has({ status: { terraform: { runStatus: 'planned_and_finished' } } });
  await plane.shows('Ready');

  await plane.pause(true);
  const isPaused = async () => findCondition((await plane.get()).status.conditions, 'Paused');
  await plane.eventually(async () => (await isPaused()).status === 'True');
  await plane.delete();
  await plane.eventually(async () => (await isPaused()).observedGeneration === (await plane.get()).metadata.generation);
  simulator.rerun({ ...plane.workspace.runs[0], isDestroy: true });
  await plane.runsAre('applied', 'planned_and_finished', 'destroy applied');
  await plane.pause(false);
  await plane.gone();
  expect(plane.runs.slice(3)).toEqual(['destroy planned_and_finished']);
});

test.concurrent("a Secret's value leaves the workspace, though the spec no longer lists it", async () => {
  const plane = await controlPlane('unlisted', {
    spec: { variables: [{ name: 'host', valueFrom: { secretKeyRef: { name: 'unlisted-host', key: 'host' } } }] },
    before: (scene) => scene.setSecret('unlisted-host', { host: 'a.example' }),
  });
  await plane.has({ spec: { controlPlaneEndpoint: { host: 'a.example' } } });
  await plane.change({ variables: [] });
  await plane.delete();
  await plane.gone();
  expect(plane.workspace.variables).toEqual([]);
});

test.concurrent('a module that never planned needs no destroy', async () => {
  const plane = await controlPlane('mistyped', { spec: { module: { source: '/no/such/module' } } });
  await plane.shows('RunErrored');
  await plane.delete();
  await plane.gone();
  expect(new Set(plane.runs.filter((run) => run !== 'discarded'))).toEqual(new Set(['errored']));
});

test.concurrent('the newer never runs or destroys, also once the older is retained', async () => {
  const plane = await controlPlane('shared', { spec: { deletionPolicy: 'Retain' } });
  await plane.shows('Ready');
  const [first, second] = await Promise.all(
    ['shared-a', 'shared-b'].map((name) => pool(name, { workspace: plane.workspace })),
  );
  await first.shows('WorkspaceInUse', 'Control Plane "shared" has run');
  await first.delete();
  await first.gone();
  expect(await first.event('LeftBehind')).toMatchObject({ type: 'Warning' });
  await plane.delete();
  await plane.gone();
  await second.shows('WorkspaceInUse', 'Control Plane "shared" has run');
  await second.delete();
  await second.gone();
  expect(plane.runs).toEqual(['applied']);
});

test.concurrent('of several made at once, one runs', async () => {
  const workspace = simulator.addWorkspace('contested');
  const pools = await Promise.all(['z', 'y', 'x'].map((name) => pool(`contested-${name}`, { workspace })));
  await sandbox.eventually(async () => {
    const objects = await Promise.all(pools.map((each) => each.get()));
    const reasons = objects.map(({ status }) => findCondition(status?.conditions, 'Ready')?.reason);
    expect(reasons.sort()).toEqual(['Ready', 'WorkspaceInUse', 'WorkspaceInUse']);
  });
  expect(workspace.runs).toHaveLength(1);
});

const AWKWARD = 'say "hi" ${var.x} $${y} %{ if z } ~> 1.0 & <a>+\\\n';
const echo = (text) =>
  text.replace('host = var.host }', 'host = var.host, a = var.a, b = var.b, c = var.c }') +
  ['a', 'b', 'c'].map((name) => `variable "${name}" {}\n`).join('');

test.concurrent('names and values reach the module as typed, and each change starts one run', async () => {
  const variables = [
    { name: 'a', value: { [AWKWARD]: [AWKWARD, 1.5, true] } },
    { name: 'b', valueFrom: { secretKeyRef: { name: 'typed-values', key: 'b' } } },
    { name: 'c' },
  ];
  const plane = await controlPlane('values', {
    spec: { version: AWKWARD, variables },
    before(scene) {
      scene.editModule(echo);
      // Ours is on the second page.
      for (let index = 0; index < 120; index++) simulator.setVariable(scene.workspace, { key: `other${index}` });
      simulator.setVariable(scene.workspace, { key: 'c', value: 'from a set', inherited: true });
    },
  });
  await plane.shows('VariableNotFound', 'typed-values');
  await plane.setSecret('typed-values', { b: `hunter2 ${AWKWARD}` });
  await plane.shows('Ready');
  expect(lastInput(plane)).toMatchObject({
    version: AWKWARD,
    a: variables[0].value,
    b: `hunter2 ${AWKWARD}`,
    c: 'from a set',
  });
  expect(plane.workspace.variables.at(-1)).toMatchObject({ key: 'b', sensitive: true });
  expect(await plane.visibleText()).not.toContain('hunter2');

  await plane.setSecret('typed-values', { b: 'rotated' });
  await plane.eventually(() => expect(lastInput(plane).b).toBe('rotated'));
  simulator.setVariable(plane.workspace, { key: 'c', value: 'edited', inherited: true });
  await plane.nudge();
  await plane.eventually(() => expect(lastInput(plane).c).toBe('edited'));
  await plane.delete();
  await plane.gone();
  expect(plane.runs).toEqual(['applied', 'applied', 'applied', 'destroy applied']);
  expect(plane.workspace.variables.map(({ key }) => key)).not.toContain('b');
});

test.concurrent('refresh-only runs renew the kubeconfig, with no approval', async () => {
  const setToken = (scene, token) =>
    scene.editModule((text) => text.replace('terraform_data.cluster.id', `"${token}"`));
  const plane = await controlPlane('renewed', {
    spec: { autoApply: false },
    before: (scene) => setToken(scene, 'first'),
  });
  await plane.decide('proceed');
  await plane.shows('Ready');
  setToken(plane, 'second');
  await plane.change({ refreshInterval: '1s' });
  await plane.eventually(async () => expect(await plane.kubeconfig()).toContain('second'));
  await plane.change({ refreshInterval: null });
  expect(plane.workspace.runs.slice(1).every(({ refreshOnly }) => refreshOnly)).toBe(true);
});

test.concurrent('a pool that is scaled from outside reports its size, and a new size starts no run', async () => {
  const owner = { annotations: { 'cluster.x-k8s.io/replicas-managed-by': '' } };
  const nodes = await pool('autoscaled', { owner });
  await nodes.shows('Ready');
  await client.patch(MachinePool, nodes.ref, { spec: { replicas: 9 } });
  await nodes.eventually(async () => expect((await client.get(MachinePool, nodes.ref)).spec.replicas).toBe(2));
  expect(nodes.runs).toEqual(['applied']);
});

test.concurrent("outputs follow someone else's apply, but not one that has failed", async () => {
  const plane = await controlPlane('followed');
  await plane.shows('Ready');
  const rerunWith = (host, more = '') => {
    plane.editModule((text) => text.replace('"127.0.0.1"', `"${host}"`) + more);
    return simulator.rerun(plane.workspace.runs[0]);
  };
  rerunWith('::1');
  await plane.runsAre('applied', 'applied');
  await plane.nudge();
  const { spec } = await plane.has({ spec: { controlPlaneEndpoint: { host: '::1' } } });

  const { id } = rerunWith(
    '::2',
    'resource "terraform_data" "bad" {\n provisioner "local-exec" { command = "exit 1" }\n}',
  );
  await plane.runsAre('applied', 'applied', 'errored');
  expect(plane.workspace.states.at(-1).outputs).toContainEqual(expect.objectContaining({ value: '::2' }));
  await plane.eventually(async () => {
    await plane.nudge();
    expect(simulator.requests.filter(({ path }) => path === `/runs/${id}`).length).toBeGreaterThan(2);
  });
  expect((await plane.shows('Ready')).spec).toEqual(spec);
});

test.concurrent('a TFCManagedCluster is provisioned as soon as it has an owner', async () => {
  const ownerReferences = [ownerReference(await client.create(Cluster, { metadata: { namespace, name: 'classy' } }))];
  const created = await client.create(TFCManagedCluster, { metadata: { namespace, name: 'classy', ownerReferences } });
  await sandbox.eventually(async () => {
    expect((await client.get(TFCManagedCluster, created.metadata)).status.initialization.provisioned).toBe(true);
  });
});
