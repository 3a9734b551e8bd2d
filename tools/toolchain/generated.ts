import { existsSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { writeAtomically } from './workspace.js';

/** What a generator makes. Paths are relative to the root of the checkout. */
export interface Generated {
  files: Record<string, string>;
  /** Folders that hold nothing else: any other file in them is left over, and is removed. */
  folders?: string[];
}

/** The files that differ from what the generator makes: changed, missing or left over. */
export async function staleFiles(root: string, { files, folders = [] }: Generated): Promise<string[]> {
  const stale = [];
  for (const [file, text] of Object.entries(files)) {
    const location = path.join(root, file);
    if (!existsSync(location) || (await readFile(location, 'utf8')) !== text) stale.push(file);
  }
  for (const folder of folders.filter((name) => existsSync(path.join(root, name)))) {
    const entries = await readdir(path.join(root, folder), { recursive: true, withFileTypes: true });
    const present = entries.filter((entry) => entry.isFile());
    const names = present.map((entry) => path.relative(root, path.join(entry.parentPath, entry.name)));
    stale.push(...names.filter((file) => !(file in files)));
  }
  return stale;
}

/** Brings the stale files up to date, and returns them. */
export async function refresh(root: string, generated: Generated): Promise<string[]> {
  const stale = await staleFiles(root, generated);
  for (const file of stale) {
    const text = generated.files[file];
    await (text === undefined ? rm(path.join(root, file)) : writeAtomically(path.join(root, file), text));
  }
  return stale;
}
