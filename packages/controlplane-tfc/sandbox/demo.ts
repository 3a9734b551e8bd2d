import type { DemoContext, DemoStory } from '@pentad/sandbox';
import { Secret } from '@pentad/shared-runtime';
import { Cluster, MachinePool, validEndpoint } from '@pentad/shared-runtime/cluster-api';
import { joinHostPort } from '@pentad/shared-runtime/http';
import { TFCManagedControlPlane } from '../src/api/resources.ts';
import { prepareExample } from './example.ts';
import type { TfcServices } from './setup.ts';

export const demo: DemoStory<TfcServices> = {
  title: 'controlplane-tfc: a managed cluster comes up through HCP Terraform (simulated, with real OpenTofu)',
  async run(context) {
    const { sandbox, narrator, namespace, services } = context;
    const ref = { namespace, name: 'managed' };
    await narrator.step('Making two workspaces, and applying a Cluster with one pool', async () => {
      return `${(await sandbox.apply(await prepareExample(services.simulator), { namespace })).length} objects`;
    });
    await narrator.until("the control plane's run", async () => {
      const endpoint = validEndpoint((await sandbox.client.get(Cluster, ref)).spec?.controlPlaneEndpoint);
      const { metadata } = await sandbox.client.get(Secret, { namespace, name: 'managed-kubeconfig' });
      return endpoint ? `endpoint ${joinHostPort(endpoint.host, endpoint.port)}, and Secret ${metadata.name}` : false;
    });
    await awaitNodes(context, 2);

    await narrator.step('Upgrading to 1.34, and scaling the pool to three', async () => {
      await sandbox.client.patch(TFCManagedControlPlane, ref, { spec: { version: '1.34' } });
      await sandbox.client.patch(MachinePool, { namespace, name: 'managed-workers' }, { spec: { replicas: 3 } });
      return 'done';
    });
    await narrator.until('the upgrade', async () => {
      const version = (await sandbox.client.get(TFCManagedControlPlane, ref)).status?.version;
      return version === 'v1.34.0' && `the control plane is at ${version}`;
    });
    await awaitNodes(context, 3);
  },
  async cleanUp({ sandbox: { client }, narrator, namespace, services: { simulator } }) {
    const ref = { namespace, name: 'managed' };
    await client.delete(Cluster, ref);
    await narrator.until('the pool and then the control plane to be destroyed', async () => {
      const isEmpty = simulator.workspaces.every(({ states }) => states.at(-1)?.resourceCount === 0);
      const runs = simulator.workspaces.flatMap((workspace) => workspace.runs).length;
      return isEmpty && !(await client.find(Cluster, ref)) && `the workspaces are empty, after ${runs} runs in all`;
    });
  },
};

function awaitNodes({ sandbox, narrator, namespace }: DemoContext<TfcServices>, count: number): Promise<void> {
  return narrator.until("the pool's run", async () => {
    const { spec } = await sandbox.client.get(MachinePool, { namespace, name: 'managed-workers' });
    return spec.providerIDList?.length === count && spec.providerIDList.join(', ');
  });
}
