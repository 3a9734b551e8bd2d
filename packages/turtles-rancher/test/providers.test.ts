import { describe, expect, test } from '@jest/globals';
import { standInCrd } from '@pentad/sandbox';
import { usePrivateSandbox } from '@pentad/sandbox/testing';
import { ConfigMap, encodeSecretData, Event, Namespace, Secret } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import { ClusterctlConfig } from '../src/api/clusterctl-config.ts';
import { Certificate, ClusterRole, Deployment, Issuer } from '../src/render/kinds.ts';
import { AwsIdentity } from '../src/translation/aws-identity.ts';
import { ImportWorld, PROVIDER } from './import-world.ts';
import { testRestarts } from './provider-restarts.ts';
import { deploymentOf, LABEL, metadataFile, ProviderWorld, roleOf, WITH_CERT_MANAGER } from './provider-world.ts';
import { testSafety } from './provider-safety.ts';
import { testRealBundle } from './real-bundle.ts';
import { startWebServer } from './web-server.ts';

// A cluster of its own: it has no Rancher until the last tests.
const sandbox = await usePrivateSandbox({
  core: false,
  providers: [PROVIDER],
  crds: [Certificate, Issuer, AwsIdentity].map((kind) => standInCrd(kind)),
});
const { client } = sandbox;
const [world, web] = await Promise.all([ProviderWorld.create(sandbox), startWebServer(sandbox)]);
const HOME = { namespace: 'cattle-turtles-system', name: 'clusterctl-config' };

const launch = (args, options) => sandbox.launch(PROVIDER, { args: ['--sync-period=0', ...args], ...options });
const configure = (spec) => client.apply(ClusterctlConfig, { metadata: HOME, spec });

const controller = await launch([...WITH_CERT_MANAGER, '--feature-gates=rancher-credential-translation=true']);
// It has started without Cluster API.
await sandbox.installCrds([standInCrd(Cluster)]);

test('a provider waits for a core whose Deployments are all available', async () => {
  await world.release('early', 'v1.0.0');
  await world.provider('early');
  expect(
    (await world.refused('early', 'PreflightCheckPassed', 'WaitingForCoreProviderReady', 'create one')).status.phase,
  ).toBe('Pending');
  await world.release('cluster-api', 'v1.13.3', { objects: [deploymentOf('cluster-api'), deploymentOf('helper')] });
  await world.provider('cluster-api', { type: 'core' });
  await world.installed('cluster-api', 'v1.13.3');
  await world.available('cluster-api');
  await world.refused('cluster-api', 'Ready', 'NoDeploymentAvailableConditionReason', 'helper');
  await world.available('helper', 'False');
  await world.refused('cluster-api', 'Ready', 'MinimumReplicasUnavailable');
  expect(await world.deployment('early')).toBeUndefined();
  await world.available('helper');
  await world.installed('early');
  expect((await world.container('cluster-api')).image).toBe('rancher/cluster-api:v1.0.0');
});

