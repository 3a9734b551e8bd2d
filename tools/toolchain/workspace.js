import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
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

/** The commands that a package installs, each with its bundle. */
export function commandsOf(name) {
  if (name === 'cli') return ['pentad', 'kubectl-pentad'].map((command) => [command, 'dist/main.mjs']);
  const { pentad } = JSON.parse(readFileSync(path.join(packageDirectory(name), 'package.json'), 'utf8'));
  const entries = Object.entries({ [name]: 'main', ...pentad?.commands });
  return entries.map(([command, entry]) => [command, `dist/${entry}.mjs`]);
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
