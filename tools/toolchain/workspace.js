import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export class UserError extends Error {}

export function packageDirectory(name) {
  return path.join(ROOT, 'packages', name);
}

export function providerNames() {
  return readdirSync(path.join(ROOT, 'packages'))
    .filter((name) => existsSync(path.join(packageDirectory(name), 'src/provider.ts')))
    .sort();
}

/** The packages that are built into a command: the providers, and `pentad`. */
export function commandPackages() {
  return [...providerNames(), 'cli'];
}

/** The names under which a package's command is installed. */
export function commandNames(name) {
  return name === 'cli' ? ['pentad', 'kubectl-pentad'] : [name];
}

export function selectProviders(chosen = []) {
  const known = providerNames();
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new UserError(`There is no provider named "${unknown}". Choose from: ${known.join(', ')}.`);
  }
  return chosen.length === 0 ? known : known.filter((name) => chosen.includes(name));
}

export async function writeAtomically(file, contents, mode = 0o644) {
  await mkdir(path.dirname(file), { recursive: true });
  const draft = `${file}.${randomUUID()}.tmp`;
  await writeFile(draft, contents, { mode });
  await rename(draft, file);
}
