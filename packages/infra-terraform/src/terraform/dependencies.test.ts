import { expect, test } from '@jest/globals';
import { requireDependencies } from './dependencies.ts';

const ready = (name, dependsOn) => ({
  metadata: { namespace: 'ns', name, generation: 1 },
  spec: { sourceRef: { kind: 'GitRepository', name }, dependsOn: dependsOn.map((name) => ({ namespace: 'ns', name })) },
  status: { observedGeneration: 1, conditions: [{ type: 'Ready', status: 'True' }] },
});

test.each([
  ['pass', [], undefined],
  ['name a cycle', ['a'], 'The dependency ns/d depends on this object: break the cycle'],
])('long lists of dependencies %s without being read again for each entry', (_, last, problem) => {
  const all = [
    ready('a', [...Array(500).fill('b'), 'd']),
    ready('b', Array(500).fill('c')),
    ready('c', []),
    ready('d', last),
  ];
  let [entries, message] = [0, undefined];
  const lookups = {
    objects: { get: ({ name }) => all.find(({ metadata }) => metadata.name === name) },
    dependenciesOf({ spec }) {
      entries += spec.dependsOn.length;
      return spec.dependsOn;
    },
  };
  try {
    requireDependencies(all[0], 'main', lookups);
  } catch (error) {
    ({ message } = error);
  }
  expect(message).toBe(problem);
  expect(entries).toBeLessThan(5000);
});
