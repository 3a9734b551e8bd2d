import { expect, test } from '@jest/globals';
import { ConfigMap, Namespace, Secret } from '../src/api/builtin.ts';
import { beside } from '../src/api/object.ts';
import { ownerReference } from '../src/api/owners.ts';
import { findCondition } from '../src/conditions/condition.ts';
import { holdWhileNeeded, isNamespaceTerminating, neededBy } from '../src/safety/holds.ts';
import { ensureOwner } from '../src/safety/restore.ts';
import { admin, control, eventually, manage, scene, Widget } from './harness.ts';

const FINALIZER = 'test.example/outside';
const HOLD = 'test.pentad/clean-up';
const ready = async (s, name?) => findCondition((await s.get(name)).status?.conditions, 'Ready');

function owning(cleaned, more = {}) {
  const cleanup = ({ object, ownership }) => void cleaned.push([object.metadata.name, ownership.confirmed]);
  const finalizer = { name: FINALIZER, cleanup };
  return { status: { owned: ['Ready', 'Paused'] }, ownership: {}, finalizer, reconcile() {}, ...more };
}

test.concurrent('the record is stored with the finalizer, and costs no write afterwards', async () => {
  const s = await scene();
  await s.create();
  const { ran, controller } = await control(s, owning([]));
  await ran(1);
  controller.enqueue(s.ref());
  await ran(2);
  expect(s.writes().filter((write) => write === 'patch widgets')).toHaveLength(1);
  const { annotations, uid } = (await s.get()).metadata;
  expect(JSON.parse(annotations['pentad/owner'])).toEqual({ id: uid, subject: expect.any(String), cluster: 'first' });
});

test.concurrent('protection holds a deletion until the annotation goes', async () => {
  const s = await scene();
  const cleaned = [];
  await s.create('a', {}, { annotations: { 'pentad/protect': 'true' } });
  await (await control(s, owning(cleaned))).ran(1);
  await s.remove();
  await eventually(async () => (await ready(s)).reason === 'DeletionProtected');
  expect(cleaned).toEqual([]);
  await s.patch('a', { metadata: { annotations: { 'pentad/protect': null } } });
  await s.gone();
  expect(cleaned).toEqual([['a', true]]);
});

test.concurrent('an object that is deleted while paused says so', async () => {
  const s = await scene();
  await s.create();
  const paused = ({ spec }) => (spec.size ? 'It has a size' : undefined);
  await (await control(s, owning([], { paused }))).ran(1);
  await s.patch('a', { spec: { size: 1 } });
  await s.remove();
  await eventually(async () => expect(await ready(s)).toMatchObject({ status: 'False', reason: 'DeletionPaused' }));
});

test.concurrent('a restored object that the collector deletes for its stale owner destroys nothing', async () => {
  const s = await scene();
  const cleaned = [];
  const owner = ownerReference(await admin.create(ConfigMap, { metadata: s.ref('owner') }));
  await s.create('stale', {}, { finalizers: [FINALIZER], ownerReferences: [{ ...owner, uid: 'of-a-former-life' }] });
  await s.create('sound', {}, { finalizers: [FINALIZER], ownerReferences: [owner] });
  await s.remove('sound');
  await control(s, owning(cleaned));
  await Promise.all([s.gone('stale'), s.gone('sound')]);
  expect(Object.fromEntries(cleaned)).toEqual({ stale: false, sound: true });
});

test.concurrent('ensureOwner replaces a namesake, keeps other owners, and then writes nothing', async () => {
  const s = await scene();
  const [owner, other] = (await Promise.all([s.create('owner'), s.create('other')])).map(ownerReference);
  const ownerReferences = [{ ...owner, apiVersion: 'runtime.test.example/v0' }, other];
  await admin.create(Secret, { metadata: { ...s.ref(), ownerReferences } });
  for (let round = 0; round < 2; round++) {
    await ensureOwner(s.client, { kind: Secret, object: await admin.get(Secret, s.ref()) }, owner);
  }
  expect((await admin.get(Secret, s.ref())).metadata.ownerReferences).toEqual([owner, other]);
  expect(s.writes()).toEqual(['patch secrets']);
});

test.concurrent('what a clean-up needs outlives its namespace, and is released when nothing needs it', async () => {
  const s = await scene();
  const finalizersOf = async (name) => (await admin.get(Secret, s.ref(name))).metadata.finalizers;
  for (const name of ['old', 'new', 'unused']) await admin.create(Secret, { metadata: s.ref(name) });
  const widget = await s.create('a', { secret: 'old' }, { finalizers: [FINALIZER] });
  const { manager, start } = manage(s);
  const needs = [neededBy(manager.informer(Widget), (user) => [beside(user, user.spec.secret)])];
  manager.control(holdWhileNeeded({ finalizer: HOLD, held: manager.metadataInformer(Secret), needs }));
  start();
  await eventually(async () => expect(await finalizersOf('old')).toEqual([HOLD]));
  await s.patch('a', { spec: { secret: 'new' } });
  await eventually(async () => {
    expect({ old: await finalizersOf('old'), new: await finalizersOf('new') }).toEqual({ new: [HOLD] });
  });
  expect(await isNamespaceTerminating(admin, widget)).toBe(false);

  await admin.delete(Namespace, { name: s.namespace });
  await eventually(async () => !(await admin.find(Secret, s.ref('unused'))));
  expect(await isNamespaceTerminating(admin, widget)).toBe(true);
  expect(await finalizersOf('new')).toEqual([HOLD]);
  await s.patch('a', { metadata: { finalizers: null } });
  await eventually(async () => !(await admin.find(Secret, s.ref('new'))));
});
