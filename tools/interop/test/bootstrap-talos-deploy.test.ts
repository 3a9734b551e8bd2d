import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment, useManagementCluster } from '@pentad/interop';
import { crane, run } from '@pentad/release';
import { PrivateSandbox, startRegistry } from '@pentad/sandbox';
import { ROOT } from '@pentad/toolchain/workspace';
import { SHELL } from './support/checkout.ts';
import { OWN_PLATFORM, pushBase, unpack } from './support/registry.ts';
import { expectToServeMachine, talos } from './support/talos.ts';

const cluster = await useManagementCluster({ core: 'stand-in' });
const { sandbox } = cluster;
const registry = await startRegistry(sandbox);
const settings = { PENTAD_BASE_IMAGE: await pushBase(sandbox, `${registry}/base:24`), PENTAD_PLATFORMS: OWN_PLATFORM };
const shell = (script, env) => run('bash', ['-euc', script], { cwd: ROOT, env: { ...SHELL, ...settings, ...env } });

test('the command that the page on installing opens with gives a provider that serves a Machine', async () => {
  const [, script] = /^```sh\n([^]*?)^```/m.exec(await readFile(path.join(ROOT, 'docs/install.md'), 'utf8'));
  await shell(script.replace('registry.example', registry), { KUBECONFIG: sandbox.kubeconfig });
  const { namespace, deployment: name } = talos.install;
  const { spec } = await sandbox.client.get(Deployment, { namespace, name });
  await cluster.runProvider(talos, { namespace, image: await unpack(sandbox, spec.template.spec.containers[0].image) });
  await expectToServeMachine(sandbox, await sandbox.namespace());
});

test('all that a cluster lacks is named before anything is built', async () => {
  await using bare = await PrivateSandbox.start({ core: false });
  const env = { KUBECONFIG: bare.kubeconfig, PENTAD_REPOSITORY: `${registry}/unused` };
  await expect(shell('npm run deploy -- --provider bootstrap-talos', env)).rejects.toThrow(
    /needs cert-manager.*\n.*needs Cluster API core/,
  );
  expect(await crane('catalog', registry)).not.toContain('unused');
});

test("an archive for an air gap carries the mirror's name", async () => {
  const output = sandbox.directory();
  await shell(`npm run deploy -- --provider bootstrap-talos --archives --output ${output}`, {
    PENTAD_REPOSITORY: 'mirror.example/pentad',
  });
  const archive = path.join(output, `images/bootstrap-talos-${path.basename(OWN_PLATFORM)}.tar`);
  const [{ RepoTags }] = JSON.parse(await run('tar', ['-xOf', archive, 'manifest.json']));
  expect(RepoTags).toEqual([`mirror.example/pentad/bootstrap-talos:v${talos.version}`]);
});
