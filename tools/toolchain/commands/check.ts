import path from 'node:path';
import { runCommand, runInForeground } from '../command.ts';
import { ROOT, UserError } from '../workspace.js';

const bin = (name: string): string => path.join(ROOT, 'node_modules/.bin', name);

const CHECKS = [
  { name: 'types', args: [bin('tsc')] },
  { name: 'lint', args: [bin('eslint'), '--max-warnings=0', '.'] },
  { name: 'import cycles', args: [path.join(import.meta.dirname, 'cycles.ts')] },
  { name: 'unused code', args: [bin('knip'), '--no-progress', '--no-config-hints'] },
  { name: 'format', args: [bin('prettier'), '--check', '--log-level=warn', '.'] },
  { name: 'generated files', args: [path.join(import.meta.dirname, 'generate.ts'), '--check'] },
];

await runCommand({ usage: 'npm run check', options: {} }, async () => {
  const failed = [];
  for (const { name, args } of CHECKS) {
    const code = await runInForeground(process.execPath, args, { cwd: ROOT });
    if (code > 128) throw new UserError(`The ${name} check was interrupted.`);
    console.log(`${code === 0 ? 'ok    ' : 'FAILED'} ${name}`);
    if (code !== 0) failed.push(name);
  }
  if (failed.length > 0) throw new UserError(`Failed: ${failed.join(', ')}.`);
});
