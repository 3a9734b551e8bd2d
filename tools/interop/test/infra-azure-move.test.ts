import { expect, test } from '@jest/globals';
import { createKubeconfig, moveClusters, useManagementClusters } from '@pentad/interop';
import { loadSetup } from '@pentad/sandbox';
import { findCondition, Secret } from '@pentad/shared-runtime';
import { Cluster, Machine } from '@pentad/shared-runtime/cluster-api';
import { AzureCluster, AzureClusterIdentity, AzureMachine, readExample } from './support/azure.ts';
import { secretsOf } from './support/talos.ts';

const { source, target } = await useManagementClusters({ providers: ['infra-azure', 'bootstrap-talos'] });

function expectReady(cluster, namespace) {
  return cluster.eventually(async () => {
    const lists = await Promise.all(
      [AzureCluster, AzureMachine].map((kind) => cluster.sandbox.client.list(kind, { namespace })),
    );
    const states = lists.flat().map(({ metadata, status }) => {
      const { status: ready, reason } = findCondition(status?.conditions, 'Ready') ?? {};
      return { name: metadata.name, ready, reason, doubt: findCondition(status?.conditions, 'OwnershipConfirmed') };
    });
    expect(states).toEqual(['demo', 'demo-cp-1', 'demo-worker-1'].map((name) => ({ name, ready: 'True' })));
    const machines = await cluster.sandbox.client.list(Machine, { namespace });
    expect(machines.map(({ status }) => status?.initialization?.infrastructureProvisioned)).toEqual([true, true]);
  });
}

test('clusterctl move carries a Talos cluster with no write to Azure, and it can be deleted where it has arrived', async () => {
  const namespace = await source.sandbox.namespace();
  const ref = { namespace, name: 'demo' };
  const services = await source.sandbox.startServices(await loadSetup('infra-azure'), { namespace });
  const { azure } = services;
  for (const { sandbox } of [source, target]) {
    await Promise.all([
      sandbox.launch('infra-azure', { namespace, services }),
      sandbox.launch('bootstrap-talos', { namespace }),
    ]);
  }
  await createKubeconfig(source.sandbox, ref);
  await source.sandbox.apply(await readExample(), { namespace });
  await expectReady(source, namespace);
  const [built, writes, secrets] = [azure.resources(), azure.writes.length, await secretsOf(source.sandbox, namespace)];

  await moveClusters(source, target, namespace);

  await expectReady(target, namespace);
  await source.eventually(async () => {
    for (const kind of [AzureCluster, AzureMachine, AzureClusterIdentity, Secret]) {
      expect(await source.sandbox.client.list(kind, { namespace })).toEqual([]);
    }
  });
  // The talosconfig changes whenever the control plane's addresses do.
  expect(await secretsOf(target.sandbox, namespace)).toMatchObject({
    ...secrets,
    'demo-talosconfig': expect.anything(),
  });
  expect(azure.writes.slice(writes)).toEqual([]);
  expect(azure.resources()).toEqual(built);

  await target.sandbox.client.delete(Cluster, ref);
  await target.eventually(async () => expect(await target.sandbox.client.find(Cluster, ref)).toBeUndefined());
  expect(azure.resources()).toEqual([]);
});
