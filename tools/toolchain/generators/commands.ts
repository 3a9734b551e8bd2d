import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { Generated } from '../generated.ts';
import { commandNames, commandPackages, ROOT } from '../workspace.js';

/** `bin` in the root package.json, which gives an install from git every command. */
export async function generateCommands(): Promise<Generated> {
  const manifest = JSON.parse(await readFile(path.join(ROOT, 'package.json'), 'utf8')) as object;
  const bin = Object.fromEntries(
    commandPackages().flatMap((name) =>
      commandNames(name).map((command) => [command, `packages/${name}/dist/main.mjs`] as const),
    ),
  );
  return { files: { 'package.json': `${JSON.stringify({ ...manifest, bin }, null, 2)}\n` } };
}
