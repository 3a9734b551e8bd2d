import { createHash } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { runPreflight } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { encodeSecretData, findCondition, Secret } from '@pentad/shared-runtime';
import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { MODULES } from '../sandbox/example.ts';
import { CONTROL_PLANE_FINALIZER } from '../src/api/names.ts';
import { pack } from '../src/module/archive.ts';
import FORMAT_1 from './fixtures/format-1.json' with { type: 'json' };
import { PROVIDER, stage } from './scene.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const on = await stage(sandbox);
const idle = await stage(sandbox, { launch: false });
const { simulator } = on;
const { client } = sandbox;

/** A control plane, its run and its Secrets, as the Go provider leaves them. The Cluster is paused meanwhile. */
async function leftBehind(
  name,
  { clusterName = name, builtVersion = '1.33', runs = 1, archived = false, spec, keys } = {},
) {
  const plane = await on.controlPlane(name, {
    cluster: { name: clusterName, spec: { paused: true, clusterNetwork: { pods: { cidrBlocks: ['10.0.0.0/16'] } } } },
    metadata: { finalizers: [CONTROL_PLANE_FINALIZER] },
    spec: { controlPlaneEndpoint: { host: '', port: 0 }, ...spec },
  });
  await plane.setSecret('terraform-cloud-token', { value: simulator.token });
  const outputs = ['control_plane_endpoint_host', 'control_plane_endpoint_port', 'kubeconfig'];
  const text = `
module "cluster" {
  source             = "${plane.module}"
  cluster_name       = "${clusterName}"
  kubernetes_version = "${builtVersion}"
  cluster_network = {
    cidr_blocks = [
      "10.0.0.0/16",
    ]
  }
}
${outputs.map((output) => `output "${output}" {\n  value = module.cluster.${output}\n  sensitive = true\n}`).join('\n')}`;
  const { workspace } = plane;
  const archive = pack({ directory: '', name: '8147.tf', text });
  const configuration = { id: `cv-${name}`, ticket: `ticket-${name}`, workspace, status: 'uploaded', archive };
  workspace.configurations.push(configuration);
  for (let count = 0; count < runs; count++) {
    simulator.rerun({ configuration }).message = `Kubernetes Cluster API: Reconcile Control Plane "${name}"`;
  }
  await plane.runsAre(...['applied', 'planned_and_finished'].slice(0, runs));
  if (archived) configuration.status = 'archived';
  const { id: runID, status: runStatus } = workspace.runs.at(-1);
  const configurationHash = createHash('md5').update(text).digest('hex');
  const terraform = { runID, runStatus, configurationVersionID: configuration.id, configurationHash };
  const status = { ready: runs === 1, initialized: runs === 1, terraform };
  await client.patch(plane.kind, { ...plane.ref, subresource: 'status' }, { status });
  const secret = { metadata: plane.refTo(`${name}-kubeconfig`), data: encodeSecretData({ value: 'stale', ...keys }) };
  await client.apply(Secret, secret, { fieldManager: 'terraform-cloud-cluster' });
  await client.patch(Cluster, plane.refTo(clusterName), { spec: { paused: false } });
  return plane;
}

test.concurrent(
  "a built cluster is taken over with no run, and a Secret with a user's key is never deleted",
  async () => {
    const token = { secretKeyRef: { name: 'points-at-nothing', key: 'x' } };
    const plane = await leftBehind('old', { spec: { token }, keys: { theirs: 'kept' } });
    const { uid } = (await client.get(Secret, plane.refTo('old-kubeconfig'))).metadata;
    const waiting = await plane.shows('TokenNotFound', 'such as to {"name":"terraform-cloud-token"');
    expect(findCondition(waiting.status.conditions, 'Available').status).toBe('True');
    await plane.change({ token: { secretKeyRef: { name: 'terraform-cloud-token', key: 'value' } } });
    const { spec, status } = await plane.shows('Ready');
    expect(spec.controlPlaneEndpoint).toEqual({ host: '127.0.0.1', port: 6443 });
    expect(status).toMatchObject({
      version: 'v1.33.0',
      terraform: { configurationHash: expect.stringMatching(/^\w{64}$/) },
    });
    expect((await client.get(Secret, plane.refTo('old-kubeconfig'))).metadata).toMatchObject({
      uid,
      labels: { 'cluster.x-k8s.io/cluster-name': 'old' },
    });
    expect(plane.runs).toEqual(['applied']);

    // The module's label is the same, so the upgrade changes the cluster in place.
    const kubeconfig = await plane.kubeconfig();
    await plane.change({ version: '1.34' });
    await plane.has({ status: { version: 'v1.34.0' } });
    expect(await plane.kubeconfig()).toBe(kubeconfig);

    await plane.change({ deletionPolicy: 'Retain' });
    await plane.delete();
    await plane.gone();
    expect((await client.get(Secret, plane.refTo('old-kubeconfig'))).data).toEqual(
      encodeSecretData({ theirs: 'kept' }),
    );
  },
);

