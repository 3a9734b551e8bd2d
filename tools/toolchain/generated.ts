import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, readlink, rm, symlink } from 'node:fs/promises';
import path from 'node:path';
import { writeAtomically } from './workspace.js';

/** What a generator makes. Paths are relative to the root of the checkout. */
export interface Generated {
  files: Record<string, string>;
  /** The target of each symbolic link. */
  links?: Record<string, string>;
  /** Folders that hold nothing else: any other file in them is left over, and is removed. */
  folders?: string[];
}

/** The files that differ from what the generator makes: changed, missing or left over. */
export async function staleFiles(root: string, { files, links = {}, folders = [] }: Generated): Promise<string[]> {
  const stale = [];
  for (const [file, text] of Object.entries(files)) {
    const location = path.join(root, file);
    if (!existsSync(location) || (await readFile(location, 'utf8')) !== text) stale.push(file);
  }
  for (const [link, target] of Object.entries(links)) {
    if ((await readlink(path.join(root, link)).catch(() => undefined)) !== target) stale.push(link);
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
    const [location, text, target] = [path.join(root, file), generated.files[file], generated.links?.[file]];
    await (text === undefined ? rm(location, { force: true }) : writeAtomically(location, text));
    if (target === undefined) continue;
    await mkdir(path.dirname(location), { recursive: true });
    await symlink(target, location);
  }
  return stale;
}
