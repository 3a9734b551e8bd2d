import path from 'node:path';
import { expect, test } from '@jest/globals';
import { useManagementCluster } from '@pentad/interop';
import { isConditionTrue, Namespace } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { ROOT } from '@pentad/toolchain/workspace';
import {
  AzureCluster,
  AzureClusterIdentity,
  AzureMachine,
  deployment,
  provider,
  readExample,
  simulateAzure,
} from './support/azure.ts';

const cluster = await useManagementCluster({ core: 'stand-in' });
const { sandbox } = cluster;
const { client } = sandbox;

/** With no bootstrap provider installed, a Secret takes the place of each TalosConfig. */
function withoutTalos(object) {
  const { kind, metadata, spec } = object;
  if (kind === 'TalosConfig') return { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { value: 'data' } };
  return kind === 'Machine' ? { ...object, spec: { ...spec, bootstrap: { dataSecretName: metadata.name } } } : object;
}

test("the chart alone builds the example, and deletes it with the Pod's projected token", async () => {
  const namespace = await sandbox.namespace();
  const ref = { namespace, name: 'demo' };
  await client.create(Namespace, { metadata: { name: deployment.namespace } });
  const { azure, values, reach } = await simulateAzure(sandbox, namespace);
  const chart = path.join(ROOT, 'charts', provider.name);
  await cluster.helm('install', 'capz', chart, '-n', deployment.namespace, '--set-json', JSON.stringify(values));
  await cluster.runProvider(provider, { ...deployment, reach });

  await sandbox.apply((await readExample()).map(withoutTalos), { namespace });
  await cluster.eventually(async () => {
    const objects = [await client.get(AzureCluster, ref), ...(await client.list(AzureMachine, { namespace }))];
    expect(objects.map(({ status }) => isConditionTrue(status?.conditions, 'Ready'))).toEqual([true, true, true]);
  });

  const spec = { type: 'WorkloadIdentity', tenantID: 'tenant', clientID: 'workload', allowedNamespaces: {} };
  await client.create(AzureClusterIdentity, { metadata: { namespace, name: 'workload' }, spec });
  await client.patch(AzureCluster, ref, { spec: { identityRef: { name: 'workload' } } });
  await client.delete(Cluster, ref);
  await cluster.eventually(async () => expect(await client.find(Cluster, ref)).toBeUndefined());
  expect(azure.resources()).toEqual([]);
  expect(azure.writes.at(-1)).toMatchObject({ method: 'DELETE', clientId: 'workload' });
});
