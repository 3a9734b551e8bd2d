import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { packProvider, run, writeFiles } from '@pentad/release';
import { Child, usePrivateSandbox } from '@pentad/sandbox/testing';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { loadProvider } from '@pentad/toolchain/providers';
import { providerNames } from '@pentad/toolchain/workspace';
import { copyCheckout, installInto } from './support/checkout.ts';
import { expectToServeMachine, LONE_MACHINE, talos } from './support/talos.ts';

const sandbox = await usePrivateSandbox({ providers: [talos.name] });

async function expectWorkingCommand(folder) {
  const command = path.join(folder, 'node_modules/.bin', talos.name);
  await writeFiles(folder, { 'machine.yaml': formatYamlDocuments(LONE_MACHINE) });
  expect(await run(command, ['render', 'machine.yaml'], { cwd: folder })).toContain('flavor: plain');

  const namespace = await sandbox.namespace();
  const kubeconfig = sandbox.writeKubeconfig({ token: sandbox.provider(talos.name).token });
  const listeners = ['--webhook-port=0', '--health-addr=0', '--diagnostics-address=0'];
  await using controller = new Child(command, [`--kubeconfig=${kubeconfig}`, `--namespace=${namespace}`, ...listeners]);
  await expectToServeMachine(sandbox, namespace);
  expect(await controller.stop()).toMatchObject({ code: 0 });
}

test('the packed tarball installs with no dependencies, renders and serves a Machine', async () => {
  const folder = await installInto(sandbox.directory(), await packProvider(talos, sandbox.directory()), '--offline');
  const { packages } = JSON.parse(await readFile(path.join(folder, 'package-lock.json'), 'utf8'));
  expect(Object.keys(packages)).toEqual(['', 'node_modules/@pentad/bootstrap-talos']);
  await expectWorkingCommand(folder);
});

test("an install from git gives every provider's command, and ours renders and serves a Machine", async () => {
  const repository = sandbox.directory();
  await copyCheckout(repository);
  const folder = await installInto(sandbox.directory(), `git+file://${repository}`);
  expect(await readdir(path.join(folder, 'node_modules/.bin'))).toEqual(
    [...providerNames(), 'kubectl-pentad', 'kubectl-tf', 'pentad', 'tfctl'].sort(),
  );
  const status = ['status', '-A', `--kubeconfig=${sandbox.kubeconfig}`];
  expect(await run(path.join(folder, 'node_modules/.bin/pentad'), status)).toMatch(/^(STATE|Nothing needs attention)/);
  expect(existsSync(path.join(folder, 'node_modules/pentad/tools'))).toBe(false);
  for (const name of providerNames()) {
    const { version } = await loadProvider(name);
    expect(await run(path.join(folder, 'node_modules/.bin', name), ['--version'])).toBe(`${version}\n`);
  }
  await expectWorkingCommand(folder);
});
