import { Event, Failure, truncate, type Pod, type Run } from '@pentad/shared-runtime';
import { sortedBy } from '@pentad/shared-runtime/data';
import { deadline, formatDuration, TimeoutError } from '@pentad/shared-runtime/time';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { hasEnded, isRunning, isStuck, troubleOf } from './pod-status.ts';
import type { PodWatcher } from './pod-watcher.ts';
import type { RunnerRequest } from './runners.ts';

const LOOK_EVERY_MS = 3000;
/** An ordinary start keeps its worker, so that the workers limit the number of Pods. */
const ORDINARY_START_MS = 30_000;

interface Start extends RunnerRequest {
  pods: PodWatcher;
  timeoutMs: number;
  /** Runs the rest of the wait for a Pod that is held up. */
  whileHeldUp: (wait: () => Promise<void>) => Promise<void>;
}

/** Waits until the Pod runs or never will, and says meanwhile what holds it up. `undefined` when it has gone. */
export async function awaitStart(run: Run<Terraform>, pod: Pod, start: Start): Promise<Pod | undefined> {
  const { clock } = run;
  const { pods, timeoutMs, signal } = start;
  const isDecided = (each: Pod): boolean => isRunning(each) || hasEnded(each) || isStuck(each);
  const subject = `The runner Pod ${pod.metadata.name} has not started`;
  const begun = clock.now();
  const look = async (): Promise<'decided' | 'starting' | 'held up'> => {
    const waitMs = Math.min(LOOK_EVERY_MS, begun + timeoutMs - clock.now());
    using limit = deadline(clock, { timeoutMs: waitMs, subject: 'the wait', parent: signal });
    try {
      await pods.until(pod, isDecided, limit.signal);
      return 'decided';
    } catch (error) {
      if (!(error instanceof TimeoutError)) throw error;
    }
    const latest = pods.find(pod.metadata) ?? pod;
    const obstacle = await obstacleOf(run, latest);
    if (clock.now() - begun >= timeoutMs) {
      const message = `${subject} within ${formatDuration(timeoutMs)}: ${obstacle ?? troubleOf(latest)}`;
      throw new Failure(REASON.runnerFailed, message);
    }
    if (obstacle !== undefined) await start.onDelay(`${subject}: ${obstacle}`);
    return obstacle === undefined && clock.now() - begun < ORDINARY_START_MS ? 'starting' : 'held up';
  };
  let stage = await look();
  while (stage === 'starting') stage = await look();
  if (stage === 'held up') {
    await start.whileHeldUp(async () => {
      while (stage !== 'decided') stage = await look();
    });
  }
  return pods.find(pod.metadata);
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
