import { expect, test } from '@jest/globals';
import {
  createKubeconfig,
  INFRASTRUCTURE_CRDS,
  ManagementCluster,
  provideInfrastructure,
  StandInCluster,
  StandInControlPlane,
  StandInMachine,
  useManagementCluster,
} from '@pentad/interop';
import { isConditionTrue } from '@pentad/shared-runtime';
import { Cluster, CONTROL_PLANE_LABEL, Machine } from '@pentad/shared-runtime/cluster-api';
import {
  createCluster,
  expectMachines,
  object,
  secretsOf,
  talos,
  TalosConfig,
  template,
  worker,
} from './support/talos.ts';

const cluster = await useManagementCluster({ crds: INFRASTRUCTURE_CRDS });
const { sandbox } = cluster;
await cluster.install(talos);
provideInfrastructure(sandbox);

test('a MachineDeployment of three gives three Machines, each with data of its own', async () => {
  const namespace = await sandbox.namespace();
  await createCluster(sandbox, { namespace, replicas: 3 });
  const machines = await expectMachines(cluster, { namespace, count: 3, flavor: 'plain' });
  expect(new Set(machines.map(({ spec }) => spec.bootstrap.dataSecretName)).size).toBe(3);
});

test('a change to the template of a ClusterClass replaces the Machines', async () => {
  const namespace = await sandbox.namespace();
  const ClusterClass = { apiVersion: Cluster.apiVersion, kind: 'ClusterClass' };
  const refer = ({ apiVersion, kind }, name = 'base') => ({
    templateRef: { apiVersion, kind: `${kind}Template`, name },
  });
  const classOn = (flavor) => [
    template(TalosConfig, flavor, worker(flavor)),
    object(ClusterClass, 'talos', {
      infrastructure: refer(StandInCluster),
      controlPlane: refer(StandInControlPlane),
      workers: {
        machineDeployments: [
          { class: 'worker', bootstrap: refer(TalosConfig, flavor), infrastructure: refer(StandInMachine) },
        ],
      },
    }),
  ];
  const topology = {
    classRef: { name: 'talos' },
    version: 'v1.34.3',
    workers: { machineDeployments: [{ class: 'worker', name: 'workers', replicas: 1 }] },
  };
  const templates = [StandInCluster, StandInControlPlane, StandInMachine].map((kind) =>
    template(kind, 'base', { size: 1 }),
  );
  await createKubeconfig(sandbox, { namespace, name: 'demo' });
  await sandbox.apply([...templates, ...classOn('before'), object(Cluster, 'demo', { topology })], { namespace });
  const [before] = await expectMachines(cluster, { namespace, count: 1, flavor: 'before' });

  await sandbox.apply(classOn('after'), { namespace });
  const [after] = await expectMachines(cluster, { namespace, count: 1, flavor: 'after' });
  expect(after.metadata.uid).not.toBe(before.metadata.uid);
});

test("clusterctl move keeps every Secret's bytes, and the configs are ready again", async () => {
  const namespace = await sandbox.namespace();
  await createCluster(sandbox, { namespace, replicas: 2 });
  const own = ({ group, kind }) => ({ apiGroup: group, kind, name: 'first' });
  const refs = { bootstrap: { configRef: own(TalosConfig) }, infrastructureRef: own(StandInMachine) };
  const first = object(Machine, 'first', { clusterName: 'demo', version: 'v1.34.3', ...refs });
  first.metadata.labels = { [CONTROL_PLANE_LABEL]: '' };
  const config = object(TalosConfig, 'first', { generateType: 'controlplane', talosVersion: 'v1.12' });
  await sandbox.apply([config, object(StandInMachine, 'first', {}), first], { namespace });
  await using target = await ManagementCluster.start({ crds: INFRASTRUCTURE_CRDS });
  await target.install(talos);
  provideInfrastructure(target.sandbox);
  await expectMachines(cluster, { namespace, count: 2, flavor: 'plain' });
  await cluster.eventually(async () =>
    (await sandbox.client.list(Machine, { namespace })).every((m) => m.status.nodeRef),
  );
  const before = await cluster.eventually(async () => {
    const secrets = await secretsOf(sandbox, namespace);
    const names = ['demo-talos', 'demo-ca', 'demo-talosconfig', 'first-bootstrap-data'];
    expect(Object.keys(secrets)).toEqual(expect.arrayContaining(names));
    return secrets;
  });

  await cluster.clusterctl.run(['move', '--namespace', namespace, '--to-kubeconfig', target.sandbox.kubeconfig]);

  await expectMachines(target, { namespace, count: 2, flavor: 'plain' });
  await target.eventually(async () => {
    const configs = await target.sandbox.client.list(TalosConfig, { namespace });
    expect(configs.map(({ status }) => isConditionTrue(status?.conditions, 'Ready'))).toEqual([true, true, true]);
  });
  expect(await secretsOf(target.sandbox, namespace)).toEqual(before);
  await cluster.eventually(async () => expect(await secretsOf(sandbox, namespace)).toEqual({}));
});
