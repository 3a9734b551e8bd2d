import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { Child, eventually, run, scratchDirectory } from '@pentad/sandbox';
import { providerNames, ROOT } from '@pentad/toolchain/workspace';

const scratches = [];
afterAll(() => Promise.all(scratches.map((scratch) => scratch[Symbol.asyncDispose]())));

function folder() {
  scratches.push(scratchDirectory());
  return scratches.at(-1).path;
}

async function processes() {
  const { stdout } = await run('ps', ['-A', '-o', 'pid=,ppid=,stat=,args=']);
  const rows = stdout
    .trim()
    .split('\n')
    .map((line) => /^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)/.exec(line) ?? []);
  return rows
    .filter(([, , , state]) => state && !state.startsWith('Z'))
    .map(([, pid, parent, , command]) => ({ pid, parent, command }));
}

async function familyOf(child) {
  const all = await processes();
  const family = all.filter(({ pid }) => pid === String(child.pid));
  for (const { pid } of family) family.push(...all.filter(({ parent }) => parent === pid));
  return family;
}

/** `npm start`, with a temporary folder of its own. */
function start(...args) {
  const [temporary, directory] = [folder(), folder()];
  const env = { ...process.env, TMPDIR: temporary };
  const npm = new Child('npm', ['start', '--no-update-notifier', '--', '--dir', directory, ...args], {
    cwd: ROOT,
    env,
  });
  scratches.unshift(npm);
  return {
    npm,
    file: (name) => path.join(directory, name),
    async leavesNothingOf(family) {
      await eventually(async () => {
        const left = (await processes()).filter(({ pid, command }) =>
          family.some((one) => one.pid === pid && one.command === command),
        );
        expect([left, readdirSync(temporary).filter((name) => name.startsWith('pentad-'))]).toEqual([[], []]);
      });
    },
  };
}

const oneProvider = providerNames()
  .slice(0, 1)
  .flatMap((name) => ['--provider', name]);

test('npm start writes a kubeconfig, env and ready, and Ctrl-C leaves nothing behind', async () => {
  const { npm, file, leavesNothingOf } = start(...oneProvider);
  await npm.until(() => existsSync(file('ready')));
  const listing = await run('sh', ['-c', `. '${file('env')}' && kubectl get crds -o name`], {
    env: { HOME: folder() },
  });
  expect(listing.stdout).toContain('machines.cluster.x-k8s.io');
  expect(readFileSync(file('env'), 'utf8')).toContain(`export KUBECONFIG='${file('kubeconfig')}'`);
  expect(statSync(file('kubeconfig')).mode & 0o777).toBe(0o600);
  const family = await familyOf(npm);
  expect(family.map(({ command }) => command).join()).toMatch(/etcd.*kube-apiserver/);
  // A terminal signals the whole process group.
  process.kill(-npm.pid, 'SIGINT');
  await leavesNothingOf(family);
  expect(existsSync(file('ready'))).toBe(false);
}, 180_000);

test('a SIGKILL halfway through the start leaves nothing behind, and no stale ready file', async () => {
  const { npm, file, leavesNothingOf } = start(...oneProvider);
  writeFileSync(file('ready'), '');
  const family = await npm.until(async () => {
    const members = await familyOf(npm);
    return members.some(({ command }) => command.includes('kube-apiserver')) && members;
  });
  await npm.kill();
  await leavesNothingOf(family);
  expect(existsSync(file('ready'))).toBe(false);
}, 180_000);
