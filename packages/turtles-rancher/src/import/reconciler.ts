import {
  annotate,
  edit,
  hasAnnotation,
  hasFinalizer,
  hasLabel,
  isDeleting,
  markOf,
  OWNER_ANNOTATION,
  removeFinalizer,
  Stalled,
  step,
  Waiting,
  watch,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import {
  DESCRIPTION_ANNOTATION,
  FLEET_WORKSPACE_ANNOTATION,
  IMPORT_FINALIZER,
  OWNED_LABEL,
  RECORD_NAME_ANNOTATION,
  REGISTERED,
} from '../api/names.ts';
import { ClusterRecord, ProvisioningCluster } from '../rancher/kinds.ts';
import { adopt, clustersBehind, findLegacyImport, wasRemovedInRancher } from './adoption.ts';
import { showRegistered, showSetbackAs } from './conditions.ts';
import { createRecord } from './creation.ts';
import { clusterChanged, RANCHER_FAILURE, type ImportLookups } from './lookups.ts';
import { nextImportAction, type Action } from './next-action.ts';
import { syncRecord, type FleetOptions } from './record.ts';
import { deleteOwnRecords, dropFleetFinalizer, markRemoved, removalEvent } from './removal.ts';
import { CONTROL_PLANE_AVAILABLE, isBlocked, isMoving, labelMistake } from './wanted.ts';

export interface ImportOptions extends FleetOptions {
  concurrency: number;
}

interface Scope extends FleetOptions {
  run: Run<Cluster>;
  lookups: ImportLookups;
}

/** Gives each wanted Cluster one record in Rancher, keeps it up to date, and deletes it with the Cluster. */
export function importReconciler(lookups: ImportLookups, options: ImportOptions): Reconciler<Cluster> {
  const legacyImports = lookups.rancher.informer(ProvisioningCluster, { labels: hasLabel(OWNED_LABEL) });
  const isConcerned = (cluster: Cluster): boolean =>
    hasFinalizer(cluster, IMPORT_FINALIZER) ||
    hasAnnotation(cluster, OWNER_ANNOTATION) ||
    (!isBlocked(cluster) && (lookups.isWanted(cluster) || !!labelMistake(cluster, lookups.namespaceOf(cluster))));
  const reconcile = (run: Run<Cluster>): Promise<void> => converge({ ...options, run, lookups });
  return {
    name: 'import',
    for: lookups.clusters,
    when: clusterChanged,
    ignore: (cluster) => !isConcerned(cluster),
    watches: [...lookups.clusterWatches(), watch(legacyImports, clustersBehind)],
    concurrency: options.concurrency,
    backoff: { baseMs: 100, maxMs: 30_000 },
    status: { owned: [REGISTERED], observedGeneration: false },
    annotations: [DESCRIPTION_ANNOTATION, FLEET_WORKSPACE_ANNOTATION],
    ownership: { movable: true, forget: forgetOriginal },
    // A pause stops no import. It only hands the Cluster over for a move, once it has a mark to hand over.
    paused: (cluster) => (cluster.spec?.paused && !isDeleting(cluster) && markOf(cluster) ? 'It is paused' : undefined),
    whilePaused: reconcile,
    async reconcile(run) {
      await reconcile(run);
      return run.object.spec?.paused ? { requeueAfterMs: 0 } : undefined;
    },
    summarize: showSetbackAs(REGISTERED),
    finalizer: {
      name: IMPORT_FINALIZER,
      deferred: true,
      destroys: (cluster) => !isMoving(cluster),
      async cleanup(run) {
        dropFleetFinalizer(run.object, options);
        await deleteOwnRecords(lookups, run);
      },
    },
  };
}

function forgetOriginal(cluster: Cluster): void {
  annotate(cluster, RECORD_NAME_ANNOTATION, undefined);
  removeFinalizer(cluster, IMPORT_FINALIZER);
}

async function converge(scope: Scope): Promise<void> {
  const { run, lookups, externalFleet } = scope;
  const { object: cluster, ownership, signal } = run;
  const decide = (records: readonly ClusterRecord[]): Action =>
    nextImportAction({ cluster, namespace: lookups.namespaceOf(cluster), records, ownership, externalFleet });
  const action = decide(lookups.cachedRecords(cluster.metadata));
  // A cache that lags would hide a record.
  await act(scope, action.type === 'create' ? decide(await lookups.liveRecords(cluster.metadata, signal)) : action);
}

async function act(scope: Scope, action: Action): Promise<void> {
  const { run, lookups } = scope;
  const { object: cluster, ownership } = run;
  switch (action.type) {
    case 'none':
      run.conditions.remove(REGISTERED);
      return;
    case 'reportMistake':
      throw new Stalled('ImportLabelInvalid', action.mistake);
    case 'waitForControlPlane':
      throw new Waiting(
        'WaitingForControlPlane',
        `Waiting for the condition ${CONTROL_PLANE_AVAILABLE} before importing the cluster into Rancher`,
      );
    case 'waitForRemoval':
      throw new Waiting('WaitingForRecordRemoval', `Waiting for Rancher to remove ${action.record.metadata.name}`);
    case 'refuse':
      throw ownership.refusal(`Rancher's record ${action.record.metadata.name}`);
    case 'create':
      ownership.requireConfirmed('create a record in Rancher');
      await storeClaim(scope);
      return step(RANCHER_FAILURE, () => register(scope));
    case 'update': {
      ownership.requireConfirmed(`update Rancher's record ${action.record.metadata.name}`);
      await storeClaim(scope);
      const [client, settings] = [lookups.rancher.client(run.signal), { ...scope, mark: ownership.mark }];
      await step(RANCHER_FAILURE, () =>
        edit(client, { kind: ClusterRecord, object: action.record }, (copy) => syncRecord(copy, cluster, settings)),
      );
      showRegistered(run, action.record.metadata.name);
      return;
    }
    case 'keep':
      await storeClaim(scope);
      showRegistered(run, action.record.metadata.name);
      return;
  }
}

/** The mark must be on the Cluster before it is on a record. */
async function storeClaim(scope: Scope): Promise<void> {
  dropFleetFinalizer(scope.run.object, scope);
  await scope.run.addFinalizer();
  await scope.run.flush();
}

async function register({ run, lookups, externalFleet }: Scope): Promise<void> {
  const client = lookups.rancher.client(run.signal);
  // After the list of records: one is released only once its Cluster is annotated, so this read cannot miss that.
  const cluster = await run.client.find(Cluster, run.object.metadata);
  if (cluster?.metadata.uid !== run.object.metadata.uid || isBlocked(cluster) || !lookups.isWanted(cluster)) return;

  const settings = { externalFleet, mark: run.ownership.mark };
  const legacy = await findLegacyImport(client, cluster);
  if (!legacy) {
    const name = await createRecord(cluster, { local: run.client, rancher: client }, settings);
    run.announce?.({ action: 'create', target: "Rancher's agent in the workload cluster" });
    run.event({ type: 'Normal', reason: 'RecordCreated', message: `Created the record ${name} in Rancher` });
    showRegistered(run, name);
  } else if (wasRemovedInRancher(legacy, cluster)) {
    markRemoved(run.object);
    await run.flush();
    run.event(removalEvent(cluster));
  } else {
    const name = await adopt(client, { legacy, cluster }, settings);
    run.event({ type: 'Normal', reason: 'RecordAdopted', message: `Took over the record ${name} in Rancher` });
    showRegistered(run, name);
  }
}
