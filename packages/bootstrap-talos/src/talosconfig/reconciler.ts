import {
  certificateExpiryGauge,
  isDeleting,
  keyOf,
  pauseReason,
  READY,
  step,
  Waiting,
  type Manager,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { isInfrastructureProvisioned } from '@pentad/shared-runtime/cluster-api';
import { KeyedLock } from '@pentad/shared-runtime/time';
import { CLIENT_CONFIG_AVAILABLE, DATA_SECRET_AVAILABLE, FINALIZER } from '../api/names.ts';
import type { TalosConfig } from '../api/resources.ts';
import { machineTypeOf } from '../api/spec.ts';
import { ensureClientConfig, type PublishedClientConfig } from './client-config.ts';
import { CLIENT_CONFIG_FAILURE, DATA_SECRET_CONDITIONS, DATA_SECRET_FAILURE, STATUS } from './conditions.ts';
import { existingDataSecret, writeDataSecret } from './data-secret.ts';
import type { Lookups } from './lookups.ts';
import type { Scope } from './scope.ts';
import { restoreOwners } from './secret-owners.ts';
import { isReadFromStatus } from './status-key.ts';
import { isReady } from './subject.ts';
import { watchesOf } from './watches.ts';

export interface Options {
  lookups: Lookups;
  concurrency: number;
}

export function talosConfigReconciler({ jobs }: Manager, { lookups, concurrency }: Options): Reconciler<TalosConfig> {
  const expiries = new Map<string, Date | undefined>();
  const clusterLock = new KeyedLock();
  return {
    for: lookups.configs,
    watches: watchesOf(lookups),
    concurrency,
    paused: (config) => pauseReason(config, lookups.clusterOf(config)),
    status: STATUS,
    // The garbage collector removes the Secrets.
    finalizer: { name: FINALIZER, deferred: true, cleanup: () => undefined },
    gauges: [certificateExpiryGauge(({ metadata }) => expiries.get(keyOf(metadata)))],
    forget: (key) => expiries.delete(key),
    async reconcile(run) {
      const subject = lookups.subjectOf(run.object);
      if (subject instanceof Waiting) {
        if (isReady(run.object)) return undefined;
        throw subject;
      }
      const scope: Scope = { ...subject, run, lookups, jobs, clusterLock };
      const showsKey = machineTypeOf(run.object.spec) !== 'worker' && (await isReadFromStatus(scope));
      if (!showsKey) delete run.object.status?.talosConfig;
      markReady(run, await step(DATA_SECRET_FAILURE, () => ensureDataSecret(scope)));
      return step(CLIENT_CONFIG_FAILURE, async () => {
        await restoreOwners(scope);
        const published = await publishClientConfig(scope, showsKey);
        expiries.set(keyOf(run.object.metadata), published?.expiresAt);
        return published && { requeueAfterMs: published.checkAgainInMs };
      });
    },
  };
}

async function ensureDataSecret(scope: Scope): Promise<string> {
  const existing = await existingDataSecret(scope);
  if (existing !== undefined) return existing;
  if (!isInfrastructureProvisioned(scope.cluster)) {
    const message = `Waiting for the cluster infrastructure to be ready; see the conditions of Cluster ${scope.cluster.metadata.name}`;
    throw new Waiting('WaitingForClusterInfrastructure', message, { conditions: DATA_SECRET_CONDITIONS });
  }
  return writeDataSecret(scope);
}

/** `Ready` reaches the Machine, whose health does not depend on the client config. */
function markReady({ object, conditions }: Run<TalosConfig>, dataSecretName: string): void {
  object.status = { ...object.status, dataSecretName, initialization: { dataSecretCreated: true } };
  conditions.setTrue(DATA_SECRET_AVAILABLE, 'Available');
  conditions.setTrue(READY);
}

async function publishClientConfig(scope: Scope, showsKey: boolean): Promise<PublishedClientConfig | undefined> {
  if (isDeleting(scope.cluster)) return undefined;
  const { object, conditions } = scope.run;
  const published = await ensureClientConfig(scope);
  conditions.setTrue(CLIENT_CONFIG_AVAILABLE, 'Available');
  if (published && showsKey) object.status = { ...object.status, talosConfig: published.withoutEndpoints };
  return published;
}
