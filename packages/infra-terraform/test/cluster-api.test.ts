import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { PrivateSandbox, runPentad } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { ConfigMap, Event, Lease, resourceName, Secret } from '@pentad/shared-runtime';
import { Cluster, Machine, PAUSED_ANNOTATION } from '@pentad/shared-runtime/cluster-api';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { BOOTSTRAP_DATA, Fleet, JOIN_TOKEN, MODULES } from '../sandbox/fleet.ts';
import {
  CLUSTER_API_RESOURCES,
  TerraformCluster,
  TerraformMachine,
  TerraformMachineTemplate,
} from '../src/api/cluster-api.ts';
import { Terraform } from '../src/api/resources.ts';
import { GitRepository } from '../src/flux/sources.ts';
import { condition, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });
const { client } = sandbox;
const world = await World.create(sandbox, { local: true, core: true });
const { namespace } = world;
const fleet = await new Fleet(world).prepare();
await fleet.addCluster('shared');

const exampleOf = (name) => readFileSync(path.join(world.sourceFolder, MODULES, name, 'main.tf'), 'utf8');
const [CLUSTER_MODULE, MACHINE_MODULE] = ['local-cluster', 'local-machine'].map(exampleOf);
const childOf = (name) => `${name}-terraformmachine`;

function reaches(kind, name, reason, { type = 'Ready', within = world } = {}) {
  return within.eventually(async () => {
    const object = await client.get(kind, within.ref(name));
    expect(condition(object, type)).toEqual(expect.objectContaining({ reason }));
    return object;
  });
}

/** A machine of the shared cluster, with a source of its own. */
async function addMachine(name, files, spec = {}) {
  await world.publish(name, files);
  await fleet.addMachine('shared', name, { sourceRef: { kind: 'GitRepository', name }, path: undefined, ...spec });
}

async function expectRemoved(name, kind = Machine) {
  await client.delete(kind, world.ref(name));
  await world.gone(kind, name);
  expect(fleet.files(name)).toEqual([]);
  await world.eventually(async () => {
    const all = await Promise.all([Terraform, Secret, Lease].map((each) => client.list(each, { namespace })));
    const names = all.flat().map(({ metadata }) => metadata.name);
    expect(names.filter((each) => each.includes(`${name}-terraform`))).toEqual([]);
  });
}

/** Returns in the middle of the create, which ends once the file `<name>.go` exists. */
async function startCreate(name) {
  const wait = `resource "terraform_data" "boot" {
    depends_on = [local_sensitive_file.server]
    provisioner "local-exec" { command = "until [ -e ${world.world}/${name}.go ]; do sleep 0.1; done" }
  }`;
  await addMachine(name, MACHINE_MODULE + wait);
  await world.eventually(() => fleet.files(name).length === 1);
}

const pentad = async (...args) => (await runPentad(sandbox, [...args, '-n', namespace])).stdout;

test.concurrent(
  'a machine stays on the revision that built it, and is destroyed after its source has gone',
  async () => {
    await addMachine('pinned', MACHINE_MODULE, { vars: [{ name: 'size', value: 'large' }] });
    const { spec, status } = await reaches(TerraformMachine, 'pinned', 'Ready');
    const built = fleet.files('pinned');
    expect(spec.providerID).toBe(`local://${built[0]}`);
    expect(status.addresses).toEqual([{ type: 'Hostname', address: 'pinned' }]);
    const server = {
      role: 'worker',
      version: 'v1.34.3',
      zone: 'east',
      size: 'large',
      mtu: 1450,
      user_data: BOOTSTRAP_DATA,
    };
    expect(fleet.serversOf('pinned')).toEqual([server]);
    expect(await client.get(Cluster, world.ref('shared'))).toMatchObject({
      spec: { controlPlaneEndpoint: { host: '127.0.0.1', port: 6443 } },
      status: { failureDomains: ['east', 'west'].map((name) => ({ name, controlPlane: true })) },
    });

    await world.publish('pinned', MACHINE_MODULE.replace('= var.size', '= "huge"'));
    await client.patch(Machine, world.ref('pinned'), { spec: { version: 'v1.35.0' } });
    const checked = await world.reconcile(childOf('pinned'));
    expect(condition(checked)).toMatchObject({ reason: 'NoDrift', message: `No drift: ${status.revision}` });
    expect(fleet.serversOf('pinned')).toEqual([server]);
    expect((await world.events(childOf('pinned'))).filter(({ type }) => type === 'Warning')).toEqual([]);
    await expect(client.patch(TerraformMachine, world.ref('pinned'), { spec: { path: 'other' } })).rejects.toThrow(
      'spec.path cannot change',
    );

    await client.delete(GitRepository, world.ref('pinned'));
    await expectRemoved('pinned');
  },
);

