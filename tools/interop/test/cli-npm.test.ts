import path from 'node:path';
import { expect, test } from '@jest/globals';
import { packProvider, run } from '@pentad/release';
import { usePrivateSandbox } from '@pentad/sandbox/testing';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { installInto } from './support/checkout.ts';

const sandbox = await usePrivateSandbox();

test('the packed command installs with no dependencies, and also runs as a plugin of kubectl', async () => {
  const folder = await installInto(
    sandbox.directory(),
    await packProvider({ name: 'cli' }, sandbox.directory()),
    '--offline',
  );
  await sandbox.client.create(Cluster, { metadata: { namespace: 'default', name: 'resting' }, spec: { paused: true } });
  const env = {
    KUBECONFIG: sandbox.kubeconfig,
    PATH: [path.join(folder, 'node_modules/.bin'), process.env.PATH].join(path.delimiter),
  };
  expect(await run('pentad', ['status'], { env })).toMatch(/Paused +Cluster +resting/);
  expect(await run('kubectl', ['pentad', 'why', 'cluster/resting'], { env })).toContain('spec.paused');
});
