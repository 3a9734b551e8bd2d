import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { PrivateSandbox, type DemoContext, type DemoStory } from '@pentad/sandbox';
import { encodeSecretData, isConditionTrue, ownerReference, Secret } from '@pentad/shared-runtime';
import { Cluster, kubeconfigSecretName } from '@pentad/shared-runtime/cluster-api';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { ClusterRole, Deployment } from '../src/render/kinds.ts';
import { HostedControlPlane, type RancherServices } from './setup.ts';

type Context = DemoContext<RancherServices>;

const CLUSTER = 'demo';
const PROVIDER = 'cluster-api';
const ROLE = { name: 'example-manager-role' };
const AVAILABLE = [{ type: 'Available', status: 'True', reason: 'Available' }];

export const demo: DemoStory<RancherServices> = {
  title: 'turtles-rancher: a cluster appears in Rancher, and a provider is installed',
  async run(context) {
    await importCluster(context);
    await installProvider(context);
  },
  async cleanUp({ sandbox: { client }, narrator, namespace, services: { rancher } }) {
    const cluster = { namespace, name: CLUSTER };
    await client.delete(Cluster, cluster);
    await narrator.until('the deleted Cluster to leave Rancher', async () => {
      return (
        !(await client.find(Cluster, cluster)) &&
        (await rancher.recordsOf(cluster)).length === 0 &&
        'its record is gone'
      );
    });
    await client.delete(CAPIProvider, { namespace, name: PROVIDER });
    await narrator.until('the deleted CAPIProvider to take its objects with it', async () => {
      const left = [
        ...(await client.list(CAPIProvider, { namespace })),
        ...(await client.list(Deployment, { namespace })),
      ];
      return left.length === 0 && !(await client.find(ClusterRole, ROLE)) && 'no Deployment or ClusterRole is left';
    });
  },
};

async function applyExample({ sandbox, namespace }: Context, file: string): Promise<string> {
  const example = await readFile(path.join(import.meta.dirname, '../examples', file), 'utf8');
  return `${(await sandbox.apply(example, { namespace })).length} objects`;
}

async function importCluster(context: Context): Promise<void> {
  const { sandbox, narrator, namespace, services } = context;
  const ref = { namespace, name: CLUSTER };
  await narrator.step('Applying a Cluster that is labelled for import', () => applyExample(context, 'import.yaml'));
  await narrator.step('Starting a second API server as its control plane, as its provider would', async () => {
    const workload = await PrivateSandbox.start({ core: false });
    sandbox.defer(() => workload.stop());
    await services.rancher.acceptAgentsFrom(workload);
    const ownerReferences = [ownerReference(await sandbox.client.get(Cluster, ref))];
    const metadata = { namespace, name: kubeconfigSecretName(CLUSTER), ownerReferences };
    await sandbox.client.create(Secret, { metadata, data: encodeSecretData({ value: workload.kubeconfigText() }) });
    const status = { initialization: { controlPlaneInitialized: true }, conditions: AVAILABLE };
    await sandbox.client.patch(HostedControlPlane, { ...ref, subresource: 'status' }, { status });
    return workload.access.server;
  });
  await narrator.until("Rancher's agent to be installed there and dial in", async () => {
    const record = await services.rancher.readyRecordOf(ref);
    return record !== undefined && `the record ${record.metadata.name} is Ready`;
  });
  await narrator.kubectl('get', 'clusters.management.cattle.io');
}

async function installProvider(context: Context): Promise<void> {
  const { sandbox, narrator, namespace } = context;
  const { client } = sandbox;
  await narrator.step('Applying a CAPIProvider and the ConfigMap with its release', () =>
    applyExample(context, 'provider-offline.yaml'),
  );
  await narrator.until('its Deployment, which is then marked available as its Pods would make it', async () => {
    const target = { namespace, name: 'example-controller-manager', subresource: 'status' };
    await client.patch(Deployment, target, { status: { conditions: AVAILABLE } });
    const { status } = await client.get(CAPIProvider, { namespace, name: PROVIDER });
    return isConditionTrue(status?.conditions, 'Ready') && `${status?.installedVersion ?? ''} is Ready`;
  });
  await client.delete(ClusterRole, ROLE);
  await narrator.until(
    'its ClusterRole, just deleted, to come back',
    async () => (await client.find(ClusterRole, ROLE)) !== undefined && 'it is back',
  );
  await narrator.kubectl('get', 'capiproviders', '-n', namespace);
}