test.concurrent(
  'a machine that has vanished is reported and not made again, and a lost file of its is only drift',
  async () => {
    const note = `resource "local_file" "note" {\n filename = "${fleet.folder}/lost.note"\n content = "x"\n}`;
    await addMachine('lost', MACHINE_MODULE + note);
    await reaches(TerraformMachine, 'lost', 'Ready');
    rmSync(path.join(fleet.folder, 'lost.note'));
    await world.reconcile(childOf('lost'));
    expect(condition(await reaches(TerraformMachine, 'lost', 'DriftDetected', { type: 'TerraformReady' })).status).toBe(
      'True',
    );

    rmSync(path.join(fleet.folder, fleet.files('lost')[0]));
    await world.reconcile(childOf('lost'));
    const machine = await reaches(Machine, 'lost', 'MachineVanished', { type: 'InfrastructureReady' });
    expect(condition(machine, 'InfrastructureReady').message).toContain('local_sensitive_file.server no longer exists');
    expect(fleet.files('lost')).toEqual([]);
    await expectRemoved('lost');
  },
);

test.concurrent(
  'a create that fails halfway shows no bootstrap data, pentad why finds it, and it leaks nothing',
  async () => {
    // Its author forgot `sensitive`, and takes the data apart.
    const careless = `${MACHINE_MODULE.replace('sensitive = true', '')}
    resource "terraform_data" "join" {
      input      = yamldecode(var.bootstrap_data).token
      depends_on = [local_sensitive_file.server]
      provisioner "local-exec" { command = "echo \${yamldecode(var.bootstrap_data).token}; exit 3" }
    }`;
    await addMachine('failing', careless, { storeReadablePlan: 'human', retryInterval: '1h' });
    await reaches(TerraformMachine, 'failing', 'TFExecApplyFailed');
    expect(fleet.files('failing')).toHaveLength(1);
    expect(await pentad('why', 'machine/failing')).toMatch(
      /TerraformMachine failing[^]*Terraform failing-terraformmachine[^]*provisioner error/,
    );
    const kinds = [Event, ConfigMap, Terraform, TerraformMachine, Machine];
    const shown = JSON.stringify(await Promise.all(kinds.map((kind) => client.list(kind, { namespace }))));
    expect(shown).toContain('terraform_data.join will be created');
    expect((shown + world.controller.output).match(new RegExp(`.{0,80}${JOIN_TOKEN}`))).toBeNull();

    await world.publish('failing', 'this is no longer a module {');
    await expectRemoved('failing');
  },
);

test.concurrent('a machine keeps what its create began with, whatever is edited meanwhile', async () => {
  await startCreate('edited');
  const spec = { path: 'elsewhere', vars: [{ name: 'size', value: 'huge' }], interval: '2h' };
  await client.patch(TerraformMachine, world.ref('edited'), { spec });
  await world.until(childOf('edited'), (child) => child.spec.interval === '2h');
  await client.patch(Secret, world.ref(`${childOf('edited')}-inputs`), { stringData: { bootstrap_data: 'later' } });
  world.write('edited.go');
  await reaches(TerraformMachine, 'edited', 'Ready');
  expect(condition(await world.reconcile(childOf('edited'))).reason).toBe('NoDrift');
  expect(fleet.serversOf('edited')).toMatchObject([{ size: 'small', user_data: BOOTSTRAP_DATA }]);
  await expectRemoved('edited');
});

