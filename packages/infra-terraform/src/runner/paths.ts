import { mkdir, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';

export function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative !== '..' && !relative.startsWith(`..${path.sep}`);
}

/** Joins a user's path to a folder that it may not leave. A leading slash means that folder. */
export function confined(folder: string, relative: string, boundary: string): string {
  const file = path.join(folder, relative);
  if (!isInside(folder, file)) throw new Error(`the path "${relative}" leaves ${boundary}`);
  return file;
}

export async function typeOf(file: string): Promise<'file' | 'folder' | undefined> {
  const stats = await stat(file).catch(() => undefined);
  return stats && (stats.isDirectory() ? 'folder' : 'file');
}

export async function writePrivately(file: string, contents: string | Uint8Array): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(file, contents, { mode: 0o600 });
}
