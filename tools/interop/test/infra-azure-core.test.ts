import { expect, test } from '@jest/globals';
import {
  createKubeconfig,
  INFRASTRUCTURE_CRDS,
  provideInfrastructure,
  StandInControlPlane,
  useManagementCluster,
} from '@pentad/interop';
import { CustomResourceDefinition, isConditionTrue, resourceName, Secret } from '@pentad/shared-runtime';
import { Cluster, Machine } from '@pentad/shared-runtime/cluster-api';
import { AzureCluster, AzureMachine, provider, readExample, runAgainstSimulator } from './support/azure.ts';
import { object, TalosConfig, template, worker } from './support/talos.ts';

const cluster = await useManagementCluster({ crds: INFRASTRUCTURE_CRDS });
const { sandbox } = cluster;
const { client } = sandbox;
await cluster.clusterctl.init(provider);
const { azure } = await runAgainstSimulator(cluster);
// Only now, to show that it starts with no other provider. Inside a test, the webhooks would end with that test.
await sandbox.add({ providers: ['bootstrap-talos'] });

const isReady = (kind, ref) =>
  cluster.eventually(async () => isConditionTrue((await client.get(kind, ref)).status?.conditions, 'Ready'));

test('installed by clusterctl, it builds the example with VMs that boot from their TalosConfig, and leaves nothing', async () => {
  const namespace = await sandbox.namespace();
  // Before the Cluster exists, so that core never makes one that leads to the cluster's name in Azure.
  await createKubeconfig(sandbox, { namespace, name: 'demo' });
  const { machines, network } = Object.groupBy(await readExample(), ({ kind }) =>
    /Machine|Talos/.test(kind) ? 'machines' : 'network',
  );
  await sandbox.apply(network, { namespace });
  await isReady(AzureCluster, { namespace, name: 'demo' });

  await sandbox.launch('bootstrap-talos', { namespace });
  await sandbox.apply(machines, { namespace });
  for (const name of ['demo-cp-1', 'demo-worker-1']) {
    await isReady(AzureMachine, { namespace, name });
    await cluster.eventually(async () => {
      const { spec } = await client.get(Machine, { namespace, name });
      const secret = await client.get(Secret, { namespace, name: spec.bootstrap.dataSecretName });
      const vm = azure.get(spec.providerID.replace('azure://', ''));
      expect(atob(secret.data.value)).toContain('version: v1alpha1');
      expect(vm.properties.osProfile.customData).toBe(secret.data.value);
    });
  }
  const zones = ['1', '2', '3'];
  const { status } = await client.get(Cluster, { namespace, name: 'demo' });
  expect(status.failureDomains).toEqual(zones.map((name) => ({ name, controlPlane: true })));
  const { stdout } = await sandbox.kubectl(['get', 'azurecluster', 'demo', '-n', namespace, '-o', 'json']);
  expect(Object.keys(JSON.parse(stdout).status.failureDomains)).toEqual(zones);
  const { labels } = (await client.get(CustomResourceDefinition, { name: resourceName(AzureCluster) })).metadata;
  expect(Object.keys(labels).filter((name) => name.startsWith('cluster.x-k8s.io/v1'))).toEqual([
    'cluster.x-k8s.io/v1beta2',
  ]);

  await client.delete(Cluster, { namespace, name: 'demo' });
  await cluster.eventually(async () => expect(await client.list(Cluster, { namespace })).toEqual([]));
  expect(azure.resources()).toEqual([]);
});

test('a ClusterClass that patches in the region and the size builds a cluster with a worker', async () => {
  const namespace = await sandbox.namespace();
  const ref = { namespace, name: 'classy' };
  await sandbox.launch('bootstrap-talos', { namespace });
  provideInfrastructure(sandbox);
  const [password, identity, , { spec: example }] = await readExample();
  const refer = ({ apiVersion, kind }) => ({ templateRef: { apiVersion, kind: `${kind}Template`, name: 'base' } });
  const patch = ({ apiVersion, kind }, matchResources, [field, value]) => ({
    selector: { apiVersion, kind: `${kind}Template`, matchResources },
    jsonPatches: [{ op: 'add', path: `/spec/template/spec/${field}`, value }],
  });
  const definitions = [
    patch(AzureCluster, { infrastructureCluster: true }, ['location', 'westeurope']),
    patch(AzureMachine, { machineDeploymentClass: { names: ['worker'] } }, ['vmSize', 'Standard_D2s_v3']),
  ];
  await createKubeconfig(sandbox, ref);
  await sandbox.apply(
    [
      password,
      identity,
      template(AzureCluster, 'base', { subscriptionID: example.subscriptionID, identityRef: example.identityRef }),
      template(AzureMachine, 'base', { osDisk: { diskSizeGB: 64 } }),
      template(StandInControlPlane, 'base', { size: 1 }),
      template(TalosConfig, 'base', worker('plain')),
      object({ apiVersion: Cluster.apiVersion, kind: 'ClusterClass' }, 'azure', {
        infrastructure: refer(AzureCluster),
        controlPlane: refer(StandInControlPlane),
        workers: {
          machineDeployments: [{ class: 'worker', bootstrap: refer(TalosConfig), infrastructure: refer(AzureMachine) }],
        },
        patches: [{ name: 'place', definitions }],
      }),
      object(Cluster, ref.name, {
        topology: {
          classRef: { name: 'azure' },
          version: 'v1.34.3',
          workers: { machineDeployments: [{ class: 'worker', name: 'workers', replicas: 1, failureDomain: '2' }] },
        },
      }),
    ],
    { namespace },
  );
  await cluster.eventually(async () => {
    const provisioned = { initialization: { infrastructureProvisioned: true } };
    expect(await client.list(Machine, { namespace })).toMatchObject([{ status: provisioned }]);
    const { status } = await client.get(Cluster, ref);
    expect(status.failureDomains).toHaveLength(3);
    expect(isConditionTrue(status.conditions, 'TopologyReconciled')).toBe(true);
  });
  expect(azure.resources().filter(({ id }) => id.includes('/virtualMachines/'))).toMatchObject([{ zones: ['2'] }]);

  await client.delete(Cluster, ref);
  await cluster.eventually(async () => expect(await client.find(Cluster, ref)).toBeUndefined());
  expect(azure.resources()).toEqual([]);
});
