import path from 'node:path';
import { expect, test } from '@jest/globals';
import { chosenProviders, Deployment, foreignCrds, useManagementCluster } from '@pentad/interop';
import { CustomResourceDefinition, resourceName } from '@pentad/shared-runtime';
import { ROOT } from '@pentad/toolchain/workspace';
import { expectSoundPod } from './support/pods.ts';

const providers = await chosenProviders();
const cluster = await useManagementCluster({ core: 'stand-in', crds: await foreignCrds(providers) });
const { client } = cluster.sandbox;

test.each(providers.map((provider) => [provider.name, provider]))(
  'the chart of %s installs, runs as rendered with an IPv6 service host, and leaves its CRDs behind',
  async (name, provider) => {
    const { namespace, prefix, deployment } = provider.install;
    await cluster.helm(
      'install',
      prefix,
      path.join(ROOT, 'charts', name),
      '--namespace',
      namespace,
      '--create-namespace',
    );
    await expectSoundPod(cluster, await cluster.runProvider(provider, { namespace, serviceHost: '::1' }));

    await cluster.helm('uninstall', prefix, '--namespace', namespace);
    expect(await client.find(Deployment, { namespace, name: deployment })).toBeUndefined();
    for (const resource of provider.resources) {
      const { metadata } = await client.get(CustomResourceDefinition, { name: resourceName(resource) });
      expect(metadata.deletionTimestamp).toBeUndefined();
    }
  },
);
