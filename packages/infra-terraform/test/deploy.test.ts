import path from 'node:path';
import { expect, test } from '@jest/globals';
import { freePort, run } from '@pentad/sandbox';
import { usePrivateSandbox } from '@pentad/sandbox/testing';

const sandbox = await usePrivateSandbox();

test('a Go original is found where it runs, though clusterctl would install ours elsewhere', async () => {
  const labels = { app: 'original' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'manager', image: 'original' }] } };
  await sandbox.apply([
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'flux-system' } },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { namespace: 'flux-system', name: 'tofu-controller' },
      spec: { selector: { matchLabels: labels }, template },
    },
  ]);
  // No registry listens there, so nothing is built whatever else is found.
  const PENTAD_REPOSITORY = `127.0.0.1:${await freePort()}/unused`;
  const command = path.join(import.meta.dirname, '../../../tools/release/src/commands/deploy.ts');
  const { code, stderr } = await run(process.execPath, [command, '--provider=infra-terraform', '--with=clusterctl'], {
    env: { HOME: sandbox.directory(), KUBECONFIG: sandbox.kubeconfig, PENTAD_REPOSITORY },
  });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('The Go original of infra-terraform') });
});
