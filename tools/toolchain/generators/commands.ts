import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { Generated } from '../generated.ts';
import { commandPackages, commandsOf, ROOT } from '../workspace.js';

/** `bin` in the root package.json, which gives an install from git every command. */
export async function generateCommands(): Promise<Generated> {
  const manifest = JSON.parse(await readFile(path.join(ROOT, 'package.json'), 'utf8')) as object;
  const bin = Object.fromEntries(
    commandPackages().flatMap((name) =>
      commandsOf(name).map(([command, bundle]) => [command, `packages/${name}/${bundle}`] as const),
    ),
  );
  return { files: { 'package.json': `${JSON.stringify({ ...manifest, bin }, null, 2)}\n` } };
}
