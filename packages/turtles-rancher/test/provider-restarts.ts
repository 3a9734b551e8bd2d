import { beforeAll, expect, test } from '@jest/globals';
import { standInCrd } from '@pentad/sandbox';
import { ConfigMap, defineKind, encodeSecretData, ownerReference, Secret } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { RANCHER_CRDS, RancherStandIn } from '@pentad/simulator-rancher';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { Certificate, ClusterRole, Deployment, Service, WEBHOOK_CONFIGURATIONS } from '../src/render/kinds.ts';
import { formatOne } from './format-1.ts';
import { moreRuns } from './import-world.ts';
import { deploymentOf, LABEL, metadataFile, RBAC, roleOf, WITH_CERT_MANAGER } from './provider-world.ts';

/** The tests that start controllers of their own. They share another file's cluster, which has a core, to save a start. */
export function testRestarts({ world, web, launch, running }) {
  const { sandbox, client } = world;
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'hooks' }, spec: { ports: [{ port: 443 }] } };
  const issuer = { apiVersion: 'cert-manager.io/v1', kind: 'Issuer', metadata: { name: 'hooks' } };
  const certificate = { ...issuer, kind: 'Certificate', spec: { secretName: 'hooks-tls' } };
  const Hook = defineKind({ apiVersion: 'example.com/v1', kind: 'Hook', plural: 'hooks' });
  const [, Validating] = WEBHOOK_CONFIGURATIONS;
  const webhooks = {
    apiVersion: Validating.apiVersion,
    kind: Validating.kind,
    metadata: { name: 'hooks', annotations: { 'cert-manager.io/inject-ca-from': 'original/hooks' } },
    webhooks: [
      {
        name: 'a.example.com',
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
        clientConfig: { caBundle: 'Cg==', service: { namespace: 'original', name: 'hooks' } },
      },
    ],
  };
  const restartedAt = async (name) =>
    (await world.deployment(name)).spec.template.metadata.annotations?.['kubectl.kubernetes.io/restartedAt'];
  const isForHooks = ({ query }) => query.labelSelector?.includes('addon-hooks') ?? false;
  let controller;

  /** Returns the installed objects. */
  async function restoreFormatOne() {
    const { provider, release, secrets, installed } = formatOne(world.namespace);
    const owner = await client.create(CAPIProvider, provider);
    await client.patch(CAPIProvider, { ...owner.metadata, subresource: 'status' }, { status: provider.status });
    const stored = [];
    for (const object of [release, ...secrets, ...installed]) {
      if (object.metadata.ownerReferences) object.metadata.ownerReferences = [ownerReference(owner)];
      const kind = await client.discover(object);
      stored.push({ kind, object: await client.apply(kind, object, { fieldManager: 'capi-operator' }) });
    }
    return stored.slice(-installed.length);
  }

  beforeAll(async () => {
    await world.release('hooks', 'v1.0.0', {
      objects: [standInCrd(Hook), deploymentOf('hooks'), service, webhooks, certificate, issuer],
    });
    await world.provider('hooks');
    await world.installed('hooks');
    await running.stop();
    // Early, since the API server delays each create of a new kind.
    await sandbox.installCrds(RANCHER_CRDS);
  });

  test('what the Go controller and release 0.28.0 installed is taken over offline with no Pod restart, and its fields can be removed', async () => {
    const spec = {
      type: 'addon',
      version: 'v1.0.0',
      fetchConfig: { url: `${web.url}/gone/v1.0.0/c.yaml` },
      deployment: { containers: [{ name: 'manager', args: { '--a': '1', '--b': '2' } }] },
    };
    const finalizers = ['provider.cluster.x-k8s.io', 'foregroundDeletion'];
    const provider = await client.create(CAPIProvider, { metadata: { ...world.ref('old'), finalizers }, spec });
    await client.patch(
      CAPIProvider,
      { ...world.ref('old'), subresource: 'status' },
      { status: { installedVersion: 'v1.0.0', contract: 'v1beta2' } },
    );
    const owned = (name, labels) => ({ ...world.ref(name), labels, ownerReferences: [ownerReference(provider)] });
    const bundled = deploymentOf('old', { env: [{ name: 'OBSOLETE', value: 'x' }] });
    await client.create(ConfigMap, {
      metadata: owned('addon-old-v1.0.0', {
        'managed-by.operator.cluster.x-k8s.io': 'true',
        'provider.cluster.x-k8s.io/version': 'v1.0.0',
      }),
      data: { metadata: metadataFile(), components: formatYamlDocuments([bundled]) },
    });
    await client.create(Secret, {
      metadata: owned('old'),
      data: encodeSecretData({ USERS: 'own', EXP_MACHINE_POOL: 'true' }),
    });
    for (const version of ['v0.9.0', 'v1.0.0'])
      await client.create(Secret, { metadata: owned(`addon-old-${version}-cache`) });
    await client.create(ConfigMap, {
      metadata: owned('addon-old-v0.9.0', { 'managed-by.operator.cluster.x-k8s.io': 'true' }),
    });
    const labels = { [LABEL]: 'addon-old', 'clusterctl.cluster.x-k8s.io': '' };
    const live = {
      ...deploymentOf('old', { env: [{ name: 'OBSOLETE', value: 'x' }], args: ['--b=2', '--a=1'] }),
      metadata: owned('old', labels),
    };
    await client.create(Deployment, live, { fieldManager: 'manager' });
    await client.apply(Deployment, live, { fieldManager: 'capi-operator' });
    const restart = {
      spec: { template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'long ago' } } } },
    };
    const before = await client.patch(Deployment, { ...world.ref('old'), fieldManager: 'manager' }, restart);
    await client.create(ClusterRole, { ...roleOf('old'), metadata: { name: 'left-by-an-earlier-version', labels } });

    const released = await restoreFormatOne();

    await launch(WITH_CERT_MANAGER);
    await world.installed('stored');
    for (const { kind, object } of released) {
      const { metadata } = await client.get(kind, object.metadata);
      expect({ uid: metadata.uid, generation: metadata.generation }).toEqual({
        uid: object.metadata.uid,
        generation: object.metadata.generation,
      });
    }
    await world.remove('stored');
    for (const { kind, object } of released) expect(await client.find(kind, object.metadata)).toBeUndefined();
    await world.installed('old');
    expect(await world.deployment('old')).toMatchObject({
      metadata: { generation: before.metadata.generation },
      spec: before.spec,
    });
    expect(web.requestsFor('/gone/')).toEqual([]);
    expect(await client.find(ClusterRole, { name: 'left-by-an-earlier-version' })).toBeUndefined();
    expect(await client.find(Secret, world.ref('addon-old-v1.0.0-cache'))).toBeUndefined();
    expect(await client.find(Secret, world.ref('addon-old-v0.9.0-cache'))).toBeUndefined();
    expect(await client.find(ConfigMap, world.ref('addon-old-v0.9.0'))).toBeUndefined();

    await world.change('old', { patches: [{ patch: '[{op: remove, path: /spec/template/spec/containers/0/env}]' }] });
    await sandbox.eventually(async () => expect((await world.container('old')).env).toBeUndefined());
    await world.remove('old');
    expect(await world.secret('old')).toEqual({ USERS: 'own' });
  });

  test('a controller that is killed half-way leaves nothing that a deletion misses', async () => {
    const Priority = defineKind({
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      plural: 'priorityclasses',
      namespaced: false,
    });
    const binding = {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name: 'half' },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'half' },
    };
    await world.release('half', 'v1.0.0', {
      objects: [
        { apiVersion: Priority.apiVersion, kind: Priority.kind, metadata: { name: 'half' }, value: 1 },
        binding,
      ],
    });
    await world.provider('half');
    const proxy = await sandbox.proxy();
    proxy.inject({ verb: 'patch', resource: 'clusterrolebindings' }, () => controller.kill());
    controller = await launch(WITH_CERT_MANAGER, { proxy, wait: false });
    await controller.exited;
    expect(await client.find(Priority, { name: 'half' })).toBeDefined();
    await client.delete(CAPIProvider, world.ref('half'));
    await launch(WITH_CERT_MANAGER);
    await world.remove('half');
    expect(await client.find(Priority, { name: 'half' })).toBeUndefined();
  });

  test("certificates move from cert-manager to Rancher and back with one restart each, and Rancher's registry is used", async () => {
    expect(await restartedAt('hooks')).toBeUndefined();
    await using rancher = await RancherStandIn.start(sandbox);
    controller = await launch([]);
    await world.condition('hooks', 'WranglerManagedCertificates', { status: 'True' });
    await sandbox.eventually(async () => {
      const {
        metadata,
        webhooks: [{ clientConfig }],
      } = await client.get(Validating, { name: 'hooks' });
      expect(metadata.annotations).toBeUndefined();
      expect(clientConfig.caBundle).toBe((await client.get(Secret, world.ref('hooks-tls'))).data['ca.crt']);
    });
    expect((await world.labelled('addon-hooks')).map(({ kind }) => kind)).toEqual([
      Validating.kind,
      'Deployment',
      'Service',
    ]);
    expect([await restartedAt('hooks'), (await world.deployment('hooks')).metadata.generation]).toEqual([
      expect.any(String),
      2,
    ]);
    await rancher.setSetting('system-default-registry', 'localhost:5000');
    await world.runs('cluster-api', { image: 'localhost:5000/rancher/cluster-api:v1.0.0' });
    await controller.stop();

    controller = await launch(WITH_CERT_MANAGER);
    await sandbox.eventually(async () => expect((await world.deployment('hooks')).metadata.generation).toBe(3));
    await sandbox.eventually(async () => (await controller.metric('controller_runtime_active_workers')) === 0);
    expect((await client.get(Service, world.ref('hooks'))).metadata.annotations).toBeUndefined();
    expect(await client.find(Certificate, world.ref('hooks'))).toBeDefined();
  });

  test('a check that fails leaves an installed provider as it was, and says so', async () => {
    const proxy = await sandbox.proxy();
    proxy.inject(isForHooks, { status: 504 }, Infinity);
    await launch(WITH_CERT_MANAGER, { proxy });
    await world.event('hooks', 'CheckFailed');
    await world.installed('hooks');
  });

  test("core is created from its flag, and follows it; Prime's table is recognised, and moves images to Rancher's registry", async () => {
    const home = { namespace: 'cattle-turtles-system', name: 'clusterctl-config' };
    await client.delete(ConfigMap, home);
    const table = { images: { 'bootstrap-rke2': { repository: 'localhost:5000/rancher' } } };
    await client.create(ConfigMap, { metadata: home, data: { 'clusterctl.yaml': JSON.stringify(table) } });
    await world.release('rke2', 'v0.25.0', { metadata: 'releaseSeries: [{major: 0, minor: 25, contract: v1beta2}]' });
    await world.provider('rke2', { type: 'bootstrap', enableAutomaticUpdate: true });
    const withCore = (spec) => {
      const fetchConfig = { selector: { matchLabels: { release: 'cluster-api' } } };
      const flag = JSON.stringify({ namespace: world.namespace, spec: { fetchConfig, ...spec } });
      return launch([...WITH_CERT_MANAGER, `--core-provider=${flag}`]);
    };
    await world.release('cluster-api', 'v1.14.0', { objects: [roleOf('core')] });
    controller = await withCore({ variables: { FROM: 'flag' } });
    await world.until('cluster-api', { spec: { version: 'v1.14.0', variables: { FROM: 'flag' } } });
    await world.installed('rke2', 'v0.25.0');
    expect((await world.container('rke2')).image).toBe('localhost:5000/rancher/rke2:v0.25.0');
    const { metadata } = await world.get('cluster-api');
    await client.delete(CAPIProvider, metadata);
    await sandbox.eventually(async () =>
      expect((await world.installed('cluster-api', 'v1.14.0')).metadata.uid).not.toBe(metadata.uid),
    );
  });

  test('at rest nothing is written, across resyncs and a restart', async () => {
    const providers = (await client.list(CAPIProvider)).length;
    const args = [...WITH_CERT_MANAGER, '--sync-period=200ms'];
    // The test before may have been stopped between two runs, and so left the first start some work.
    await sandbox.eventually(async () => {
      const proxy = await sandbox.proxy();
      controller = await launch(args, { proxy });
      await moreRuns(sandbox, controller, 'capiprovider', 3 * providers);
      await controller.stop();
      expect(proxy.requests(({ verb }) => !['get', 'list', 'watch'].includes(verb))).toEqual([]);
      const crdLists = proxy.requests({ verb: 'list', resource: 'customresourcedefinitions' });
      const byProvider = crdLists.filter(isForHooks);
      expect(new Set(byProvider.map(({ query }) => query.resourceVersion))).toEqual(new Set(['0']));
    });
    expect(await sandbox.audit.requests({ user: controller.user, code: 403 })).toEqual([]);
  });
}
