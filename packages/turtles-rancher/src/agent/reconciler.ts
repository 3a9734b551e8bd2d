import {
  annotate,
  edit,
  hasAnnotation,
  keyOf,
  step,
  Waiting,
  type Manager,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import type { Cluster, WorkloadClients } from '@pentad/shared-runtime/cluster-api';
import { AGENT_READY, DISABLE_FLEET_LABEL, FLEET_MIGRATED_ANNOTATION, FLEET_NAMESPACE } from '../api/names.ts';
import { AgentManifests } from '../rancher/agent-manifest.ts';
import { ClusterRecord } from '../rancher/kinds.ts';
import { manifestUrl } from '../rancher/registration.ts';
import { rancherTrust, type TrustOptions } from '../rancher/trust.ts';
import { isRegistered, showSetbackAs } from '../import/conditions.ts';
import { clusterChanged, RANCHER_FAILURE, type ImportLookups } from '../import/lookups.ts';
import { belongsTo, chooseRecord, isRecordReady } from '../import/record.ts';
import { isBlocked, isControlPlaneUp } from '../import/wanted.ts';
import { kubeconfigOf, watchesOf } from './watches.ts';
import { installAgent, migrateFleetAgent, requireNoCleanup } from './workload.ts';

const workloadFailure = (cluster: Cluster): { reason: string; message: string } => ({
  reason: 'WorkloadRequestFailed',
  message: `A request to the workload cluster, with the kubeconfig in the Secret ${keyOf(kubeconfigOf(cluster))}, failed`,
});

// A run only waits on other people's servers, so with enough of them at once no cluster queues behind a dead one.
const CONCURRENCY = 1000;

/** What all runs share. */
interface Services {
  lookups: ImportLookups;
  workloads: WorkloadClients;
  manifests: AgentManifests;
  trust: TrustOptions;
}

/** Puts Rancher's agent into each cluster whose record is not Ready. Apart from the records, so it never delays them. */
export function agentReconciler(manager: Manager, lookups: ImportLookups, trust: TrustOptions): Reconciler<Cluster> {
  const services = { lookups, trust, workloads: manager.workloadClients(), manifests: new AgentManifests(manager) };
  return {
    name: 'rancher-agent',
    for: lookups.clusters,
    when: clusterChanged,
    watches: watchesOf(manager, lookups),
    concurrency: CONCURRENCY,
    backoff: { baseMs: 250, maxMs: 60_000 },
    status: { owned: [AGENT_READY], observedGeneration: false },
    summarize: showSetbackAs(AGENT_READY),
    async reconcile(run) {
      const { object: cluster, conditions } = run;
      const record = recordToServe(lookups, cluster);
      if (!record) {
        conditions.remove(AGENT_READY);
        return;
      }
      const { name } = record.metadata;
      if (!isRecordReady(record)) {
        await deployAgent(run, name, services);
        throw new Waiting('WaitingForAgent', `The agent is installed. Waiting for the record ${name} to become Ready`);
      }
      await finishFleetMigration(run, record, services);
      const report = { reason: 'Imported', message: `Ready in Rancher as ${name}` };
      const wasAwaited = conditions.get(AGENT_READY)?.status === 'False';
      conditions.set({ type: AGENT_READY, status: 'True', ...report });
      await run.flush();
      if (wasAwaited) run.event({ type: 'Normal', ...report });
    },
  };
}

function recordToServe(lookups: ImportLookups, cluster: Cluster | undefined): ClusterRecord | undefined {
  if (!cluster || isBlocked(cluster) || !isRegistered(cluster)) return undefined;
  if (!lookups.isWanted(cluster) || !isControlPlaneUp(cluster)) return undefined;
  return chooseRecord(lookups.cachedRecords(cluster.metadata).filter((record) => belongsTo(record, cluster)));
}

async function deployAgent({ object, signal }: Run<Cluster>, record: string, services: Services): Promise<void> {
  const { lookups, workloads, manifests } = services;
  // First, so that a cluster which cannot be reached costs Rancher nothing.
  const workload = await workloads.get(object.metadata, signal);
  await step(workloadFailure(object), () => requireNoCleanup(workload));
  const rancher = lookups.rancher.client(signal);
  const url = await step(RANCHER_FAILURE, () => manifestUrl(rancher, record));
  const trust = await step(RANCHER_FAILURE, () => rancherTrust(rancher, services.trust));
  using share = manifests.budget.share();
  const manifest = await manifests.download(url, { trust, signal, share });
  // The download may have taken a while.
  if (recordToServe(lookups, lookups.clusters.get(object.metadata))?.metadata.name !== record) {
    throw new Waiting('ImportWithdrawn', `The record ${record} no longer needs an agent`);
  }
  await step(workloadFailure(object), () => installAgent(workload, manifest));
}

async function finishFleetMigration(run: Run<Cluster>, record: ClusterRecord, services: Services): Promise<void> {
  const { metadata } = run.object;
  if (hasAnnotation(record, FLEET_MIGRATED_ANNOTATION) || metadata.labels?.[DISABLE_FLEET_LABEL] !== undefined) return;
  await step(workloadFailure(run.object), async () =>
    migrateFleetAgent(await services.workloads.get(metadata, run.signal)),
  );
  await edit(services.lookups.rancher.client(run.signal), { kind: ClusterRecord, object: record }, (copy) => {
    annotate(copy, FLEET_MIGRATED_ANNOTATION, FLEET_NAMESPACE);
  });
}
