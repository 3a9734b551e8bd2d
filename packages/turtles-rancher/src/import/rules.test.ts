import { expect, test } from '@jest/globals';
import { chooseRecord } from './record.ts';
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
