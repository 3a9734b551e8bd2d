import path from 'node:path';
import { parseWith } from '@pentad/shared-runtime';
import { providerNames, ROOT } from '@pentad/toolchain/workspace';
import * as z from 'zod';
import { run } from '../run.ts';

/** Where nx's graph tells which providers a file matters to, and what matters to none. */
const UNDERSTOOD = /^(packages|charts|docs)\/|^package-lock\.json$|\.md$/;

/**
 * The providers to test after the commits since `base`. That is more than the ones to release: a change to a tool or
 * to the workspace's settings releases nothing, but can break the tests of any.
 */
export async function affectedProviders(base: string): Promise<string[]> {
  const changed = await run('git', ['diff', '--name-only', '-z', `${base}...HEAD`, '--'], { cwd: ROOT });
  if (changed.split('\0').some((file) => file !== '' && !UNDERSTOOD.test(file))) return providerNames();
  const args = ['show', 'projects', '--affected', '--json', `--base=${base}`, '--head=HEAD'];
  const listed = await run(process.execPath, [path.join(ROOT, 'node_modules/.bin/nx'), ...args], { cwd: ROOT });
  const projects = parseWith(z.array(z.string()), JSON.parse(listed), 'the projects that nx lists');
  return providerNames().filter((name) => projects.includes(name));
}