test.concurrent('a machine that is deleted during its create is destroyed once that ends', async () => {
  await startCreate('hasty');
  await client.delete(Machine, world.ref('hasty'));
  await world.until(childOf('hasty'), ({ metadata }) => metadata.deletionTimestamp);
  world.write('hasty.go');
  await expectRemoved('hasty');
});

test.concurrent(
  "pentad why finds a cluster's failing module, and an edit mends its create or its destroy",
  async () => {
    const needing = (...names) => world.counted('broken') + names.map((name) => `variable "${name}" {}\n`).join('');
    const give = (...names) =>
      client.patch(TerraformCluster, world.ref('broken'), {
        spec: { vars: names.map((name) => ({ name, value: 'x' })) },
      });
    // The module has no output for it.
    const controlPlaneEndpoint = { host: '127.0.0.2', port: 6443 };
    await world.publish('broken', needing('region'));
    const sourceRef = { kind: 'GitRepository', name: 'broken' };
    await fleet.addCluster('broken', { sourceRef, path: undefined, retryInterval: '1h', controlPlaneEndpoint });
    await reaches(Cluster, 'broken', 'TFExecPlanFailed', { type: 'InfrastructureReady' });
    expect(await pentad('why', 'cluster/broken')).toMatch(
      /TerraformCluster broken[^]*Terraform broken-terraformcluster[^]*"region"/,
    );
    await give('region');
    await reaches(TerraformCluster, 'broken', 'Ready');

    await world.publish('broken', needing('region', 'zone'));
    await world.reaches('broken-terraformcluster', 'TFExecPlanFailed');
    await client.delete(Cluster, world.ref('broken'));
    await world.until('broken-terraformcluster', (child) => child.metadata.deletionTimestamp);
    expect(condition(await reaches(TerraformCluster, 'broken', 'TFExecPlanFailed')).message).toContain('"zone"');
    expect(world.made('broken')).toHaveLength(1);
    await give('region', 'zone');
    await expectRemoved('broken', Cluster);
    expect(world.made('broken')).toEqual([]);
  },
);

test.concurrent.each([
  ['unplannable', { 'main.tf': 'variable "forgotten" {}' }, undefined, 'TFExecPlanFailed', 'forgotten'],
  [
    'outputless',
    { 'main.tf': 'resource "terraform_data" "x" {}' },
    undefined,
    'OutputMissing',
    'no output provider_id',
  ],
  [
    'straying',
    { 'vm/main.tf': 'output "provider_id" { value = file("../id.txt") }', 'id.txt': 'x' },
    'vm',
    'TFExecPlanFailed',
    'id.txt',
  ],
])('a machine whose module is %s says so, and can be deleted', async (name, files, folder, reason, words) => {
  await addMachine(name, files, { path: folder, retryInterval: '1h' });
  const machine = await reaches(TerraformMachine, name, reason);
  expect(condition(machine).message).toContain(words);
  expect(machine.status.initialization).toBeUndefined();
  await expectRemoved(name);
});