test.concurrent('a run with no changes counts as built, and a Secret under the old name is kept current', async () => {
  const plane = await leftBehind('stuck', { clusterName: 'renamed', runs: 2 });
  expect((await plane.shows('Ready')).status.ready).toBe(true);
  expect(await plane.kubeconfig('stuck')).toBe(await plane.kubeconfig('renamed'));
  await plane.delete();
  await plane.gone();
  expect(plane.runs).toEqual(['applied', 'planned_and_finished', 'destroy applied']);
  expect(await client.find(Secret, plane.refTo('stuck-kubeconfig'))).toBeUndefined();
});

test.concurrent(
  "inputs that had changed get their run, and a Secret with only the kubeconfig gets Cluster API's type",
  async () => {
    const plane = await leftBehind('behind', { builtVersion: '1.32' });
    await plane.has({ status: { version: 'v1.33.0' } });
    expect(plane.runs).toEqual(['applied', 'applied']);
    expect((await client.get(Secret, plane.refTo('behind-kubeconfig'))).type).toBe('cluster.x-k8s.io/secret');
  },
);

test.concurrent('when the old inputs cannot be read, the plan waits for a person', async () => {
  await (await leftBehind('unreadable', { builtVersion: '1.32', archived: true })).shows('AwaitingApproval');
});

test.concurrent('a moved object, with no status, is reconciled and deleted from its earlier runs', async () => {
  const plane = await on.controlPlane('moved');
  await plane.shows('Ready');
  await plane.move();
  await plane.has({ status: { initialized: true, version: 'v1.33.0' } });
  expect(plane.runs).toEqual(['applied']);
  await plane.move(() => plane.delete());
  await plane.gone();
  expect(plane.runs).toEqual(['applied', 'destroy applied']);
});

test.concurrent('a moved cluster whose last plan was turned down is still available', async () => {
  const plane = await on.controlPlane('moved-declined');
  await plane.shows('Ready');
  await plane.change({ autoApply: false, version: '1.34' });
  await plane.decide('discard');
  await plane.shows('RunDiscarded');
  await plane.move();
  const { status } = await plane.shows('RunDiscarded');
  expect(status).toMatchObject({ ready: true, initialization: { controlPlaneInitialized: true } });
  expect(findCondition(status.conditions, 'Available').status).toBe('True');
});

test.concurrent("a moved pool keeps its list, whatever someone's failed apply has left in the state", async () => {
  const nodes = await on.pool('moved-half');
  const { spec } = await nodes.shows('Ready');
  const failing = 'resource "terraform_data" "bad" {\n provisioner "local-exec" { command = "exit 1" }\n}';
  nodes.editModule((text) => `${text.replace('terraform_data.node[*].output', '["half"]')}\n${failing}`);
  const { id } = simulator.rerun(nodes.workspace.runs[0]);
  await nodes.runsAre('applied', 'errored');
  await nodes.move();
  const moved = await nodes.has({ status: { ready: true } });
  expect(moved).toMatchObject({ spec, status: { replicas: 2 } });
  await nodes.shows('OutputsInvalid', id);

  nodes.editModule((text) => text);
  await client.patch(MachinePool, nodes.ref, { spec: { replicas: 3 } });
  await nodes.has({ status: { replicas: 3 } });
});

