// A tenant can write what is stored in their namespace, so the controller and the planner read only so much of it.
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Event, Lease, Secret } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import { renderReport } from '../src/planner/comments.ts';
import { readablePlanOf } from '../src/plans/readable.ts';
import { evictionOf } from '../src/pods/pod-events.ts';
import { requireQuiet } from '../src/pods/predecessors.ts';
import { Backups } from '../src/state/backups.ts';
import { save } from '../src/storage/document.ts';
import { planLocation } from '../src/storage/locations.ts';
import { readPlainState, secretName, STATE_LABELS } from '../src/tofu/kubernetes-state.ts';

const sandbox = await useSandbox({});
const { client } = sandbox;
const namespace = await sandbox.namespace();

test('a state that unpacks to more than the reader has room for is left to the CLI', async () => {
  const location = { namespace, suffix: 'app', workspace: 'default' };
  const text = JSON.stringify({ version: 4, serial: 7, resources: [] }).padEnd(MIB);
  const data = { tfstate: gzipSync(text).toString('base64') };
  await client.create(Secret, { metadata: { namespace, name: secretName(location) }, data });
  expect(await readPlainState(client, location, MIB)).toMatchObject({ serial: 7 });
  expect(await readPlainState(client, location, MIB - 1)).toBeUndefined();
});

test('of a long plan only the start is read for a comment, which says so even when it has addresses alone', async () => {
  const metadata = { namespace, name: 'app', uid: 'uid', generation: 1 };
  const object = { metadata, spec: {}, status: { plan: { pending: 'plan-main' } } };
  const text = ['first', 'second', 'third'].map((name) => `  # ${name} will be destroyed\n`.padEnd(MIB - 1)).join('\n');
  await save(client, { ...planLocation(object, 'human', 'plan-main'), owner: undefined }, Buffer.from(text));
  expect((await readablePlanOf(client, object, { format: 'human' })) === text).toBe(true);

  const plan = await readablePlanOf(client, object, { format: 'human', maxMiB: 2 });
  const result = { type: 'planned', summary: '3 to destroy' };
  const subject = { marker: '', primary: object, copyName: 'app-pr-1', commit: 'abc', maxLength: 65_000 };
  expect(renderReport({ ...subject, result, plan, showsValues: false, folds: false })).toContain(
    '# first will be destroyed\n# second will be destroyed\n# ... the rest is left out\n',
  );
});

/** A client, and the length of each reply that it has had. */
function measured() {
  const lengths = [];
  const parse = (text) => {
    lengths.push(text.length);
    return JSON.parse(text);
  };
  return { client: client.with({ parse }), lengths };
}

const PADDING = 'x'.repeat(50_000);

test('the copies of a state in many parts are listed, put back and dropped with one part in memory', async () => {
  const { client, lengths } = measured();
  const backups = new Backups(client, await sandbox.namespace());
  const object = { metadata: { namespace, name: 'split' } };
  const refs = ['', '-part-1', '-part-2'].map((part) => ({ namespace, name: `tfstate-default-split${part}` }));
  const dataOf = ({ name }) => ({ tfstate: btoa(name + PADDING) });
  for (const ref of refs) {
    await client.create(Secret, { metadata: ref, data: dataOf(ref) });
    await backups.save(object, ref);
    await client.delete(Secret, ref);
  }
  expect(await backups.of(object)).toHaveLength(3);
  expect(await backups.restore(object)).toBe(true);
  for (const ref of refs) expect((await client.get(Secret, ref)).data).toEqual(dataOf(ref));
  await backups.drop(object);
  expect(await backups.of(object)).toEqual([]);
  expect(Math.max(...lengths)).toBeLessThan(2 * PADDING.length);
});

test("a Pod's Events are read a few at a time", async () => {
  const { client, lengths } = measured();
  const pod = { namespace, name: 'runner', uid: 'pod-uid' };
  for (let second = 10; second < 40; second++) {
    const lastTimestamp = `2026-01-01T00:00:${second === 25 ? 59 : second}Z`;
    const metadata = { namespace, name: `event-${second}`, annotations: { a: PADDING } };
    const event = { metadata, involvedObject: pod, reason: 'Evicted', message: String(second), lastTimestamp };
    await client.create(Event, event);
  }
  expect(await evictionOf(client, pod)).toBe('Evicted: 25');
  expect(Math.max(...lengths)).toBeLessThan(10 * PADDING.length);
});

test("the locks of a namespace are searched for an earlier controller's Pod a few at a time", async () => {
  const { client, lengths } = measured();
  for (let index = 10; index < 40; index++) {
    const annotations = { a: PADDING, 'app.terraform.io/lock-info': JSON.stringify({ Who: `runner@pod-${index}` }) };
    const metadata = { namespace, name: `lock-${index}`, labels: STATE_LABELS, annotations };
    await client.create(Lease, { metadata, spec: { holderIdentity: `id-${index}` } });
  }
  const run = { client, object: { metadata: { namespace, name: 'app' }, spec: {} } };
  await expect(requireQuiet(run, { metadata: { namespace, name: 'pod-39' } })).rejects.toThrow('lock id-39');
  expect(Math.max(...lengths)).toBeLessThan(10 * PADDING.length);
});