test.concurrent(
  'a cluster follows its source, holds a plan that destroys, and is destroyed after its machines',
  async () => {
    const child = 'moving-terraformcluster';
    await world.publish('moving', CLUSTER_MODULE.replace('port = 6443', 'port = "6443"'));
    await fleet.addCluster('moving', { sourceRef: { kind: 'GitRepository', name: 'moving' }, path: undefined });
    expect(condition(await reaches(TerraformCluster, 'moving', 'OutputInvalid')).message).toContain(
      'control_plane_endpoint.port',
    );
    await world.publish('moving', CLUSTER_MODULE);
    await reaches(TerraformCluster, 'moving', 'Ready');

    const edited = { ...(await client.get(TerraformCluster, world.ref('moving'))), status: undefined };
    const vars = [{ name: 'zones', value: ['east'] }];
    const input = formatYamlDocuments([{ ...edited, metadata: { name: 'moving' }, spec: { ...edited.spec, vars } }]);
    world.write('edit.yaml', input);
    expect(await pentad('diff', '-f', path.join(world.world, 'edit.yaml'))).toMatch(
      /moving-terraformcluster[^]*guard on destruction/,
    );
    await client.patch(TerraformCluster, world.ref('moving'), { spec: { vars } });
    const held = await reaches(TerraformCluster, 'moving', 'TerraformPlannedWithChanges', { type: 'TerraformReady' });
    expect(condition(held).status).toBe('True');
    expect(fleet.files('moving')).toHaveLength(2);
    // A plan that waits stops no machine.
    await fleet.addMachine('moving', 'member');
    await reaches(TerraformMachine, 'member', 'Ready');
    await world.followAdvice(await world.get(child));
    await world.eventually(() => fleet.files('moving').length === 1);

    await client.delete(TerraformCluster, world.ref('moving'));
    await reaches(TerraformCluster, 'moving', 'DeletionBlockedByDependantsReason');
    await expectRemoved('moving', Cluster);
    expect(fleet.files('member')).toEqual([]);
  },
);

test.concurrent('a restored machine that is deleted before its first reconcile leaves no Secret', async () => {
  await fleet.addMachine('shared', 'unowned');
  await reaches(TerraformMachine, 'unowned', 'Ready');
  const pause = (value) =>
    client.patch(TerraformMachine, world.ref('unowned'), { metadata: { annotations: { [PAUSED_ANNOTATION]: value } } });
  await pause('true');
  await world.until(childOf('unowned'), (child) => condition(child, 'Paused')?.status === 'True');
  for (const suffix of ['inputs', 'outputs']) {
    await client.patch(Secret, world.ref(`${childOf('unowned')}-${suffix}`), { metadata: { ownerReferences: null } });
  }
  await client.delete(TerraformMachine, world.ref('unowned'));
  await pause(null);
  await world.gone(TerraformMachine, 'unowned');
  await expectRemoved('unowned');
});

test.concurrent("deleting a machine's Terraform destroys nothing unasked, and builds nothing again", async () => {
  await fleet.addMachine('shared', 'orphan');
  await reaches(TerraformMachine, 'orphan', 'Ready');
  await client.delete(Terraform, world.ref(childOf('orphan')));
  const held = await world.reaches(childOf('orphan'), 'ApprovalNeeded');
  expect(condition(held).message).toContain('its TerraformMachine is not being deleted');
  expect(fleet.files('orphan')).toHaveLength(1);
  await world.followAdvice(held);
  await reaches(TerraformMachine, 'orphan', 'TerraformMissing');
  expect(fleet.files('orphan')).toEqual([]);
  await expectRemoved('orphan');
});

test.concurrent('a create that was killed is neither repeated nor forgotten until a person has looked', async () => {
  const pods = await World.create(sandbox, { core: true });
  const own = await new Fleet(pods).prepare();
  const kill = `resource "terraform_data" "end" {
    depends_on = [local_sensitive_file.server]
    provisioner "local-exec" { command = "kill -KILL $PPID" }
  }`;
  await pods.publish('killed', MACHINE_MODULE + kill);
  await own.addCluster('c');
  await own.addMachine('c', 'killed', { sourceRef: { kind: 'GitRepository', name: 'killed' }, path: undefined });
  const waiting = await reaches(TerraformMachine, 'killed', 'TerraformPlannedWithChanges', { within: pods });
  expect(condition(waiting).message).toContain('cut short');
  expect(own.files('killed')).toHaveLength(1);

  await client.delete(Machine, pods.ref('killed'));
  const held = await reaches(TerraformMachine, 'killed', 'ApprovalNeeded', { within: pods });
  expect(condition(held).message).toContain('resources that the state lacks');
  await pods.followAdvice(held);
  await pods.gone(Machine, 'killed');
});

