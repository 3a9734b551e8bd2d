import {
  isAlreadyExists,
  isConditionTrue,
  Namespace,
  type Controller,
  type Manager,
  type Run,
} from '@pentad/shared-runtime';
import { ClusterRegistrationToken, ManagementCluster } from './kinds.ts';
import type { Context } from './steps.ts';
import { tokensOf } from './tokens.ts';
import type { Workload } from './workloads.ts';

const CLEANUP_ATTEMPTS = 3;

export function ignoreExisting(error: unknown): void {
  if (!isAlreadyExists(error)) throw error;
}

/** Sets each record up, follows its agent, and cleans up after it. */
export function controlRecords(
  manager: Manager,
  context: Context,
  workloads: Workload[],
): Controller<ManagementCluster> {
  const { steps, options } = context;
  const namespaces = manager.metadataInformer(Namespace);

  async function setUp({ object: record, client, signal }: Run<ManagementCluster>): Promise<void> {
    const { name, annotations } = record.metadata;
    if (!annotations?.['provisioning.cattle.io/externally-managed'])
      (record.spec ??= {}).fleetWorkspaceName ??= 'fleet-default';
    if (namespaces.get({ name })) return;
    await steps.before('namespace', signal);
    await client.create(Namespace, { metadata: { name } }).catch(ignoreExisting);
    const token = { metadata: { namespace: name, name: 'default-token' }, spec: { clusterName: name } };
    await client.create(ClusterRegistrationToken, token).catch(ignoreExisting);
  }

  async function followAgent({ object: record, client, signal }: Run<ManagementCluster>): Promise<void> {
    const { name } = record.metadata;
    const presented = workloads.flatMap((workload) => workload.presentedTokens(name));
    const isConnected =
      presented.length > 0 && (await tokensOf(client, name)).some((token) => presented.includes(token));
    const conditions = record.status?.conditions;
    if (isConnected === isConditionTrue(conditions, 'Connected')) return;
    if (isConnected) await steps.before('connect', signal);
    // Rancher's conditions often have no reason and no time.
    const state = isConnected ? { status: 'True' } : { status: 'False', reason: 'Disconnected' };
    record.status = {
      conditions: [
        { type: 'Connected', ...state },
        { type: 'AgentDeployed', status: 'True' },
        { type: 'Ready', ...state },
      ],
    };
  }

  return manager.control({
    for: manager.informer(ManagementCluster),
    concurrency: 50,
    ignore: (record) => !context.isOurs(record),
    async reconcile(run) {
      await setUp(run);
      await followAgent(run);
    },
    finalizer: {
      name: 'wrangler.cattle.io/mgmt-cluster-remove',
      async cleanup({ object: { metadata }, client, signal }) {
        const ready = (): Promise<void> => steps.before('cleanup', signal);
        await Promise.all(workloads.map((workload) => tryFewTimes(() => workload.startCleanup(metadata.name, ready))));
        if (!options.keepsNamespaces) await client.delete(Namespace, { name: metadata.name });
      },
    },
  });
}

/** Rancher gives up on a cluster that it cannot reach. */
async function tryFewTimes(work: () => Promise<void>, attempts = CLEANUP_ATTEMPTS): Promise<void> {
  if (attempts > 0) await work().catch(() => tryFewTimes(work, attempts - 1));
}
