// npm's `prepare`: builds the commands when this repository is installed from git. Runs on Node 20.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { commandPackages, packageDirectory, ROOT } from './workspace.js';

const { npm_command: command, npm_config_local_prefix: project = ROOT } = process.env;

// npm also calls this when it installs the checkout's own dependencies, which must work while a provider does not build.
if (command === 'pack' || path.relative(project, ROOT) !== '') {
  // With `--global`, npm leaves out the dependencies that the build needs.
  if (!existsSync(path.join(ROOT, 'node_modules/esbuild'))) {
    const args = ['ci', '--global=false', '--ignore-scripts', '--include=dev', '--no-audit', '--prefix', ROOT];
    if (spawnSync('npm', args, { cwd: ROOT, stdio: 'inherit' }).status !== 0) process.exit(1);
  }
  const { buildPackage } = await import('./bundle.js');
  for (const name of commandPackages()) await buildPackage(packageDirectory(name));
}
