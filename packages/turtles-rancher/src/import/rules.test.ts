import { expect, test } from '@jest/globals';
import { nextImportAction } from './next-action.ts';
import { chooseRecord, newRecord } from './record.ts';
import { isControlPlaneUp } from './wanted.ts';

test('being initialized is enough only for a Cluster with no control plane object', () => {
  const status = { conditions: [{ type: 'ControlPlaneInitialized', status: 'True' }] };
  expect([{ status }, { status, spec: { controlPlaneRef: {} } }, {}].map(isControlPlaneUp)).toEqual([
    true,
    false,
    false,
  ]);
});

test('of several records that are not Ready the oldest is used, and never one that is being deleted', () => {
  const record = (name, creationTimestamp, deletionTimestamp) => ({
    metadata: { name, creationTimestamp, deletionTimestamp },
  });
  expect(chooseRecord([record('a', '2003'), record('b', '2002'), record('c', '2001', '2004')]).metadata.name).toBe('b');
});

const LABEL = 'cluster-api.cattle.io/rancher-auto-import';
const clusterWith = (metadata, isUp = true) => ({
  metadata: { namespace: 'a', name: 'b', labels: { [LABEL]: 'true' }, ...metadata },
  status: { conditions: [{ type: 'ControlPlaneAvailable', status: isUp ? 'True' : 'False' }] },
});
const recordOf = (mark, metadata) => {
  const record = newRecord('c-aaaaa', clusterWith(), { mark, externalFleet: false });
  return { ...record, metadata: { ...record.metadata, ...metadata } };
};
const unlabelled = { labels: {}, finalizers: ['capicluster.turtles.cattle.io'] };

test.each([
  ['a wanted Cluster with no record', {}, 'create'],
  ['its control plane is down', { cluster: clusterWith({}, false) }, 'waitForControlPlane'],
  ['it is blocked', { cluster: clusterWith({ annotations: { imported: '' } }) }, 'none'],
  ['nothing asks for it', { cluster: clusterWith({ labels: {} }) }, 'none'],
  ['its Namespace asks', { cluster: clusterWith({ labels: {} }), namespace: clusterWith() }, 'create'],
  ['the label says yes', { cluster: clusterWith({ labels: { [LABEL]: 'yes' } }) }, 'reportMistake'],
  ['the label is misspelt', { cluster: clusterWith({ labels: { [`${LABEL}s`]: 'true' } }) }, 'reportMistake'],
  ['its record is up to date', { records: [recordOf('own')] }, 'keep'],
  ['its record is not', { records: [recordOf('own')], externalFleet: true }, 'update'],
  ['its label has gone since', { cluster: clusterWith(unlabelled), records: [recordOf('own')] }, 'keep'],
  ["the record is a namesake's", { records: [recordOf('other')] }, 'refuse'],
  ['a person adopts that', { records: [recordOf('other')], ownership: { owns: () => true, adopting: true } }, 'update'],
  ['its record is going', { records: [recordOf('own', { deletionTimestamp: '2001' })] }, 'waitForRemoval'],
])('the next action when %s', (_, situation, type) => {
  const ownership = { owns: (mark) => mark === 'own', adopting: false };
  const usual = { cluster: clusterWith(), records: [], ownership, externalFleet: false };
  expect(nextImportAction({ ...usual, ...situation }).type).toBe(type);
});
