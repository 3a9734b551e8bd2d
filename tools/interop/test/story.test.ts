import { expect, test } from '@jest/globals';
import { useManagementCluster } from '@pentad/interop';
import { loadSetup, Narrator } from '@pentad/sandbox';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { endStory, PROVIDERS, tellStory } from '@pentad/story';

const { sandbox } = await useManagementCluster({ providers: PROVIDERS });

test('all five together, under the real core: two clusters share an input, reach Rancher and leave nothing', async () => {
  const namespace = await sandbox.namespace();
  const services = new Map();
  for (const name of PROVIDERS) {
    const setup = await loadSetup(name);
    services.set(name, setup.start ? await sandbox.startServices(setup, { namespace }) : {});
    await sandbox.launch(name, { namespace, services: services.get(name) });
  }
  const narrator = new Narrator(
    () => undefined,
    () => sandbox,
  );
  const setting = { sandbox, narrator, namespace, services };

  await tellStory(setting);
  const provisioned = {
    status: { initialization: { infrastructureProvisioned: true, controlPlaneInitialized: true } },
  };
  expect(await sandbox.client.list(Cluster, { namespace })).toMatchObject([provisioned, provisioned]);
  await endStory(setting);
  expect(await sandbox.client.list(Cluster, { namespace })).toEqual([]);
}, 900_000);
