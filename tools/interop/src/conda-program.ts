import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { createEnvironment, findConda, withLock } from '@pentad/toolchain/command';
import { UserError } from '@pentad/toolchain/workspace';
import { CACHE } from './cluster/programs.ts';

/** A program from conda-forge that only one test needs, in the per-user cache. */
export function condaProgram(name: string, version: string): { prefix: string; install: () => Promise<void> } {
  const home = path.resolve(CACHE, `${process.platform}-${process.arch}-${name}-${version}`);
  const [prefix, installed] = [path.join(home, 'env'), path.join(home, 'installed')];
  const install = async (): Promise<void> => {
    if (existsSync(installed)) return;
    const conda = findConda(process.env);
    if (!conda) throw new UserError(`Installing ${name} needs micromamba, mamba or conda on PATH.`);
    await createEnvironment(conda, { prefix, packages: [{ name, spec: `${name}=${version}` }], env: process.env });
    await writeFile(installed, '');
  };
  return { prefix, install: () => withLock(path.join(home, 'lock'), install) };
}
