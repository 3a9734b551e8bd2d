// Usage: node run.js SCRIPT [ARGUMENT]...
// Sets up the pinned programs and the npm packages, then runs SCRIPT on the pinned Node.
// This file and setup/ run on Node 20 with nothing installed.
import path from 'node:path';
import { ensureDependencies } from './setup/dependencies.js';
import { ensureEnvironment } from './setup/environment.js';
import { endWithNpm } from './setup/lifetime.js';
import { runInForeground } from './setup/programs.js';
import { ROOT, UserError } from './workspace.js';

const [script, ...args] = process.argv.slice(2);
endWithNpm(process.env);

try {
  const env = await ensureEnvironment(path.join(ROOT, 'environment.yml'), process.env);
  await ensureDependencies(ROOT, env);
  process.exitCode = await runInForeground('node', [path.resolve(ROOT, script), ...args], { env });
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