test.concurrent('a template cannot be edited, and only those who may run modules can write one', async () => {
  const spec = { template: { spec: { sourceRef: { kind: 'GitRepository', name: MODULES } } } };
  const draft = (name) => ({ metadata: { namespace, name }, spec });
  await client.create(TerraformMachineTemplate, draft('fixed'));
  const edit = (options, annotations) =>
    client.patch(
      TerraformMachineTemplate,
      { ...world.ref('fixed'), ...options },
      { metadata: { annotations }, spec: { template: { spec: { path: 'other' } } } },
    );
  const topology = { 'topology.cluster.x-k8s.io/dry-run': '' };
  await world.eventually(() => expect(edit({ dryRun: true })).rejects.toThrow('cannot change'));
  await expect(edit({}, topology)).rejects.toThrow('cannot change');
  await edit({ dryRun: true }, topology);

  const kubectl = (line, input) => sandbox.kubectl([...line.split(' '), '-n', namespace], { input });
  const grant = async (role, resource) => {
    await kubectl(`create role ${role} --verb=create --resource=${resource}`);
    await kubectl(`create rolebinding ${role} --role=${role} --user=tenant`);
  };
  const { apiVersion, kind } = TerraformMachineTemplate;
  const create = () => kubectl('create --as=tenant -f -', JSON.stringify({ apiVersion, kind, ...draft('theirs') }));
  await grant('templates', 'terraformmachinetemplates');
  await world.eventually(async () =>
    expect((await create()).stderr).toContain('the right to create Terraform objects'),
  );
  await grant('modules', 'terraforms');
  await world.eventually(async () => (await create()).code === 0);
});

test.concurrent(
  'a cluster that was restored from another management cluster gets no machine until it is adopted',
  async () => {
    await fleet.addCluster('restored');
    await reaches(TerraformCluster, 'restored', 'Ready', { type: 'TerraformReady' });
    const { metadata } = await world.settled('restored-terraformcluster');
    const record = { ...JSON.parse(metadata.annotations['pentad/owner']), cluster: 'another' };
    await world.annotate(metadata.name, { 'pentad/owner': JSON.stringify(record) });
    await fleet.addMachine('restored', 'newcomer');
    await world.followAdvice(await reaches(TerraformMachine, 'newcomer', 'OwnershipUnconfirmed'));
    await reaches(TerraformMachine, 'newcomer', 'Ready');
    await expectRemoved('restored', Cluster);
  },
);

test("without Cluster API's CRDs, or ours for it, a Terraform object is applied and destroyed", async () => {
  await using bare = await PrivateSandbox.start({ providers: [PROVIDER], core: false });
  const crds = CLUSTER_API_RESOURCES.map(resourceName);
  expect(await bare.kubectl(['delete', 'crd', ...crds])).toMatchObject({ code: 0 });
  const alone = await World.create(bare, { local: true });
  await alone.converge('plain', alone.counted('plain'), { destroyResourcesOnDeletion: true });
  await alone.remove('plain');
  expect(alone.made('plain')).toEqual([]);
  expect(
    alone.controller.logs.filter(({ level, resource }) => level === 'error' || (level === 'warn' && resource)),
  ).toEqual([]);
});

test('a machine takes few requests, and a settled cluster costs no write, a restart included', async () => {
  await fleet.addMachine('shared', 'quiet');
  await reaches(TerraformMachine, 'quiet', 'Ready', { type: 'TerraformReady' });
  await world.settled(childOf('quiet'));
  await world.controller.stop();
  const query = { namespace, user: world.controller.user };
  const patches = await sandbox.audit.requests({ ...query, name: childOf('quiet'), verb: 'patch', code: 200 });
  expect(patches.length).toBeLessThanOrEqual(9);
  const before = (await sandbox.audit.writes(query)).length;
  const controller = await world.launch();
  for (const name of ['terraformcluster', 'terraformmachine', 'terraform']) {
    await world.eventually(
      async () =>
        (await controller.metric('controller_runtime_reconcile_total', {
          controller: name,
          result: name === 'terraform' ? 'requeue_after' : 'success',
        })) > 0,
    );
  }
  expect((await sandbox.audit.writes(query)).slice(before)).toEqual([]);
});