describe('applying', () => {
  test.concurrent(
    'a deleted role comes back and an edited one is repaired, but what other controllers fill in stays',
    async () => {
      const aggregated = {
        ...roleOf('drift-all'),
        rules: [],
        aggregationRule: { clusterRoleSelectors: [{ matchLabels: { [LABEL]: 'addon-drift' } }] },
      };
      await world.release('drift', 'v1.0.0', { objects: [roleOf('drift'), aggregated, deploymentOf('drift')] });
      await world.provider('drift');
      await world.installed('drift');
      const hasRules = (name) =>
        sandbox.eventually(async () =>
          expect((await client.get(ClusterRole, { name })).rules).toEqual(roleOf('').rules),
        );
      await hasRules('drift-all');
      await client.delete(ClusterRole, { name: 'drift' });
      await hasRules('drift');
      await client.patch(ClusterRole, { name: 'drift' }, { rules: roleOf('', ['*']).rules });
      await hasRules('drift');
      await client.patch(Deployment, world.ref('drift'), [
        { op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'other' },
      ]);
      await world.runs('drift', { image: 'localhost/original/drift:v1.0.0' });
      expect(await sandbox.audit.writes({ user: controller.user, name: 'drift-all' })).toHaveLength(1);

      await world.remove('drift');
      expect(await world.labelled('addon-drift')).toEqual([]);
      expect(await client.find(ConfigMap, world.ref('drift-v1.0.0'))).toBeDefined();
    },
  );

  test.concurrent(
    'a failed upgrade leaves the old version running and repaired, and only an immutable field has an object recreated',
    async () => {
      const next = (objects) => world.release('careful', 'v1.1.0', { objects });
      await world.release('careful', 'v1.0.0');
      await world.provider('careful');
      await world.installed('careful');
      await world.available('careful');
      const running = await world.deployment('careful');
      const failed = (text) => world.refused('careful', 'ProviderUpgraded', 'ComponentsUpgradeError', text);
      await world.change('careful', { version: 'v1.1.0' });
      await failed('has the version v1.1.0');
      await next([deploymentOf('careful', { args: ['${ZULU}', '${ALPHA}'] })]);
      await failed(`have no value: ALPHA, ZULU. Add them to the Secret ${world.namespace}/careful`);
      await next([
        deploymentOf('careful', { version: 'new' }),
        { apiVersion: 'example.com/v1', kind: 'Unheard', metadata: { name: 'x' } },
      ]);
      await failed('does not serve Unheard');
      await next([deploymentOf('careful', { version: 'new' }), roleOf('careful', [])]);
      await failed('ClusterRole careful');
      await next([deploymentOf('careful', { app: 'renamed', imagePullPolicy: 'Sometimes' })]);
      await failed('Sometimes');
      expect(await world.deployment('careful')).toEqual(running);
      expect((await world.condition('careful', 'Ready', { status: 'True' })).status.installedVersion).toBe('v1.0.0');

      await client.delete(Deployment, running.metadata);
      await sandbox.eventually(async () => expect((await world.deployment('careful')).spec).toEqual(running.spec));

      await next([deploymentOf('careful', { app: 'renamed' })]);
      await world.installed('careful', 'v1.1.0');
      expect((await world.deployment('careful')).spec.selector.matchLabels).toEqual({ app: 'renamed' });
      await world.change('careful', { version: 'v1.0.0' });
      await world.refused('careful', 'PreflightCheckPassed', 'UnsupportedProviderDowngradeReason');
      await world.remove('careful');
    },
  );

  test.concurrent(
    "what holds users' data is neither pruned, deleted nor owned, however it got into the bundle",
    async () => {
      const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
      const precious = [
        { apiVersion: Cluster.apiVersion, kind: 'Cluster', metadata: { name: 'precious' } },
        { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'precious' }, spec: claim },
      ];
      const home = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: world.namespace } };
      const patch = '{apiVersion: v1, kind: Namespace, rules: null}';
      await world.release('keeper', 'v1.0.0', { objects: [home, ...precious, roleOf('precious')] });
      await world.release('keeper', 'v1.1.0', { objects: [precious[0], roleOf('keeper')] });
      await world.provider('keeper', { version: 'v1.0.0', patches: [{ patch, target: { kind: 'ClusterRole' } }] });
      await world.installed('keeper');
      await world.change('keeper', { version: 'v1.1.0', patches: null });
      await world.installed('keeper', 'v1.1.0');
      await world.remove('keeper');
      for (const object of [...precious, home, { ...home, metadata: { name: 'precious' } }]) {
        const { metadata } = await client.get(await client.discover(object), world.ref(object.metadata.name));
        expect([object.kind, metadata.deletionTimestamp ?? metadata.ownerReferences]).toEqual([object.kind, undefined]);
      }
    },
  );

  test("core's upgrade takes other providers' contracts from their status, with their ConfigMaps gone", async () => {
    await client.delete(ConfigMap, world.ref('early-v1.0.0'));
    const objects = [deploymentOf('cluster-api'), deploymentOf('helper')];
    await world.release('cluster-api', 'v1.14.0', { objects, metadata: metadataFile(() => 'v1beta1') });
    await world.change('cluster-api', { version: 'v1.14.0' });
    await world.refused(
      'cluster-api',
      'ProviderUpgraded',
      'ComponentsUpgradeError',
      'under a core of contract v1beta1',
    );
    await world.release('cluster-api', 'v1.14.0', { objects });
    await world.installed('cluster-api', 'v1.14.0');
    await world.remove('early');
  });

  test('of two providers with one name the newer fails, and deleting it removes nothing', async () => {
    await world.release('twin', 'v1.0.0', { objects: [roleOf('twin')] });
    await world.provider('twin');
    await world.installed('twin');
    const other = await ProviderWorld.create(sandbox);
    await other.provider('another-name', { name: 'twin' });
    await other.refused('another-name', 'PreflightCheckPassed', 'MoreThanOneExists', `${world.namespace}/twin`);
    await other.remove('another-name');
    expect(await sandbox.audit.writes({ verb: 'delete', resource: 'clusterroles', name: 'twin' })).toEqual([]);
  });

  test.concurrent(
    'a provider that clusterctl installed in another namespace keeps its roles, until its Deployment goes',
    async () => {
      const labels = { [LABEL]: 'addon-theirs', 'clusterctl.cluster.x-k8s.io': '' };
      const metadata = { namespace: await sandbox.namespace(), name: 'theirs', labels };
      await sandbox.apply([deploymentOf('theirs'), roleOf('theirs')].map((object) => ({ ...object, metadata })));
      await world.release('theirs', 'v1.0.0');
      await world.provider('theirs', { patches: [{ patch: '{}', target: { kind: 'Deploymnet' } }] });
      await world.refused('theirs', 'Ready', 'MoreThanOneExists', `in the namespace ${metadata.namespace}`);
      expect(await client.find(ClusterRole, { name: 'theirs' })).toBeDefined();
      await client.delete(Deployment, metadata);
      await world.installed('theirs');
      await world.event('theirs', 'PatchMatchesNothing');
      await world.remove('theirs');
    },
  );

  test('an object that two bundles share stays with the first, and passes to the second', async () => {
    await world.release('sharer', 'v1.0.0', { objects: [roleOf('twin', ['list'])] });
    await world.provider('sharer');
    await world.installed('sharer');
    const holder = async () => (await client.get(ClusterRole, { name: 'twin' })).metadata.labels[LABEL];
    expect(await holder()).toBe('addon-twin');
    await world.remove('twin');
    await sandbox.eventually(async () => expect(await holder()).toBe('addon-sharer'));
    await world.remove('sharer');
  });

  test.concurrent.each([
    ['mistyped', { type: 'InfrastructureProvider' }, 'ProviderInstalled', 'UnknownProvider'],
    ['zeroed', { version: 'v01.0.0' }, 'PreflightCheckPassed', 'IncorrectVersionFormat'],
    ['misnamed', { type: 'core' }, 'PreflightCheckPassed', 'IncorrectCoreProviderNameReason'],
    ['unheard', { fetchConfig: undefined }, 'PreflightCheckPassed', 'FetchConfigValidationError'],
    [
      'customized',
      { deployment: { containers: [{ name: 'absent' }] } },
      'ProviderInstalled',
      'ComponentsCustomizationError',
    ],
    ['patched', { patches: [{ patch: '[{op: remove, path: /absent}]' }] }, 'ProviderInstalled', 'ComponentsPatchError'],
  ])('a provider that is refused says why, and installs nothing: %s', async (name, spec, type, reason) => {
    await world.release(name, 'v1.0.0');
    await world.provider(name, spec);
    await world.refused(name, type, reason);
    await world.refused(name, 'Ready', reason);
    expect(await world.deployment(name)).toBeUndefined();
    await world.remove(name);
  });

  test.each([
    [{ version: '1.0.0' }, 'version must look like'],
    [{ fetchConfig: { url: 'a', oci: 'b' } }, 'set one of'],
    [{ patches: [], manifestPatches: [] }, 'not both'],
    [{ credentials: { rancherCloudCredentialNamespaceName: 'bare' } }, '<namespace>:<name>'],
  ])('the API server refuses %j', (spec, text) => expect(world.provider('invalid', spec)).rejects.toThrow(text));
});

