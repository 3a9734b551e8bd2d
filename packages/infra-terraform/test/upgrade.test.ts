import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { runPreflight } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { ConfigMap, Secret } from '@pentad/shared-runtime';
import { Terraform } from '../src/api/resources.ts';
import { condition, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });

/** What the release of format 1 stored. Its plans name their namespace, and need the OpenTofu that made them. */
const { sources, objects } = JSON.parse(readFileSync(path.join(import.meta.dirname, 'fixtures/format-1.json'), 'utf8'));
const world = await World.create(sandbox, { launch: false, namespace: objects[0].metadata.namespace });
const recorded = (kind, name) => objects.find((each) => each.kind === kind && each.metadata.name === name);

const uids = new Map();
for (const [name, files] of Object.entries(sources)) {
  await world.publish(name, files, { revision: objects[0].status.lastAttemptedRevision });
}
for (const { status, metadata, ...rest } of objects) {
  const { uid, ownerReferences, namespace, name, labels, annotations, finalizers } = metadata;
  const kept = { namespace, name, labels, annotations, finalizers };
  const owners = ownerReferences?.map((owner) => ({ ...owner, uid: uids.get(owner.uid) }));
  const kind = { Terraform, Secret, ConfigMap }[rest.kind];
  // One Pod then serves all of an object's passes.
  if (kind === Terraform) rest.spec.alwaysCleanupRunnerPod = false;
  const created = await world.client.create(kind, { ...rest, metadata: { ...kept, ownerReferences: owners } });
  uids.set(uid, created.metadata.uid);
  const generations = { observedGeneration: 1, lastPlannedGeneration: 1 };
  if (status) await world.client.patch(kind, world.ref(kept.name, 'status'), { status: { ...status, ...generations } });
}
const { lines } = await runPreflight(sandbox, PROVIDER, world.namespace);
await world.launch();

const takenOver = (name) =>
  world.settled(
    name,
    ({ status }) => status.lastSuccessfulReconcileAt !== recorded('Terraform', name).status.lastSuccessfulReconcileAt,
  );
async function expectUnchanged(...names) {
  for (const name of names) expect((await world.secret(name)).data).toEqual(recorded('Secret', name).data);
}

test.concurrent('an applied object is taken over with no apply, and can destroy without its inputs', async () => {
  const object = await takenOver('applied');
  expect({ ready: condition(object).status, ...object.status }).toMatchObject({
    ready: 'True',
    state: { owned: true },
  });
  await expectUnchanged('tfstate-default-applied', 'applied');
  await world.client.delete(Secret, world.ref('word'));
  await world.remove('applied');
  expect(await world.resources('applied')).toEqual([]);
});

test.concurrent.each(['pending', 'sequel'])(
  'the waiting plan of %s keeps its ID, and can be approved',
  async (name) => {
    const { pending } = recorded('Terraform', name).status.plan;
    expect((await takenOver(name)).status.plan.pending).toBe(pending);
    await expectUnchanged(`tfstate-default-${name}`, `tfplan-default-${name}`);
    expect((await world.edit(name, { approvePlan: pending })).status.history).toMatchObject([
      { plan: pending, result: 'Succeeded' },
    ]);
  },
);

test.concurrent('a result that a new default would change waits for a person, as preflight has said', async () => {
  expect(lines).toContainEqual(expect.stringMatching(/^change Terraform tfvars: If its module has a \*\.auto\.tfvars/));
  const held = await takenOver('tfvars');
  expect(condition(held).message).toContain('prod.auto.tfvars no longer overrides word');
  await expectUnchanged('tfstate-default-tfvars');
  await world.followAdvice(held);
  await world.reaches('tfvars', 'TerraformAppliedSucceed');
  expect((await world.state('tfvars')).outputs.word.value).toBe('from the spec');
});

test.concurrent('neither of two objects on one state goes on until one adopts it, as preflight has said', async () => {
  expect(lines).toContainEqual(expect.stringMatching(/^hazard Terraform twin: It shares its state with .*other-twin/));
  const [twin] = await Promise.all(['twin', 'other-twin'].map((name) => world.reaches(name, 'OwnedElsewhere')));
  await world.followAdvice(twin);
  expect(condition(await takenOver('twin')).status).toBe('True');
  await expectUnchanged('tfstate-default-twin');
});

// Its fingerprint covers the UID of the plan's Secret, which no fixture can keep.
test.concurrent('a restored plan that had no file is made again, and applied only by its new ID', async () => {
  await takenOver('bare');
  const { status } = await world.edit('bare', { approvePlan: recorded('Terraform', 'bare').status.plan.pending });
  await expectUnchanged('tfstate-default-bare');
  expect(condition(await world.edit('bare', { approvePlan: status.plan.pending })).status).toBe('True');
});
