import path from 'node:path';
import type { Sandbox } from '@pentad/sandbox';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { providerDirectory } from '@pentad/toolchain/providers';
import { applyManifest, type Cast } from './cast.ts';

export const MANAGED = 'managed';

export async function buildManagedCluster(
  cast: Cast,
  { site, workload }: { site: string; workload: Sandbox },
): Promise<void> {
  const { sandbox, narrator, namespace, simulator } = cast;
  await narrator.step(
    'Making a workspace, and applying a Cluster whose module takes a host name from the site',
    async () => {
      simulator.addWorkspace(MANAGED);
      const objects = await applyManifest(cast, 'managed.yaml', {
        TOKEN: simulator.token,
        KUBECONFIG: JSON.stringify(workload.kubeconfigText()),
        MODULE: JSON.stringify(path.join(providerDirectory('controlplane-tfc'), 'examples/modules/local-cluster')),
      });
      return `${objects.length} objects`;
    },
  );
  await narrator.until('its run', async () => {
    const host = (await sandbox.client.get(Cluster, { namespace, name: MANAGED })).spec?.controlPlaneEndpoint?.host;
    return host === `api.${site}.example` && `the endpoint is ${host}`;
  });
}

export async function deleteManagedCluster({
  sandbox: { client },
  narrator,
  namespace,
  simulator,
}: Cast): Promise<void> {
  await client.delete(Cluster, { namespace, name: MANAGED });
  await narrator.until("the managed cluster's destroy run", async () => {
    const isEmpty = simulator.workspaces.every(({ states }) => states.at(-1)?.resourceCount === 0);
    return !(await client.find(Cluster, { namespace, name: MANAGED })) && isEmpty && 'its workspace is empty';
  });
}
