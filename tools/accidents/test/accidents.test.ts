// Each kind's first object lives through every accident in turn, so fix the first test that fails.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { PrivateSandbox } from '@pentad/sandbox';
import { Event, Namespace, PROTECT_ANNOTATION } from '@pentad/shared-runtime';
import { selectProviders } from '@pentad/toolchain/workspace';
import { isData, restorable, restore, wipe } from '../src/backup.ts';
import { followManual } from '../src/manual.ts';
import { hasPlan, Stage } from '../src/stage.ts';
import { Victim } from '../src/victim.ts';

const TIMEOUT_MS = 300_000;
const providers = selectProviders(process.env.PENTAD_PROVIDERS?.split(',')).filter(hasPlan);
const sandboxes = await Promise.all([0, 1].map(() => PrivateSandbox.start({ providers })));
afterAll(() => Promise.all(sandboxes.map((sandbox) => sandbox.stop())));
const [first, second] = sandboxes;
const { client } = first;
const stages = await Promise.all(providers.map((provider) => Stage.start(provider, first, second)));

const cases = stages.flatMap((stage) =>
  stage.plan.subjects.map((subject) => {
    const title = [subject.kind.kind, subject.variant].filter(Boolean).join(' ');
    const at = (cluster, purpose) => {
      const namespace = `${title.toLowerCase().replaceAll(/\W+/g, '-')}-${purpose}`;
      return Victim.at(stage, subject, { ...cluster, namespace });
    };
    return { title, stage, subject, at };
  }),
);

/** After a failure the object is in no known state, so its later tests fail at once with the same cause. */
async function attempt(one, step) {
  if (one.failure) throw new Error(`an earlier step failed: ${one.failure.message.split('\n')[0]}`);
  await step(one).catch((error) => Promise.reject((one.failure = error)));
}
const each = (accident) => cases.forEach((one) => test.concurrent(one.title, () => attempt(one, accident), TIMEOUT_MS));
const prepareAll = (step) => Promise.allSettled(cases.map((one) => attempt(one, step)));

async function build({ at, stage, subject }, purpose) {
  const victim = await at(stage.first, purpose);
  await subject.create(victim.site);
  await victim.reaches('ready');
  const built = await victim.outside();
  expect(built).not.toEqual([]);
  return { victim, built };
}

/** Lets another object do what it will, deletes it, and finds the original's things as they were. */
async function withstands({ victim, built }, other) {
  await other.reaches('ready', 'stopped');
  expect(await victim.outside()).toEqual(expect.arrayContaining(built));
  await other.remove();
  await other.gone();
  await victim.eventually(async () => expect(await victim.outside()).toEqual(built));
  await victim.reaches('ready');
}

async function hasObserved(victim) {
  const { metadata, status } = await victim.find();
  const observed = (await victim.ready())?.observedGeneration ?? status?.observedGeneration;
  expect(observed ?? metadata.generation).toBe(metadata.generation);
}

/** A change may take several steps, with the object ready throughout. Gives what is outside after the last. */
async function atRest(victim) {
  const outside = await victim.eventually(async () => {
    await hasObserved(victim);
    const seen = await victim.outside();
    await sleep(2000);
    expect(await victim.outside()).toEqual(seen);
    expect(victim.subject.isChanging?.(victim.site)).toBeFalsy();
    return seen;
  });
  await victim.reaches('ready');
  return outside;
}

describe('is built', () => each(async (one) => void Object.assign(one, await build(one, 'original'))));

describe('a copy under another name is deleted', () =>
  each(async (one) => {
    const { stage, subject, victim } = one;
    const site = { ...victim.site, name: 'copy' };
    const copy = restorable(await victim.find(), site.namespace);
    copy.metadata.name = site.name;
    await (subject.copy?.(site, copy) ?? client.create(subject.kind, copy));
    await withstands(one, new Victim(stage, subject, site));
  }));

