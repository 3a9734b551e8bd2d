import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { UserError } from '../workspace.js';
import { withLock } from './lock.js';
import { PROGRESS, runInForeground } from './programs.js';

/** Installs the npm packages, unless the installed tree already satisfies the lockfile. */
export async function ensureDependencies(root, env) {
  if (isCurrent(root)) return;
  await withLock(path.join(root, '.cache/install-lock'), async () => {
    if (isCurrent(root)) return;
    // `npm ci` starts by deleting node_modules, which would break whatever else is running from this checkout.
    const command = wasInstalled(root) ? ['install', '--no-save'] : ['ci'];
    console.error(`Installing npm packages (npm ${command.join(' ')})`);
    const args = [...command, '--include=dev', '--no-audit', '--no-update-notifier'];
    const code = await runInForeground('npm', args, { cwd: root, env, stdio: PROGRESS });
    if (code !== 0)
      throw new UserError(`npm ${command[0]} failed (exit code ${code}). Run the command again to retry.`);
  });
}

/** npm writes its own copy of the lockfile once every package is unpacked. */
function wasInstalled(root) {
  return existsSync(path.join(root, 'node_modules/.package-lock.json'));
}

function isCurrent(root) {
  if (!wasInstalled(root)) return false;
  return Object.entries(readJson(path.join(root, 'package-lock.json')).packages).every(([location, locked]) => {
    if (!location.includes('node_modules/')) return true;
    const manifest = path.join(root, location, 'package.json');
    if (!existsSync(manifest)) return locked.optional === true;
    return locked.link === true || readJson(manifest).version === locked.version;
  });
}

function readJson(file) {
  return JSON.parse(readFileSync(file, 'utf8'));
}