describe('variables', () => {
  test.concurrent(
    'a cloud credential becomes variables, follows rotation, and never reaches status or Events',
    async () => {
      const credential = (secretKey) =>
        client.apply(Secret, {
          metadata: {
            namespace: 'cattle-global-data',
            name: 'cc-1',
            annotations: { 'field.cattle.io/name': 'mine', 'provisioning.cattle.io/driver': 'aws' },
          },
          data: encodeSecretData({
            'amazonec2credentialConfig-accessKey': 'key-id-1',
            'amazonec2credentialConfig-secretKey': secretKey,
          }),
        });
      const filled = {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'filled' },
        stringData: { key: '${AWS_SECRET_ACCESS_KEY}' },
      };
      await world.release('aws', 'v1.0.0', { objects: [filled] });
      await world.provider('aws', { type: 'infrastructure', credentials: { rancherCloudCredential: 'mine' } });
      await world.refused(
        'aws',
        'RancherCredentialsSecretMapped',
        'RancherCredentialSourceMissing',
        'correct spec.credentials',
      );
      await client.create(Namespace, { metadata: { name: 'cattle-global-data' } });
      await credential('top-secret-1');
      await world.installed('aws');
      await world.refused('aws', 'RancherCredentialsSecretMapped', 'RancherCredentialKeyMissing', 'defaultRegion');
      await credential('top-secret-2');
      await sandbox.eventually(async () => expect(await world.secret('filled')).toEqual({ key: 'top-secret-2' }));

      await world.release('aws', 'v1.0.0', {
        objects: [deploymentOf('aws', { imagePullPolicy: '${AWS_SECRET_ACCESS_KEY}' })],
      });
      const { status } = await world.refused('aws', 'ProviderInstalled', 'InstallFailed', '<AWS_SECRET_ACCESS_KEY>');
      const said =
        JSON.stringify([status, await client.list(Event, { namespace: world.namespace })]) + controller.output;
      expect(said).not.toMatch(/top-secret|key-id-1/);
      await world.remove('aws');
    },
  );

  test.concurrent(
    "a user's Secret keeps its own keys, loses ours when they go, and outlives the provider",
    async () => {
      await client.create(Secret, { metadata: world.ref('mine'), data: encodeSecretData({ OWN: 'theirs' }) });
      await world.release('vars', 'v1.0.0', {
        objects: [deploymentOf('vars', { args: ['${OWN}', '${EXTRA:=none}', '${HOME:=unset}'] })],
      });
      await world.provider('vars', {
        configSecret: { name: 'mine', namespace: 'elsewhere' },
        variables: { EXTRA: 'ours' },
      });
      await world.runs('vars', { args: ['theirs', 'ours', 'unset'] });
      await world.condition('vars', 'ProviderInstalled', {
        message: 'These have no effect: spec.configSecret.namespace',
      });
      await world.change('vars', { variables: null });
      await world.runs('vars', { args: ['theirs', 'none', 'unset'] });
      await world.remove('vars');
      expect(await world.secret('mine')).toEqual({ OWN: 'theirs' });
      expect((await client.get(Secret, world.ref('mine'))).metadata.ownerReferences).toBeUndefined();
    },
  );
});

