import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { defineKind } from '../api/kind.ts';
import { matchesAddress, reasonToHold } from './auto-approval.ts';
import { markOf } from './owner-record.ts';
import { Ownership } from './ownership.ts';
import { isProtected, requireSpeltAnnotations } from './protection.ts';

const kind = defineKind({ apiVersion: 'test.example/v1', kind: 'Thing', plural: 'things' });
const NOON = '2030-01-01T12:00:00Z';
const thing = (metadata = {}) => ({
  apiVersion: kind.apiVersion,
  kind: kind.kind,
  metadata: { namespace: 'a', name: 'prod', uid: 'uid-1', creationTimestamp: NOON, annotations: {}, ...metadata },
});
const copyOf = (object, metadata) => thing({ ...structuredClone(object.metadata), uid: 'uid-2', ...metadata });

function see(object, { cluster = 'first', hasFinalizer = false, paused = false } = {}) {
  let forgot = false;
  const options = { movable: true, forget: () => (forgot = true) };
  const ownership = new Ownership(object, { kind, options, cluster, hasFinalizer });
  if (paused) ownership.handOver(new Date(NOON));
  else ownership.record();
  return { ownership, forgot };
}

describe('ownership', () => {
  test.each([
    ['a restore in place', {}, 'first', { owns: true, confirmed: true, forgot: false }],
    ['a copy under another name', { name: 'copy' }, 'first', { owns: false, confirmed: true, forgot: true }],
    ['a copy in another namespace', { namespace: 'b' }, 'first', { owns: false, confirmed: true, forgot: true }],
    ['a namesake from Git', { annotations: {} }, 'second', { owns: false, confirmed: true, forgot: false }],
    ['a copy on a second cluster', {}, 'second', { owns: true, confirmed: false, forgot: false }],
  ])('%s', (_, metadata, cluster, expected) => {
    const original = thing();
    const { mark } = see(original).ownership;
    const { ownership, forgot } = see(copyOf(original, metadata), { cluster });
    expect({ owns: ownership.owns(mark), confirmed: ownership.confirmed, forgot }).toEqual(expected);
    expect(ownership.owns(undefined)).toBe(false);
  });

  test('a record that is lost comes back the same', () => {
    expect(see(thing(), { hasFinalizer: true }).ownership.mark).toBe(see(thing()).ownership.mark);
  });

  test('only an object that came with a finalizer and no record owns unmarked things, and its copy does not', () => {
    const old = thing();
    see(old, { hasFinalizer: true });
    expect(see(old).ownership.owns(undefined)).toBe(true);
    expect(see(old).ownership.owns('another')).toBe(false);
    expect(see(copyOf(old, { name: 'copy' }), { hasFinalizer: true }).ownership.owns(undefined)).toBe(false);
  });

  test.each([
    ['2030-01-01T12:03:00Z', true],
    ['2030-01-01T11:59:00Z', true],
    ['2030-01-02T12:00:00Z', false],
  ])('an object paused at noon and made elsewhere at %s is confirmed: %p', (creationTimestamp, confirmed) => {
    const original = thing();
    see(original);
    expect(original.metadata.annotations).toHaveProperty(['clusterctl.cluster.x-k8s.io/block-move']);
    see(original, { paused: true });
    expect(Object.keys(original.metadata.annotations)).toEqual(['pentad/owner']);
    const moved = copyOf(original, { creationTimestamp });
    see(moved, { cluster: 'second', paused: true });
    expect(see(moved, { cluster: 'second' }).ownership.confirmed).toBe(confirmed);
    expect(markOf(moved)).toBe(markOf(original));
  });

  test('a pause that has ended hands nothing over, and neither does that of an unconfirmed object', () => {
    const original = thing();
    for (const paused of [false, true, false]) see(original, { paused });
    const second = copyOf(original, {});
    see(second, { cluster: 'second', paused: true });
    expect(see(second, { cluster: 'second' }).ownership.confirmed).toBe(false);
    expect(see(copyOf(second, { uid: 'uid-3' }), { cluster: 'third' }).ownership.confirmed).toBe(false);
  });

  test('adoption needs the UID, gives a mark that the former owner lacks, and ends', () => {
    const original = thing();
    const former = see(original).ownership;
    const copy = copyOf(original, {});
    copy.metadata.annotations['pentad/adopt'] = 'true';
    expect(() => see(copy, { cluster: 'second' }).ownership.requireConfirmed('apply')).toThrow(
      'kubectl annotate things.test.example/prod -n a pentad/adopt=uid-2 --overwrite',
    );
    copy.metadata.annotations['pentad/adopt'] = 'uid-2';
    const { ownership } = see(copy, { cluster: 'second' });
    expect({ confirmed: ownership.confirmed, takes: ownership.owns('any') }).toEqual({ confirmed: true, takes: true });
    ownership.adopted();
    const after = see(copy, { cluster: 'second' }).ownership;
    expect(after).toMatchObject({ confirmed: true, adopting: false, mark: ownership.mark });
    expect(former.owns(after.mark)).toBe(false);
  });
});

