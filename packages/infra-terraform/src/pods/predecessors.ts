// What tofu-controller leaves behind: runner Pods that speak another protocol, and their TLS Secrets.
import {
  keyOf,
  Lease,
  Secret,
  Waiting,
  type Client,
  type Manager,
  type Pod,
  type Run,
  type Task,
} from '@pentad/shared-runtime';
import { pause } from '@pentad/shared-runtime/time';
import { breakableLocks } from '../api/locks.ts';
import { APPLY, REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { backendOf } from '../tofu/backend.ts';
import { lockOf, STATE_LABELS } from '../tofu/kubernetes-state.ts';
import { hostnameOf, type LockInfo } from '../tofu/output.ts';
import { RUNNER_LABEL, TLS_SECRET_LABEL } from '../api/runner-pod.ts';
import type { PodWatcher } from './pod-watcher.ts';

const LOOK_AGAIN_MS = 5000;
/** A tenant can make any number of large Leases. */
const PAGE_SIZE = 8;
const OLD_TLS_SECRET = /^terraform-runner\.tls-\d+$/;

export function isHeldBy(lock: LockInfo, { metadata, spec }: Pod): boolean {
  return hostnameOf(lock) === (spec?.hostname ?? metadata.name.slice(0, 63).replace(/[-.]+$/, ''));
}

async function lockHeldBy(client: Client, pod: Pod): Promise<LockInfo | undefined> {
  const selection = { namespace: pod.metadata.namespace, labels: { matchLabels: STATE_LABELS }, pageSize: PAGE_SIZE };
  for await (const { items } of client.pages(Lease, selection)) {
    const lock = items.map(lockOf).find((each) => each && isHeldBy(each, pod));
    if (lock) return lock;
  }
  return undefined;
}

/** Throws while the Pod may be in the middle of a run, which deleting it would cut short. */
export async function requireQuiet({ object, client, conditions }: Run<Terraform>, pod: Pod): Promise<void> {
  const { name } = pod.metadata;
  const wait = (cause: string, advice: string): Waiting =>
    new Waiting(REASON.runnerFailed, `The Pod ${name}, of an earlier controller, ${cause}. ${advice}`, {
      retryAfterMs: LOOK_AGAIN_MS,
    });
  const lock = await lockHeldBy(client, pod);
  if (lock && !breakableLocks(object).includes(lock.id)) {
    const advice = 'It is replaced once it lets go. If it has stopped working, break the lock with spec.tfstate';
    throw wait(`holds the state lock ${lock.id}`, advice);
  }
  const seesLock = backendOf(object, { local: false, inPod: true, settings: new Map() }).location !== undefined;
  if (!seesLock && conditions.get(APPLY)?.status === 'Unknown') {
    throw wait('may still be applying', 'Delete it once its log shows that it has finished');
  }
}

/** Deletes the old TLS Secrets, which hold their authority's key, as soon as no Pod uses them. */
export function collectOldCertificates(manager: Manager, pods: PodWatcher, periodMs: number): Task {
  const secrets = manager.secrets().informer;
  const collect = async (): Promise<void> => {
    const used = new Set(
      pods.informer
        .list()
        .map(({ metadata }) => `${metadata.namespace ?? ''}/${metadata.labels?.[TLS_SECRET_LABEL] ?? ''}`),
    );
    for (const { metadata } of secrets.list()) {
      const isOld = OLD_TLS_SECRET.test(metadata.name) && metadata.labels?.[RUNNER_LABEL] === 'true';
      if (isOld && !used.has(keyOf(metadata))) await manager.client.delete(Secret, metadata, { uid: metadata.uid });
    }
  };
  return async (signal) => {
    while (!signal.aborted) {
      await collect().catch((error: unknown) => manager.log.warn({ error }, 'cannot delete an old TLS Secret'));
      await pause(manager.clock, Math.max(periodMs, 1000), signal);
    }
  };
}