test('a ClusterctlConfig acts at once: its pin moves or advises, a higher version is honoured, and it is published', async () => {
  const pin = (version, images) =>
    configure({
      providers: [{ name: 'pinned', type: 'AddonProvider', url: `${web.url}/pinned/${version}/c.yaml` }],
      images,
    });
  const says = (reason) => world.condition('pinned', 'CheckLatestVersionTime', { reason });
  for (const version of ['v1.0.0', 'v1.1.0', 'v1.2.0']) await world.release('pinned', version);
  await world.provider('pinned', { version: 'v1.0.0' });
  await client.create(ClusterctlConfig, { metadata: world.ref(HOME.name), spec: {} });
  expect((await world.event(HOME.name, 'WrongNamespace')).message).toContain(HOME.namespace);
  await client.delete(ClusterctlConfig, world.ref(HOME.name));
  await says('ProviderUnknown');
  await pin('v1.1.0');
  expect((await says('UpdateAvailable')).spec.version).toBe('v1.0.0');
  await world.change('pinned', { enableAutomaticUpdate: true });
  await world.installed('pinned', 'v1.1.0');
  await world.change('pinned', { version: 'v1.2.0' });
  await world.installed('pinned', 'v1.2.0');

  await pin('v1.1.0', [{ name: 'addon-pinned', repository: 'localhost/mirror' }]);
  await world.runs('pinned', { image: 'localhost/mirror/pinned:v1.2.0' });
  await sandbox.eventually(async () => {
    const [published] = parseYamlDocuments((await client.get(ConfigMap, HOME)).data['clusterctl.yaml'], 'it');
    expect(published.providers.map(({ name }) => name)).toEqual(['cluster-api', 'pinned']);
    expect(published.images).toEqual({
      'cluster-api': { repository: 'rancher' },
      'addon-pinned': { repository: 'localhost/mirror' },
    });
  });
});

test('with no Rancher in the cluster, an import says so and its Cluster can still be deleted', async () => {
  const clusters = await ImportWorld.create({ sandbox });
  await clusters.cluster('lonely', { login: null });
  await clusters.event('lonely', 'RancherRequestFailed', 'does not serve clusters.management.cattle.io');
  await client.delete(Cluster, clusters.ref('lonely'));
  await sandbox.eventually(async () => !(await clusters.get('lonely')));
});

describe('safety', () => testSafety({ world }));

describe('a real bundle', () => testRealBundle({ world, web }));

describe('after a restart', () => testRestarts({ world, web, launch, running: controller }));
