import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Provider } from '@pentad/shared-runtime';
import { packageDirectory, UserError } from './workspace.js';

/** A provider is named by its folder in `packages/`, or by the absolute path of a folder laid out like one. */
export function providerDirectory(name: string): string {
  return path.isAbsolute(name) ? name : packageDirectory(name);
}

/** Imports at run time, so that no tool depends on a provider and a change to one releases no other. */
export async function importExport<T>(file: string, name: string): Promise<T> {
  const exports = (await import(pathToFileURL(file).href)) as Record<string, T | undefined>;
  const value = exports[name];
  if (value === undefined) throw new UserError(`${file} does not export "${name}".`);
  return value;
}

export function loadProvider(name: string): Promise<Provider> {
  return importExport(path.join(providerDirectory(name), 'src/provider.ts'), 'provider');
}
