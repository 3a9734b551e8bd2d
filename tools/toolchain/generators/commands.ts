import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { Generated } from '../generated.ts';
import { providerNames, ROOT } from '../workspace.js';

/** `bin` in the root package.json, which gives an install from git every provider's command. */
export async function generateCommands(): Promise<Generated> {
  const manifest = JSON.parse(await readFile(path.join(ROOT, 'package.json'), 'utf8')) as object;
  const bin = Object.fromEntries(providerNames().map((name) => [name, `packages/${name}/dist/main.mjs`]));
  return { files: { 'package.json': `${JSON.stringify({ ...manifest, bin }, null, 2)}\n` } };
}
