import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { run } from '@pentad/release';
import { withLock } from '@pentad/toolchain/command';
import { CACHE } from './cluster/programs.ts';

/** The Python of an environment in the per-user cache that has this release from PyPI. */
export async function pythonWith(name: string, version: string): Promise<string> {
  const home = path.resolve(CACHE, `${process.platform}-${process.arch}-${name}-${version}`);
  const [python, done] = [path.join(home, 'env/bin/python'), path.join(home, 'installed')];
  await withLock(path.join(home, 'lock'), async () => {
    if (existsSync(done)) return;
    await run('python3', ['-m', 'venv', '--clear', path.join(home, 'env')]);
    await run(python, ['-m', 'pip', 'install', '--quiet', `${name}==${version}`]);
    await writeFile(done, '');
  });
  return python;
}