describe('annotations', () => {
  test.each([
    [{ 'pentad/protect': 'true' }, true],
    [{ 'pentad/protect': '' }, true],
    [{ 'pentad/protected': 'yes' }, true],
    [{ 'pentad.io/protect': 'true' }, true],
    [{ 'pentad/protect': 'false' }, false],
    [{ 'example.com/protect': 'true' }, false],
  ])('%j protects: %p', (annotations, expected) => {
    expect(isProtected(thing({ annotations }))).toBe(expected);
    expect(isProtected(thing({ labels: annotations }))).toBe(expected);
  });

  test('a near miss stops, and names what was meant', () => {
    const check = (name) => () => requireSpeltAnnotations(thing({ annotations: { [name]: '' } }), ['x.example/replan']);
    expect(check('pentad/Adopt')).toThrow('rename it to pentad/adopt');
    expect(check('x.example/re-plan')).toThrow('rename it to x.example/replan');
    for (const name of ['x.example/replan', 'pentad/owner', 'x.example/team']) expect(check(name)).not.toThrow();
  });
});

describe('the guard on destruction', () => {
  test.each([
    ['azurerm_postgresql_*', 'azurerm_postgresql_server.main', true],
    ['azurerm_postgresql_*', 'module.db["a.b"].azurerm_postgresql_server.main[0]', true],
    ['aws_db_instance', 'aws_db_instance.main', true],
    ['aws_db_instance', 'aws_db_instance_role_association.main', false],
    ['module.db', 'module.db[0].module.inner.aws_db_instance.main', true],
    ['module.db', 'module.dbx.aws_db_instance.main', false],
    ['module.db.aws_db_instance.main', 'module.db["eu"].aws_db_instance.main[1]', true],
    ['aws_instance.web["a"]', 'aws_instance.web["a"]', true],
    ['aws_instance.web["a"]', 'aws_instance.web["b"]', false],
    ['*.data', 'aws_ebs_volume.data', true],
    ['*', 'anything.at_all', true],
  ])('%s against %s: %p', (pattern, address, expected) => {
    expect(matchesAddress(pattern, address)).toBe(expected);
  });

  test('an address matches itself, also with any part replaced by a star', () => {
    const step = fc.stringMatching(/^[a-z_]{1,6}(\[\d\]|\["[a-z.]{1,3}"\])?$/);
    const property = fc.property(fc.array(step, { minLength: 2 }), fc.nat(), fc.nat(9), (steps, at, length) => {
      const address = steps.join('.');
      const start = at % address.length;
      const pattern = `${address.slice(0, start)}*${address.slice(start + length)}`;
      return matchesAddress(address, address) && matchesAddress(pattern, address);
    });
    fc.assert(property, { seed: 14 });
  });

  test('a plan is held past the number, or for a pattern, and never with no policy', () => {
    const destroyed = ['a.one', 'b.two'];
    for (const policy of [undefined, {}, { destroy: 2, protect: ['c.*'] }]) {
      expect(reasonToHold(policy, destroyed)).toBeUndefined();
    }
    expect(reasonToHold({ destroy: 0 }, [])).toBeUndefined();
    expect(reasonToHold({ destroy: 1 }, destroyed)).toMatch(/2 resource.*allows 1: a.one, b.two/);
    expect(reasonToHold({ destroy: 5, protect: ['b'] }, destroyed)).toMatch(/b.two, which "b"/);
  });
});
