import { expect, test } from '@jest/globals';
import { runPreflight, standInCrd } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { ConfigMap, defineKind, Namespace, ownerReference, Secret } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { ProvisioningCluster, RANCHER_CRDS } from '@pentad/simulator-rancher';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { ClusterctlConfig } from '../src/api/clusterctl-config.ts';
import { Deployment } from '../src/render/kinds.ts';
import { C, FINALIZER, ImportWorld, PROVIDER } from './import-world.ts';
import { deploymentOf, LABEL, ProviderWorld } from './provider-world.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const { client } = sandbox;
const CoreProvider = defineKind({
  apiVersion: 'operator.cluster.x-k8s.io/v1alpha2',
  kind: 'CoreProvider',
  plural: 'coreproviders',
});
const Feature = defineKind({
  apiVersion: 'management.cattle.io/v3',
  kind: 'Feature',
  plural: 'features',
  namespaced: false,
});
await sandbox.installCrds([...RANCHER_CRDS, standInCrd(CoreProvider), standInCrd(Feature)]);

const expectLines = (lines, patterns) => expect(lines).toEqual(patterns.map((each) => expect.stringMatching(each)));

test("preflight blocks on what the Go chart's release would delete, and lists what changes for providers", async () => {
  const world = await ImportWorld.create({ sandbox });
  const annotations = { 'meta.helm.sh/release-name': 'rancher-turtles' };
  await client.patch(Namespace, { name: world.namespace }, { metadata: { annotations } });
  await client.create(ConfigMap, { metadata: { ...world.ref('core-cluster-api-v1.13.3'), annotations } });
  const kept = { ...annotations, 'helm.sh/resource-policy': 'keep' };
  await client.create(ConfigMap, { metadata: { ...world.ref('clusterctl-config'), annotations: kept } });
  const manager = deploymentOf('manager', {
    args: [
      '--leader-elect',
      '--feature-gates=ui-plugin=true,use-caapf=true,agent-tls-mode=true',
      '--insecure-skip-verify',
    ],
  });
  await client.create(Deployment, { ...manager, metadata: world.ref('rancher-turtles-controller-manager') });
  await client.create(CoreProvider, { metadata: world.ref('cluster-api') });
  const spec = { type: 'addon', name: 'fleet', manager: { gracefulShutDown: '5s' } };
  const old = await client.create(CAPIProvider, { metadata: world.ref('old'), spec });
  await client.patch(
    CAPIProvider,
    { ...old.metadata, subresource: 'status' },
    { status: { installedVersion: 'v1.0.0' } },
  );
  await client.create(Secret, { metadata: { ...world.ref('old'), ownerReferences: [ownerReference(old)] } });
  await client.create(CAPIProvider, { metadata: world.ref('fleet'), spec: { type: 'addon' } });
  await client.create(CAPIProvider, { metadata: world.ref('typo'), spec: { type: 'Addon' } });

  const { code, lines } = await runPreflight(sandbox, PROVIDER, world.namespace);
  expect(code).toBe(2);
  expectLines(lines, [
    /^blocker ConfigMap core-cluster-api-v1.13.3: .*resource-policy=keep/,
    /^blocker Namespace .*release rancher-turtles/,
    /^hazard CAPIProvider fleet: .*old also installs addon-fleet/,
    /^hazard CAPIProvider old: .*fleet also installs addon-fleet/,
    /^hazard CAPIProvider old: Its Pods will restart/,
    /^hazard CAPIProvider old: There is no ConfigMap addon-old-v1.0.0/,
    /^hazard CAPIProvider typo: Will be refused/,
    /^hazard CoreProvider cluster-api: .*--cascade=orphan/,
    /^hazard Deployment .*keep it with featureGates.use-caapf=true/,
    /^hazard Deployment .*argument --insecure-skip-verify: keep it in managerArguments/,
    /^ignored CAPIProvider old: spec.manager.gracefulShutDown/,
    /^ignored Deployment .*ui-plugin/,
    /^change Secret old: /,
    ...['fleet', 'old', 'typo'].map((name) => `^takeover CAPIProvider ${name}: `),
  ]);
});

test('preflight names the Pods that will restart, and why', async () => {
  const world = await ProviderWorld.create(sandbox);
  await world.release('drifted', 'v1.0.0', { objects: [deploymentOf('drifted', { args: ['--a'] })] });
  await world.provider('drifted', { version: 'v1.0.0' });
  const labels = { [LABEL]: 'addon-drifted', 'clusterctl.cluster.x-k8s.io': '' };
  const running = deploymentOf('drifted', { image: 'mirror.example.test/drifted:v1.0.0', args: ['--a'] });
  await client.create(Deployment, { ...running, metadata: { ...world.ref('drifted'), labels } });
  expect((await runPreflight(sandbox, PROVIDER, world.namespace)).lines).toContain(
    'change Deployment drifted: Its Pods will restart: manager gets the image localhost/original/drifted:v1.0.0',
  );
});

test("preflight lists what becomes of the Go controller's imports", async () => {
  const world = await ImportWorld.create({ sandbox });
  for (const name of ['twice', 'stuck', 'bare'])
    await world.cluster(name, { login: null, up: false, finalizers: [FINALIZER] });
  const spare = await world.goRecord('twice');
  const ready = await world.goRecord('twice', { ready: true, annotations: {} });
  await world.goRecord('stuck');
  await client.delete(Cluster, world.ref('stuck'));
  const conditions = [{ type: 'ControlPlaneInitialized', status: 'True' }];
  await client.patch(Cluster, { ...world.ref('bare'), subresource: 'status' }, { status: { conditions } });
  await client.create(ProvisioningCluster, { metadata: { ...world.ref('seed-capi'), labels: { [`${C}owned`]: '' } } });
  await client.create(ClusterctlConfig, { metadata: world.ref('clusterctl-config'), spec: {} });
  await client.create(Feature, { metadata: { name: 'turtles' } });
  sandbox.defer(() => client.delete(Feature, { name: 'turtles' }));

  const { code, lines } = await runPreflight(sandbox, PROVIDER, world.namespace);
  expect(code).toBe(0);
  expectLines(lines, [
    /^hazard Cluster seed-capi: .*never delete/,
    `^hazard Cluster twice: Also has the record ${spare.metadata.name}`,
    /^hazard Feature turtles: .*never before/,
    /^ignored ClusterctlConfig .*cattle-turtles-system/,
    /^change Cluster bare: Will be imported/,
    /^change Cluster stuck: Is being deleted/,
    /^change Cluster twice: .*fleet-addon-agent/,
    `^takeover Cluster twice: Keeps its record ${ready.metadata.name}`,
    /^takeover ClusterctlConfig /,
  ]);
});
