// Runs a job of each kind at once, and prints what came of each.
import { systemClock } from '../../src/base/clock.ts';
import { Failure } from '../../src/controller/errors.ts';
import { JobRunner } from '../../src/jobs/job-runner.ts';
import { JOB_COMMAND } from '../../src/jobs/job.ts';
import { serveJobs } from '../../src/jobs/serve-jobs.ts';

const jobs = [
  { name: 'pid', run: () => process.pid },
  { name: 'small', run: () => process.pid, isSmall: () => true },
  { name: 'backtracking', timeoutMs: 200, run: () => /^(a+)+$/.test(`${'a'.repeat(80)}!`) },
  { name: 'growing', run: () => Array.from({ length: 1000 }, () => Array(1_000_000).fill(0.5)).length },
  {
    name: 'refusing',
    run() {
      throw new Failure('BadInput', 'line 3 is wrong');
    },
  },
];

if (process.argv[2] === JOB_COMMAND) await serveJobs(jobs);
else {
  const runner = new JobRunner(systemClock);
  const { signal } = new AbortController();
  const outcomes = await Promise.all(
    jobs.map((job) =>
      runner.run(job, undefined, signal).then(
        (pid) => (pid === process.pid ? 'in place' : 'apart'),
        ({ name, reason, message }) => `${name} ${reason}: ${message}`,
      ),
    ),
  );
  runner.close();
  console.log(JSON.stringify(outcomes));
}
