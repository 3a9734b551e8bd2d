import { isHandledByRuntime, Stalled, Waiting, type Requeue, type Run } from '@pentad/shared-runtime';
import type { Terraform } from '../api/resources.ts';
import { SLOW_AT_MOST_MS } from '../pods/waits.ts';
import type { PassDurations } from './metrics.ts';
import { recordAnswered, recordFailedPass } from './status/pass.ts';

type Work = (run: Run<Terraform>) => Promise<Requeue | undefined>;

/** For a pass that has yet to begin, and so answers nothing. The watch of `Waits` brings it back, usually sooner. */
export const POSTPONED: Requeue = { requeueAfterMs: SLOW_AT_MOST_MS };

/** Times the work, records what it has answered, and gives a failure the object's own retry interval. */
export function asPass(durations: PassDurations, work: Work): Work {
  return (run) =>
    durations.time(run.object, async () => {
      const resumed = run.object.status?.applying;
      try {
        const requeue = await work(run);
        if (requeue !== POSTPONED) recordAnswered(run, resumed);
        return requeue;
      } catch (error) {
        if (isHandledByRuntime(error, run.signal)) throw error;
        recordAnswered(run, resumed);
        throw error instanceof Waiting || error instanceof Stalled ? error : recordFailedPass(run, error);
      }
    });
}
