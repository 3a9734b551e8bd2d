import path from 'node:path';
import { describeError } from '@pentad/shared-runtime';
import { runTfctl } from './program.ts';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', () => process.exit(0));

try {
  await runTfctl(process.argv.slice(2), { isPlugin: path.basename(process.argv[1] ?? '').startsWith('kubectl-') });
} catch (error) {
  process.stderr.write(`Error: ${describeError(error)}\n`);
  process.exitCode = 1;
}
