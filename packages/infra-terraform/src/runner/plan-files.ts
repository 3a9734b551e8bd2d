// A data source or a program can write files during a plan that the apply then reads, as `archive_file` does.
import type { Stats } from 'node:fs';
import { lstat, mkdir, readdir, readFile, readlink, rm, stat, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { parseWith } from '@pentad/shared-runtime';
import { MIB, tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { Terraform } from '../api/resources.ts';
import type { RunnerHost } from './host.ts';
import { confined } from './paths.ts';

const MAX_BYTES = 8 * MIB;
const MAX_FILES = 10_000;
const MARKER = '.plan-started';
export const DEBUG_LOG = '.debug.log';

const fileSchema = z.object({
  /** The index of the writable folder that it is in. */
  area: z.number(),
  name: z.string(),
  type: z.enum(['file', 'folder', 'link']),
  mode: z.number(),
  base64: z.string(),
});
const leftSchema = z.object({
  /** The dependency lock file, which says what providers the plan was made with. */
  lock: z.string().optional(),
  /** Absent when they are too large to keep. */
  files: z.array(fileSchema).optional(),
});
type File = z.output<typeof fileSchema>;
export type LeftByPlan = z.output<typeof leftSchema>;

export function parseLeftByPlan(contents: Buffer): LeftByPlan {
  return parseWith(leftSchema, tryParseJson(contents.toString()), "the copy of the plan's files");
}

/** Finds what a pass's plans have written to the folders that end with the runner, and writes it in a later runner. */
export class PlanFiles {
  readonly #areas: string[];
  readonly #marker: string;
  readonly #ignored: string[];
  #since: number | undefined;

  constructor({ scratch, home, hostname }: RunnerHost, { spec }: Terraform, planFile: string) {
    const { volumes = [], volumeMounts = [] } = spec.runnerPodTemplate?.spec ?? {};
    const mounts = volumeMounts.filter((mount) =>
      volumes.some(({ name, emptyDir }) => emptyDir && name === mount.name),
    );
    // Beside the controller, the home is a developer's, and lasts.
    this.#areas = hostname === undefined ? [scratch] : [scratch, home, ...mounts.map(({ mountPath }) => mountPath)];
    this.#marker = path.join(scratch, MARKER);
    // A provider may refresh the credentials that are mapped there, and an apply needs the latest.
    const credentials = (spec.fileMappings ?? []).filter(({ location }) => location === 'home');
    this.#ignored = [planFile, path.join(scratch, DEBUG_LOG), ...credentials.map((each) => path.join(home, each.path))];
  }

  /** Call it before each plan. The time is the file system's own. */
  async begin(): Promise<void> {
    if (this.#since !== undefined) return;
    await writeFile(this.#marker, 'plan');
    this.#since = (await stat(this.#marker)).ctimeMs;
  }

  async collect(): Promise<File[] | undefined> {
    const files: File[] = [];
    let size = 0;
    for (const [area, folder] of this.#areas.entries()) {
      for await (const [file, stats] of this.#changedIn(folder)) {
        if ((size += stats.size) > MAX_BYTES || files.length >= MAX_FILES) return undefined;
        const type = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'link';
        const contents =
          type === 'file' ? await readFile(file) : Buffer.from(type === 'link' ? await readlink(file) : '');
        const name = path.relative(folder, file);
        files.push({ area, name, type, mode: stats.mode & 0o777, base64: contents.toString('base64') });
      }
    }
    return files;
  }

  async restore(files: File[]): Promise<void> {
    for (const { area, name, type, mode, base64 } of files) {
      const folder = this.#areas[area];
      if (folder === undefined) continue;
      const file = confined(folder, name, 'its volume');
      await mkdir(type === 'folder' ? file : path.dirname(file), { recursive: true });
      if (type === 'folder') continue;
      await rm(file, { force: true, recursive: true });
      if (type === 'link') await symlink(Buffer.from(base64, 'base64'), file);
      else await writeFile(file, base64, { mode, encoding: 'base64' });
    }
  }

  /** Files, links and empty folders. */
  async *#changedIn(folder: string): AsyncGenerator<[string, Stats]> {
    for (const name of await readdir(folder).catch(() => [])) {
      const file = path.join(folder, name);
      const stats = await lstat(file).catch(() => undefined);
      if (!stats || this.#ignored.includes(file)) continue;
      if (stats.isDirectory()) yield* this.#changedIn(file);
      if (stats.ctimeMs <= (this.#since ?? Infinity)) continue;
      const isLeaf = stats.isDirectory()
        ? (await readdir(file)).length === 0
        : stats.isFile() || stats.isSymbolicLink();
      if (isLeaf) yield [file, stats];
    }
  }
}
