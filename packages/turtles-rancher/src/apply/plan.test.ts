import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { mergedImages } from '../clusterctl/config.ts';
import { render } from '../render/render.ts';
import { planChanges } from './plan.ts';

const claimant = { label: 'addon-a', otherLabels: ['addon-b'], adopting: false };
const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'x' } };
const heldBy = (label) => ({ ...role, metadata: { name: 'x', labels: { 'cluster.x-k8s.io/provider': label } } });
const crd = { ...role, apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

test.each([
  ['is missing', {}, 'changes'],
  ['is as it was applied', { entry: {}, isIntact: true }, 'unchanged'],
  ['has drifted', { entry: {}, live: role }, 'changes'],
  ['has our label', { live: heldBy('addon-a') }, 'changes'],
  ['is shipped by another provider too', { live: heldBy('addon-b') }, 'sharedWith'],
  ['was made by hand', { live: role }, 'foreign'],
  ["is another installer's", { live: heldBy('addon-c') }, 'foreign'],
  ['is a CRD that outlived its provider', { object: crd, live: crd }, 'changes'],
])('the plan for an object that %s', (_, observed, list) => {
  const plan = planChanges([{ object: role, isIntact: false, ...observed }], claimant);
  expect(Object.keys(plan).filter((key) => plan[key].length > 0)).toEqual([list]);
});

const BUNDLED = ['--leader-elect', '--v=2', '--feature-gates=B=true,A=true'];
const deploymentWith = (image, args) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'manager' },
  spec: { template: { spec: { containers: [{ name: 'manager', image, args }] } } },
});

/** The Go operator's rules: only `key=` is replaced, and the entries of a map come in any order. */
function operatorArguments({ containerArgs, manager }, shuffle) {
  const args = [...BUNDLED];
  const set = (key, value) => {
    const at = args.findIndex((arg) => arg.startsWith(`${key}=`));
    args.splice(at < 0 ? args.length : at, 1, `${key}=${value}`);
  };
  const setAll = (map = {}) => shuffle(Object.entries(map)).forEach(([key, value]) => set(key, value));
  setAll(containerArgs);
  const { leaderElection: election, featureGates = {} } = manager;
  if (manager.maxConcurrentReconciles) set('--max-concurrent-reconciles', manager.maxConcurrentReconciles);
  if (election) set('--leader-elect', election.leaderElect);
  if (election?.leaderElect && election.leaseDuration) set('--leader-elect-lease-duration', '90s');
  if (manager.syncPeriod) set('--sync-period', '600s');
  if (![undefined, 1].includes(manager.verbosity)) set('--v', manager.verbosity);
  const gates = Object.entries({ A: true, B: true, ...featureGates }).map((pair) => pair.join('='));
  if (Object.keys(featureGates).length > 0) set('--feature-gates', gates.sort().join());
  setAll(manager.additionalArgs);
  return args;
}

const mapOf = (keys, value) => fc.dictionary(fc.constantFrom(...keys), value, { noNullPrototype: true });
const overrides = fc.record({
  containerArgs: mapOf(['--leader-elect', '--v', '--sync-period', '--x', '--y'], fc.constantFrom('1', 'false')),
  manager: fc.record(
    {
      maxConcurrentReconciles: fc.integer({ min: 1, max: 9 }),
      leaderElection: fc.record({ leaderElect: fc.boolean(), leaseDuration: fc.constantFrom(undefined, '1m30s') }),
      syncPeriod: fc.constant('10m'),
      verbosity: fc.nat(4),
      featureGates: mapOf(['A', 'C', 'D'], fc.boolean()),
      additionalArgs: mapOf(['--p', '--q', '--r'], fc.constant('z')),
    },
    { requiredKeys: [] },
  ),
});

test.each([
  ['community', '', 'ghcr.io/rancher/rke2:v1'],
  ['community', 'mirror.test', 'ghcr.io/rancher/rke2:v1'],
  ['prime', '', 'registry.rancher.com/rancher/rke2:v1'],
  ['prime', 'mirror.test', 'mirror.test/rancher/rke2:v1'],
])('a takeover from the %s build, with the registry "%s", changes no Pod template', (build, registry, image) => {
  const images = mergedImages({ build }, registry);
  const property = fc.property(overrides, fc.infiniteStream(fc.nat()), (chosen, stream) => {
    const shuffle = (list) =>
      list
        .map((item) => [stream.next().value, item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item);
    const live = deploymentWith(image, operatorArguments(chosen, shuffle));
    const deployment = { containers: [{ name: 'manager', args: chosen.containerArgs }] };
    const provider = {
      metadata: { namespace: 'a', name: 'rke2' },
      spec: { type: 'bootstrap', deployment, manager: chosen.manager },
    };
    const bundle = [deploymentWith('ghcr.io/rancher/rke2:v1', BUNDLED)];
    const [object] = render(bundle, { provider, images, isNamespaced: () => true, rancherCertificates: false });
    const [change] = planChanges([{ object, live, entry: {} }], claimant).changes;
    expect(change.object.spec.template).toEqual(live.spec.template);
  });
  fc.assert(property, { seed: 21, numRuns: 150 });
});