describe('a copy in another namespace is deleted', () =>
  each(async (one) => {
    const other = await one.at(one.stage.first, 'copy');
    await restore(other, (await one.victim.backUp()).toReversed());
    await withstands(one, other);
  }));

describe('its manifests are applied on a second management cluster, and deleted there', () =>
  each(async (one) => {
    one.namesake = await one.at(one.stage.second, 'original');
    await one.subject.create(one.namesake.site);
    await withstands(one, one.namesake);
    await wipe(second.client, await one.namesake.backUp());
  }));

describe('its backup is restored on a second management cluster, and deleted there', () =>
  each(async (one) => {
    await restore(one.namesake, (await one.victim.backUp()).toReversed());
    await withstands(one, one.namesake);
  }));

describe.each(['after', 'before'])('it is restored in place %s its Secrets', (order) => {
  beforeAll(async () => {
    await Promise.all(stages.map((stage) => stage.halt()));
    await prepareAll(async (one) => {
      if (order === 'after') await followManual('Back up', one.victim.site);
      await wipe(client, (one.saved = await one.victim.backUp()));
    });
    await Promise.all(stages.map((stage) => stage.resume()));
  }, TIMEOUT_MS);

  each(async ({ stage, victim, built, saved: all }) => {
    if (order === 'after') await followManual('Restore', victim.site);
    else {
      const saved = all.filter(({ object }) => !stage.plan.remade?.(object));
      await restore(
        victim,
        saved.filter((each) => !isData(each)),
      );
      await victim.reaches('stopped', 'ready');
      await restore(victim, saved.filter(isData));
    }
    await victim.reaches('ready');
    await victim.eventually(async () => expect(await victim.outside()).toEqual(built));
  });
});

describe('etcd goes back to before its last change, under a running controller', () => {
  beforeAll(async () => {
    const goBack = await first.controlPlane.snapshotEtcd();
    await prepareAll(async (one) => {
      const { subject, victim, built } = one;
      await subject.change(victim.site);
      await victim.eventually(async () => expect(await victim.outside()).not.toEqual(built));
      if (subject.adds)
        await victim.eventually(async () => (await victim.outside()).length === built.length + subject.adds);
      one.changed = await atRest(victim);
    });
    await goBack();
  }, TIMEOUT_MS);

  each(async ({ subject, victim, changed }) => {
    await subject.afterRollback?.(victim.site);
    // As Git would bring it back. What the change made must be found, not made again.
    await subject.change(victim.site);
    await victim.eventually(async () => expect(await atRest(victim)).toHaveLength(changed.length));
  });
});

describe('it is deleted while protected, after all that it refers to', () =>
  each(async ({ subject, victim }) => {
    const { site } = victim;
    const protect = (value) =>
      client.patch(subject.kind, site, { metadata: { annotations: { [PROTECT_ANNOTATION]: value } } });
    const before = await victim.outside();
    if (subject.protectable !== false) await protect('true');
    for (const { kind, ref } of subject.refersTo(site)) expect(await client.delete(kind, ref)).toBe(true);
    await victim.remove();
    if (subject.protectable !== false) {
      await victim.eventually(async () => {
        const events = await client.list(Event, { namespace: site.namespace });
        expect(events.map(({ reason }) => reason)).toContain('DeletionProtected');
      });
      expect(await victim.outside()).toEqual(before);
      await protect(null);
    }
    await victim.gone();
    await victim.eventually(async () => expect(await victim.outside()).toEqual([]));
  }));

describe('its namespace is deleted', () =>
  each(async (one) => {
    const { victim } = await build(one, 'doomed');
    await client.delete(Namespace, { name: victim.site.namespace });
    await one.subject.afterNamespaceDeletion?.(victim.site);
    await victim.gone();
    await victim.eventually(async () => expect(await victim.outside()).toEqual([]));
    // No finalizer of ours is left on anything.
    await victim.eventually(async () => expect(await victim.backUp()).toEqual([]));
  }));
