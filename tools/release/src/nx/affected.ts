import path from 'node:path';
import { parseWith } from '@pentad/shared-runtime';
import { providerNames, ROOT } from '@pentad/toolchain/workspace';
import * as z from 'zod';
import { run } from '../run.ts';

export interface Affected {
  providers: string[];
  /** Whether the runtime's and the tools' own tests must run. */
  shared: boolean;
}

/** Where nx's graph tells which projects a file matters to, and what matters to none. */
const UNDERSTOOD = /^(packages|charts|docs)\/|^package-lock\.json$|\.md$/;

/**
 * What to test after the commits since `base`, or everything without one. That is more than what to release: a change
 * to a tool or to the workspace's settings releases nothing, but can break any test.
 */
export async function affectedSince(base: string | undefined): Promise<Affected> {
  const everything = { providers: providerNames(), shared: true };
  if (!base) return everything;
  const changed = await run('git', ['diff', '--name-only', '-z', `${base}...HEAD`, '--'], { cwd: ROOT });
  if (changed.split('\0').some((file) => file !== '' && !UNDERSTOOD.test(file))) return everything;

  const args = ['show', 'projects', '--affected', '--json', `--base=${base}`, '--head=HEAD'];
  const listed = await run(process.execPath, [path.join(ROOT, 'node_modules/.bin/nx'), ...args], { cwd: ROOT });
  const projects = parseWith(z.array(z.string()), JSON.parse(listed), 'the projects that nx lists');
  if (projects.some((name) => name.startsWith('@pentad/') || ['library-chart', 'cli'].includes(name)))
    return everything;
  return { providers: providerNames().filter((name) => projects.includes(name)), shared: false };
}
