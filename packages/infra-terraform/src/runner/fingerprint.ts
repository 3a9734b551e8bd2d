import { createHmac } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import type { Checkout } from './checkout.ts';
import { isInside, typeOf } from './paths.ts';

const modulesSchema = z.object({ Modules: z.array(z.object({ Dir: z.string() })) });

/**
 * Equal only for the same plan, module and inputs. The module is its folder, the local modules that it calls and its
 * variable files; a new plan shows whether other files matter. The plan is the key, so that the fingerprint,
 * which anyone can read in the status, gives away nothing about a secret input.
 */
export async function fingerprintOf(plan: Buffer, checkout: Checkout, variableFiles: string[]): Promise<string> {
  const { root, files, inputsDigest } = checkout;
  const parts = await partsOf(checkout, variableFiles);
  const module = [...files]
    .filter(([file]) => parts.some((part) => isInside(part, file)))
    .map(([file, hash]) => `${path.relative(root, file)} ${hash}`);
  return createHmac('sha256', plan)
    .update(JSON.stringify([inputsDigest, module.sort()]))
    .digest('hex');
}

export async function partsOf({ directory }: Checkout, variableFiles: string[]): Promise<string[]> {
  return [directory, ...(await calledModules(directory)), ...variableFiles];
}

async function calledModules(directory: string): Promise<string[]> {
  const manifest = path.join(directory, '.terraform/modules/modules.json');
  if (!(await typeOf(manifest))) return [];
  const { Modules } = modulesSchema.parse(JSON.parse(await readFile(manifest, 'utf8')));
  return Modules.map(({ Dir }) => path.resolve(directory, Dir));
}
