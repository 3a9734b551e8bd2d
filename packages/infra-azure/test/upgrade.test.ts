// The fixture is what release 2.0.0 stored, and had built in the simulator, for a cluster with two machines.
import { readFile } from 'node:fs/promises';
import { expect, test } from '@jest/globals';
import { runPreflight } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { Machine } from '@pentad/shared-runtime/cluster-api';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { ANNOTATION, cluster, containing, machine, SUBSCRIPTION, useWorlds } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const createWorld = await useWorlds(sandbox);
const recorded = await readFile(new URL('fixtures/format-1.json', import.meta.url), 'utf8');

/** Stores the recorded objects in a world that the controller does not see yet. `original` is a world to copy. */
async function restore(original = undefined) {
  const world = await createWorld({ watched: false, subscription: original?.subscription });
  const { objects, resources } = JSON.parse(
    recorded.replaceAll('NAMESPACE', (original ?? world).namespace).replaceAll(SUBSCRIPTION, world.subscription),
  );
  if (!original) world.azure.all.load(resources);
  for (const { status, ...object } of objects) {
    const { name } = object.metadata;
    const kind = object.kind === AzureCluster.kind ? AzureCluster : AzureMachine;
    const [data, , owner] = machine(name, {}, name === 'cp' ? { controlPlane: true, failureDomain: '1' } : {});
    delete object.metadata.namespace;
    await world.apply(object, kind === AzureCluster ? cluster()[1] : [data, owner]);
    await world.setStatus(kind, name, status);
  }
  return { world, objects };
}

test.concurrent('its objects get the fields of contract v1beta2 while Azure does not answer', async () => {
  const { world } = await restore();
  world.azure.inject({}, { refuse: { status: 503, code: 'ServiceUnavailable' } }, Infinity);
  await world.watch();
  await sandbox.eventually(async () => {
    const provisioned = { ready: true, initialization: { provisioned: true } };
    expect((await world.get(AzureCluster)).status).toMatchObject(provisioned);
    expect((await world.get(AzureMachine, 'cp')).status).toMatchObject({ ...provisioned, failureDomain: '1' });
  });
});

test.concurrent(
  'it is taken over with no write, a default rule above a Deny waits for a person, and all is deleted in the end',
  async () => {
    const { world } = await restore();
    const outranks = 'allow_ssh, which an earlier release added, outranks your rule deny_all';
    expect((await runPreflight(sandbox, 'infra-azure', world.namespace)).lines).toContainEqual(containing(outranks));
    await world.watch();
    await world.condition(AzureCluster, 'demo', {
      status: 'True',
      reason: 'NeedsAttention',
      message: containing(outranks),
    });
    await world.reread(/subnets/, /extensions/);
    await Promise.all(['cp', 'worker'].map((name) => world.ready(AzureMachine, name)));
    expect(world.azure.writes).toEqual([]);

    await world.annotate(AzureCluster, 'demo', {
      [`${ANNOTATION}-rule-allow_ssh`]: 'default',
      [`${ANNOTATION}-rule-allow_apiserver`]: 'keep',
    });
    const group = world.network('networkSecurityGroups/demo-controlplane-nsg');
    await sandbox.eventually(() =>
      expect(world.azure.get(group).properties.securityRules.map(({ name }) => name)).toEqual([
        'deny_all',
        'allow_apiserver',
      ]),
    );
    await world.remove();
    expect(world.names()).toEqual(['hub', 'shared']);
    expect(world.azure.get(world.hub).properties.virtualNetworkPeerings).toEqual([]);
  },
);

test.concurrent('copies that were made before the upgrade delete nothing of the original', async () => {
  const { world, objects } = await restore();
  const { world: elsewhere } = await restore(world);
  const { metadata, spec } = objects.find((each) => each.metadata.name === 'worker');
  for (const [name, providerID] of [
    ['twin', spec.providerID],
    ['sibling', undefined],
  ]) {
    const [data, copy, owner] = machine(name, { ...spec, providerID });
    Object.assign(copy.metadata, { annotations: metadata.annotations, finalizers: metadata.finalizers });
    await world.apply(data, copy, owner);
  }
  const before = world.snapshot();
  await Promise.all([world.watch(), elsewhere.watch()]);
  await world.condition(AzureMachine, 'twin', { reason: 'OwnedByAnotherCluster' });
  await elsewhere.condition(AzureCluster, 'demo', { reason: 'OwnedByAnotherCluster' });
  await sandbox.eventually(() => world.names().includes('sibling'));
  await Promise.all([world.remove(Machine, 'twin'), world.remove(Machine, 'sibling'), elsewhere.remove()]);
  expect(world.snapshot()).toEqual(before);
});
