import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { formatDuration } from '../base/duration.ts';
import { describeError, errorCode } from '../base/errors.ts';
import { ReconcileError } from '../controller/errors.ts';
import { JOB_TIMEOUT_MS, type Job, type JobReply, type JobRequest } from './job.ts';

/** Answers the parent's requests until it goes. */
export async function serveJobs(jobs: readonly Job[]): Promise<void> {
  // A bundle trades CPU for memory, which would double the time of a large job.
  setFlagsFromString('--no-optimize-for-size --turbofan');
  process.on('message', (request: JobRequest) => process.send?.(answer(jobs, request)));
  await once(process, 'disconnect');
}

function answer(jobs: readonly Job[], { name, input }: JobRequest): JobReply {
  const job = jobs.find((each) => each.name === name);
  if (!job) return { error: { name: 'Error', message: `"${name}" is not among the program's jobs` } };
  const timeout = job.timeoutMs ?? JOB_TIMEOUT_MS;
  try {
    // The limit is kept here, so that it also holds when the parent has been killed.
    return { output: runInNewContext('run()', { run: () => job.run(input) }, { timeout }) };
  } catch (error) {
    if (errorCode(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT') {
      const message = `Gave up ${name} at the limit of ${formatDuration(timeout)}: make the input smaller or simpler`;
      return { error: { name: 'Stalled', reason: 'LimitExceeded', message } };
    }
    const known = error instanceof ReconcileError ? error : undefined;
    return { error: { name: known?.name ?? 'Error', reason: known?.reason, message: describeError(error) } };
  }
}
