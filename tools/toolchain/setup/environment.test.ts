import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Child, eventually, scratchDirectory } from '@pentad/sandbox';

const scratch = scratchDirectory();
afterAll(() => scratch[Symbol.asyncDispose]());

// Stands in for micromamba. It has no build of "rare", and stops halfway while the file "hold" exists.
const CONDA = `#!/bin/sh
PATH='${process.env.PATH}'
case "$*" in *rare=*) echo 'rare does not exist'; exit 1;; *--dry-run*) exit 0;; esac
echo "$4" >> attempts
mkdir -p "$4/bin"
echo half > "$4/bin/tool"
while [ -e hold ]; do sleep 0.02; done
[ -e offline ] && exit 7
echo whole > "$4/bin/tool"
`;
const COMMAND = `
import { readFileSync } from 'node:fs';
import { ensureEnvironment } from '${new URL('environment.js', import.meta.url).href}';
const { PENTAD_ENV } = await ensureEnvironment('environment.yml', process.env);
console.log(PENTAD_ENV ? readFileSync(PENTAD_ENV + '/bin/tool', 'utf8').trim() : 'from PATH');
`;
let machines = 0;

/** A folder with an empty cache, and a PATH that holds only Node and the stand-in. */
function machine({ packages = ['tool=1'], conda = true } = {}) {
  const cwd = path.join(scratch.path, String(++machines));
  const file = (name) => path.join(cwd, name);
  mkdirSync(file('bin'), { recursive: true });
  symlinkSync(process.execPath, file('bin/node'));
  if (conda) writeFileSync(file('bin/micromamba'), CONDA, { mode: 0o755 });
  writeFileSync(file('environment.yml'), `dependencies:\n${packages.map((spec) => `  - ${spec}\n`).join('')}`);
  const env = { PATH: file('bin'), PENTAD_CACHE: file('cache') };
  const attempts = () =>
    existsSync(file('attempts')) ? readFileSync(file('attempts'), 'utf8').trim().split('\n') : [];
  return {
    attempts,
    start: () => new Child(process.execPath, ['--input-type=module', '-e', COMMAND], { cwd, env }),
    halfway: () => eventually(() => existsSync(`${attempts()[0]}/bin/tool`)),
    set: (name) => writeFileSync(file(name), ''),
    clear: (name) => rmSync(file(name)),
  };
}

const WHOLE = { code: 0, stdout: 'whole\n' };

test.concurrent('the programs are installed once', async () => {
  const { start, attempts } = machine();
  expect(await start().result()).toMatchObject({ ...WHOLE, stderr: expect.stringContaining('This happens once') });
  expect(await start().result()).toEqual({ ...WHOLE, stderr: '' });
  expect(attempts()).toHaveLength(1);
});

test.concurrent.each(['SIGINT', 'SIGKILL'])('an install that %s interrupts is done again, whole', async (signal) => {
  const { start, attempts, halfway, set, clear } = machine();
  set('hold');
  const interrupted = start();
  await halfway();
  interrupted.signal(signal);
  expect((await interrupted.exited).code).not.toBe(0);
  clear('hold');
  expect(await start().result()).toMatchObject(WHOLE);
  expect(attempts().map((prefix) => existsSync(prefix))).toEqual([false, true]);
});

test.concurrent('a download that fails says so, and is not remembered', async () => {
  const { start, set, clear } = machine();
  set('offline');
  expect((await start().result()).stderr).toContain('(exit code 7). Run the command again to retry.');
  clear('offline');
  expect(await start().result()).toMatchObject(WHOLE);
});

test.concurrent.each([
  ['finishes', () => undefined, 1],
  ['is killed', (first) => first.kill(), 2],
])('commands that start at once wait for the first, and share one install when it %s', async (_, befall, installs) => {
  const { start, attempts, halfway, set, clear } = machine();
  set('hold');
  const first = start();
  await halfway();
  const others = [start(), start()];
  for (const other of others) await other.until(() => other.output.includes(`Waiting for process ${first.pid}`));
  await befall(first);
  clear('hold');
  for (const other of others) expect(await other.result()).toMatchObject(WHOLE);
  expect(attempts()).toHaveLength(installs);
});

test.concurrent('a program with no build for the platform is named, and the rest is installed', async () => {
  const result = await machine({ packages: ['tool=1', 'rare=2'] })
    .start()
    .result();
  expect(result).toMatchObject({ ...WHOLE, stderr: expect.stringMatching(/has no rare=2 .* Put rare on PATH/) });
});

test.concurrent('with no conda tool, PATH is used and what it lacks is named', async () => {
  const result = await machine({ packages: ['nodejs=24 # node', 'tool=1'], conda: false })
    .start()
    .result();
  expect(result).toMatchObject({
    code: 0,
    stdout: 'from PATH\n',
    stderr: expect.stringContaining('PATH lacks: tool.'),
  });
});
