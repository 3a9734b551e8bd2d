// Tests start the bundles hundreds of times, mostly for a second or two, and half of that went on compiling them.
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { run } from './child.ts';
import { shellWord } from './shell.ts';

/** Compiled code holds only under the flags that it was made with. */
const FLAGS = [
  // So that the cache has every function, and not just those that run first.
  '--no-lazy',
  '--no-flush-bytecode',
  // Optimising compilers, helper threads and frequent collections cost such a process more than they save.
  '--no-turbofan',
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
  '--single-threaded',
  '--min-semi-space-size=16',
  '--initial-old-space-size=128',
  '--no-memory-reducer',
];

/** Fills a folder with a `node` that keeps what it compiles there. */
export async function makeCodeCache(folder: string): Promise<void> {
  const [snapshot = '', empty = '', cache = ''] = ['snapshot', 'empty.cjs', 'compiled'].map((name) =>
    path.join(folder, name),
  );
  const command = [process.execPath, ...FLAGS, `--snapshot-blob=${snapshot}`];
  // conda-forge's Node compiles its own modules at each start. Any snapshot has them compiled.
  await writeFile(empty, '');
  const { code, stderr } = await run(process.execPath, [...command.slice(1), '--build-snapshot', empty]);
  if (code !== 0) throw new Error(`cannot make a snapshot of Node: ${stderr}`);
  const script = `export NODE_COMPILE_CACHE=${shellWord(cache)}\nexec ${command.map(shellWord).join(' ')} "$@"`;
  await writeFile(path.join(folder, 'node'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
