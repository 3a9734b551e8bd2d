import { copyFile, mkdir, symlink } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { INSTALLED } from '../api/runner-pod.ts';

const reportSchema = z.object({ sharedObjects: z.array(z.string()) });

/** Copies this runner into `folder`, with Node and all that Node loads, so that it starts in an image with any libc. */
export async function installRunner(folder: string): Promise<void> {
  const libraries = reportSchema
    .parse(process.report.getReport())
    .sharedObjects.filter((file) => path.isAbsolute(file));
  const loader = libraries.find((file) => /^ld[-.\d]/.test(path.basename(file)));
  if (!loader) throw new Error('cannot tell which dynamic loader Node uses');
  const target = (name: string): string => path.join(folder, name);
  await mkdir(target(INSTALLED.libraries), { recursive: true });
  for (const file of libraries) await copyFile(file, path.join(target(INSTALLED.libraries), path.basename(file)));
  await symlink(path.join(INSTALLED.libraries, path.basename(loader)), target(INSTALLED.loader));
  await copyFile(process.execPath, target(INSTALLED.node));
  await copyFile(import.meta.filename, target(INSTALLED.runner));
}
