import {
  deadline,
  Event,
  Failure,
  formatDuration,
  sortedBy,
  TimeoutError,
  truncate,
  type Pod,
  type Run,
} from '@pentad/shared-runtime';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { hasEnded, isRunning, isStuck, troubleOf } from './pod-status.ts';
import type { PodWatcher } from './pod-watcher.ts';
import type { RunnerRequest } from './runners.ts';

const LOOK_EVERY_MS = 3000;

/** Waits until the Pod runs or never will, and says meanwhile what holds it up. `undefined` when it has gone. */
export async function awaitStart(
  run: Run<Terraform>,
  pod: Pod,
  { pods, timeoutMs, ...request }: RunnerRequest & { pods: PodWatcher; timeoutMs: number },
): Promise<Pod | undefined> {
  const { clock } = run;
  const isDecided = (each: Pod): boolean => isRunning(each) || hasEnded(each) || isStuck(each);
  const subject = `The runner Pod ${pod.metadata.name} has not started`;
  for (const end = clock.now() + timeoutMs; ;) {
    const waitMs = Math.min(LOOK_EVERY_MS, end - clock.now());
    using limit = deadline(clock, { timeoutMs: waitMs, subject: 'the wait', parent: request.signal });
    try {
      return await pods.until(pod, isDecided, limit.signal);
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
    }
    const latest = pods.find(pod.metadata) ?? pod;
    const obstacle = await obstacleOf(run, latest);
    if (clock.now() >= end) {
      const message = `${subject} within ${formatDuration(timeoutMs)}: ${obstacle ?? troubleOf(latest)}`;
      throw new Failure(REASON.runnerFailed, message);
    }
    if (obstacle !== undefined) await request.onDelay(`${subject}: ${obstacle}`);
  }
}

/** The scheduler writes its refusal into the Pod. The kubelet reports a volume that it cannot mount only in an Event. */
async function obstacleOf({ client }: Run<Terraform>, { metadata, status }: Pod): Promise<string | undefined> {
  const unscheduled = status?.conditions?.find((each) => each.type === 'PodScheduled' && each.status === 'False');
  const fields = { 'involvedObject.uid': metadata.uid, type: 'Warning' };
  const warnings = unscheduled
    ? []
    : await client.list(Event, { namespace: metadata.namespace, fields }).catch(() => []);
  const cause = unscheduled ?? sortedBy(warnings, (each) => each.lastTimestamp ?? '').at(-1);
  return cause && truncate(`${cause.reason ?? ''}: ${cause.message ?? ''}`, 1000);
}
