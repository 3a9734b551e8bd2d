import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { createKubeconfig, useManagementCluster } from '@pentad/interop';
import { loadSetup } from '@pentad/sandbox';
import { Cluster, Machine, Secret } from '@pentad/shared-runtime';
import { providerDirectory } from '@pentad/toolchain/providers';

const cluster = await useManagementCluster({ providers: ['infra-azure', 'bootstrap-talos'] });
const { sandbox } = cluster;
const { client } = sandbox;

test('a Machine with a TalosConfig becomes a VM that boots from that config, and deletion leaves nothing', async () => {
  const namespace = await sandbox.namespace();
  const services = await sandbox.startServices(await loadSetup('infra-azure'), { namespace });
  await Promise.all([
    sandbox.launch('infra-azure', { namespace, services }),
    sandbox.launch('bootstrap-talos', { namespace }),
  ]);
  // Before the Cluster exists, so that core never makes one that leads to the cluster's name in Azure.
  await createKubeconfig(sandbox, { namespace, name: 'demo' });
  const example = await readFile(path.join(providerDirectory('infra-azure'), 'examples/talos-cluster.yaml'), 'utf8');
  await sandbox.apply(example, { namespace });

  for (const name of ['demo-cp-1', 'demo-worker-1']) {
    await cluster.eventually(async () => {
      const { spec } = await client.get(Machine, { namespace, name });
      const secret = await client.get(Secret, { namespace, name: spec.bootstrap.dataSecretName });
      const vm = services.azure.get(spec.providerID.replace('azure://', ''));
      expect(atob(secret.data.value)).toContain('version: v1alpha1');
      expect(vm.properties.osProfile.customData).toBe(secret.data.value);
    });
  }
  expect((await client.get(Cluster, { namespace, name: 'demo' })).status.failureDomains).toHaveLength(3);

  await client.delete(Cluster, { namespace, name: 'demo' });
  await cluster.eventually(async () => expect(await client.list(Cluster, { namespace })).toEqual([]));
  expect(services.azure.resources()).toEqual([]);
});
