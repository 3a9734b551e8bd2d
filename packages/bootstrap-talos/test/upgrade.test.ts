import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { runPreflight } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { Secret } from '@pentad/shared-runtime';
import { Cluster, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { TalosConfig } from '../src/api/resources.ts';
import { documents, PROVIDER, World } from './world.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const KINDS = { Cluster, Machine, MachinePool, TalosConfig, Secret };

/** What the release of format 1 stored, owners first. Its keys are throwaway. */
const objects = JSON.parse(readFileSync(path.join(import.meta.dirname, 'fixtures/format-1.json'), 'utf8'));

async function load(world) {
  const uids = new Map();
  for (const { status, metadata, ...rest } of objects) {
    const { uid, ownerReferences, ...kept } = metadata;
    const owners = ownerReferences?.map((owner) => ({ ...owner, uid: uids.get(owner.uid) }));
    // Admission would no longer let this one in, except from a restore.
    if (kept.name === 'misspelt') kept.labels = { ...kept.labels, 'velero.io/restore-name': 'test' };
    const draft = { ...rest, metadata: { ...kept, namespace: world.namespace, ownerReferences: owners } };
    uids.set(uid, (await world.client.create(KINDS[rest.kind], draft)).metadata.uid);
    if (status) await world.client.patch(KINDS[rest.kind], world.ref(kept.name, 'status'), { status });
  }
}

test('what format 1 stored keeps its keys and configs, and what would differ waits, as preflight has said', async () => {
  const world = await World.create(sandbox, { launch: false });
  await load(world);
  const { lines } = await runPreflight(sandbox, PROVIDER, world.namespace);
  expect(lines).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^blocker TalosConfig misspelt: .*patch-secret/),
      expect.stringMatching(/^hazard TalosConfig stale: .*waits if it differs/),
      expect.stringMatching(/^change TalosConfig cp: status.talosConfig will be cleared/),
    ]),
  );

  await world.launch();
  await world.machine('new', { generateType: 'worker' });
  const tokenOf = async (name) => documents(await world.data(name))[0].machine.token;
  expect(await tokenOf('new')).toBe(await tokenOf('cp'));
  await world.shows('stale', { status: 'False', reason: 'PatchesChanged' });
  await sandbox.eventually(async () => {
    expect((await world.shows('cp', { status: 'True' })).status.talosConfig).toBeUndefined();
    const { metadata } = await world.client.get(Secret, world.ref('pool-bootstrap-data'));
    expect(Object.keys(metadata.annotations)).toContain('talos.bootstrap.cluster.x-k8s.io/patch-digest');
  });
  await world.shows('pool', { status: 'True' });
  // The client config is issued again as its certificate ages.
  for (const { kind, metadata, data } of objects.filter((each) => each.metadata.name !== 'c-talosconfig')) {
    if (kind === 'Secret') expect(await world.client.get(Secret, world.ref(metadata.name))).toMatchObject({ data });
  }
});