/** A control plane that has been built and retained. */
async function retainedIn(workspace, name) {
  const plane = await on.controlPlane(name, { workspace, spec: { deletionPolicy: 'Retain' } });
  await plane.shows('Ready');
  await plane.delete();
  await plane.gone();
}

test.concurrent("a namesake's old runs give no right to what another has built since", async () => {
  const first = await on.controlPlane('returning');
  await first.shows('Ready');
  await first.delete();
  await first.gone();
  await retainedIn(first.workspace, 'successor');
  const again = await on.controlPlane('returning', { workspace: first.workspace });
  await again.shows('WorkspaceInUse', '"successor" has run');
  await again.delete();
  await again.gone();
  expect(again.runs).toEqual(['applied', 'destroy applied', 'applied']);
});

test.concurrent(
  'an object that saw the workspace empty, but lost the claim, leaves what the winner built',
  async () => {
    const workspace = simulator.addWorkspace('raced');
    await retainedIn(workspace, 'winner');
    const loser = await on.controlPlane('loser', { workspace, cluster: { spec: { paused: true } } });
    const status = { terraform: { workspaceID: workspace.id } };
    await client.patch(loser.kind, { ...loser.ref, subresource: 'status' }, { status });
    await client.patch(Cluster, loser.ref, { spec: { paused: false } });
    await loser.shows('WorkspaceInUse', '"winner" has run');
    expect(loser.runs).toEqual(['applied']);
  },
);

test.concurrent.each(Object.keys(FORMAT_1))('what release 0.1.0 stored is taken over with no run: %s', async (name) => {
  const { kind, metadata, spec, status, runs } = FORMAT_1[name];
  const isPool = kind === 'TFCManagedMachinePool';
  const folder = `${MODULES}/local-${isPool ? 'pool' : 'cluster'}`;
  simulator.addModule(spec.module.source, folder);
  const scene = await on[isPool ? 'pool' : 'controlPlane'](name, {
    metadata,
    spec,
    cluster: { spec: { paused: true } },
  });
  scene.workspace.id = status.terraform.workspaceID;
  for (const { rootModule, message, ...run } of runs) {
    scene.runFiles({ 'main.tf.json': rootModule }, { ...run, message: message.replace('NAMESPACE', on.namespace) });
  }
  const statuses = runs.map((run) => run.status);
  await scene.runsAre(...statuses);
  await scene.eventually(() => scene.workspace.states[0].processed);
  scene.workspace.states[0].id = status.terraform.stateVersionID;
  const { metadata: stored } = await scene.setStatus(status);
  await scene.pause(false);
  await scene.has({ status: { terraform: { mark: expect.any(String), runID: status.terraform.runID } } });
  await scene.shows(name === 'pending' ? 'AwaitingApproval' : 'Ready');
  expect((await scene.get()).metadata.generation).toBe(stored.generation);
  expect(scene.runs).toEqual(statuses);
  if (name !== 'pending') return;
  await scene.decide('proceed');
  await scene.has({ status: { version: 'v1.34.0' } });
});

test.concurrent(
  'preflight names what changes, and blocks on a shared workspace and a token that only the environment had',
  async () => {
    const plane = await idle.controlPlane('a', { spec: { autoApply: false } });
    await plane.setSecret('a-kubeconfig', { value: 'old' });
    await idle.pool('b', { workspace: plane.workspace, spec: { token: { secretKeyRef: { name: 'none', key: 'k' } } } });
    expect(await runPreflight(sandbox, PROVIDER, idle.namespace)).toEqual({
      code: 2,
      lines: [
        /^blocker TFCManagedControlPlane a: Shares its workspace with TFCManagedMachinePool/,
        /^blocker TFCManagedMachinePool b: Shares its workspace with TFCManagedControlPlane/,
        /^blocker TFCManagedMachinePool b: Has no token/,
        /^change Secret a-kubeconfig: Will be made anew/,
        /^change TFCManagedControlPlane a: autoApply: false takes effect/,
        /^change TFCManagedControlPlane a: Will use the token in Secret a-token/,
        /^takeover TFCManagedControlPlane a/,
        /^takeover TFCManagedMachinePool b/,
      ].map((line) => expect.stringMatching(line)),
    });
  },
);
