import path from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment, openGuide, useManagementCluster } from '@pentad/interop';
import { writeFiles } from '@pentad/release';
import { ConfigMap, crdOf, CustomResourceDefinition, Namespace, resourceName, Secret } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { loadProvider } from '@pentad/toolchain/providers';
import { ROOT } from '@pentad/toolchain/workspace';
import { expectSoundPod } from './support/pods.ts';

const provider = await loadProvider('turtles-rancher');
const [CAPIProvider, ClusterctlConfig] = provider.resources;
const cluster = await useManagementCluster({ core: 'stand-in' });
const { sandbox } = cluster;
const { client } = sandbox;

const RELEASE = 'rancher-turtles';
const { namespace } = provider.install;
const CORE = { namespace: 'cattle-capi-system', name: 'cluster-api' };
const SOURCE = { namespace: CORE.namespace, name: 'core-cluster-api-v1.13.3' };
const CONFIG = { namespace, name: 'clusterctl-config' };
const MANAGER = { namespace: CORE.namespace, name: 'capi-controller-manager' };
const GO_VALUES = [
  'features.use-caapf.enabled=true',
  'managerArguments={--insecure-skip-verify}',
  'imagePullSecrets={mirror}',
  'image.tag=v0.27.0',
  'image.imagePullPolicy=Always',
  `namespace=${namespace}`,
].map((value) => `--set=${value}`);
const RBAC = 'rbac.authorization.k8s.io';

const podOf = (name, extra) => ({ ...extra, containers: [{ name: 'manager', image: `localhost/${name}:v1` }] });
const deploymentOf = (metadata, labels, pod) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata,
  spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
});

/** A chart with the objects that the Go chart's release owns, none of them kept, and a hook like its pre-delete ones. */
async function originalChart() {
  const account = { namespace, name: 'rancher-turtles-manager' };
  const release = { 'provider.cluster.x-k8s.io/version': 'v1.13.3' };
  const data = {
    metadata: 'releaseSeries: [{major: 1, minor: 13, contract: v1beta2}]',
    components: formatYamlDocuments([deploymentOf(MANAGER, { app: 'core' }, podOf('core'))]),
  };
  const objects = [
    ...provider.resources.map(crdOf),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: CORE.namespace } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...SOURCE, labels: release }, data },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: CONFIG, data: { 'clusterctl.yaml': '' } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: account },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name: 'rancher-turtles-manager-rolebinding' },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'ServiceAccount', ...account }],
    },
    deploymentOf(
      { namespace, name: 'rancher-turtles-controller-manager' },
      { 'control-plane': 'controller-manager' },
      podOf('turtles', { serviceAccountName: account.name }),
    ),
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace, name: 'hook-ran', annotations: { 'helm.sh/hook': 'pre-delete' } },
    },
  ];
  const folder = sandbox.directory();
  await writeFiles(folder, {
    'Chart.yaml': formatYamlDocuments([{ apiVersion: 'v2', name: RELEASE, version: '0.27.0' }]),
    'objects.yaml': formatYamlDocuments(objects),
    'templates/all.yaml': '{{ .Files.Get "objects.yaml" }}',
  });
  return folder;
}

/** Core, as the Go controller leaves it. */
async function installCore() {
  await cluster.eventually(() => client.list(CAPIProvider));
  const selector = { matchLabels: { 'provider.cluster.x-k8s.io/version': 'v1.13.3' } };
  const { apiVersion, kind, metadata } = await client.create(CAPIProvider, {
    metadata: { ...CORE, finalizers: ['provider.cluster.x-k8s.io'] },
    spec: { type: 'core', version: 'v1.13.3', fetchConfig: { selector } },
  });
  const conditions = [
    {
      type: 'WranglerManagedCertificates',
      status: 'True',
      reason: 'CertificatesManaged',
      message: '',
      lastTransitionTime: metadata.creationTimestamp,
    },
  ];
  await client.patch(
    CAPIProvider,
    { ...CORE, subresource: 'status' },
    { status: { installedVersion: 'v1.13.3', contract: 'v1beta2', conditions } },
  );
  const labels = { 'cluster.x-k8s.io/provider': 'cluster-api', 'clusterctl.cluster.x-k8s.io': '' };
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  const pod = { containers: [{ name: 'manager', image: 'rancher/core:v1' }] };
  await client.create(Deployment, deploymentOf({ ...MANAGER, labels, ownerReferences }, { app: 'core' }, pod), {
    fieldManager: 'manager',
  });
  await client.create(Secret, { metadata: { ...CORE, ownerReferences } });
  await client.create(ClusterctlConfig, { metadata: CONFIG, spec: {} });
}

async function survivors() {
  const kept = [
    ...provider.resources.map((resource) => [CustomResourceDefinition, { name: resourceName(resource) }]),
    [Namespace, { name: CORE.namespace }],
    [ConfigMap, SOURCE],
    [ConfigMap, CONFIG],
    [CAPIProvider, CORE],
    [ClusterctlConfig, CONFIG],
    [Deployment, MANAGER],
  ];
  const objects = await Promise.all(kept.map(([kind, ref]) => client.get(kind, ref)));
  return objects.map(({ kind, metadata, spec }) => [
    metadata.uid,
    metadata.deletionTimestamp,
    kind === 'Deployment' && spec,
  ]);
}

test("the chart takes over the Go chart's release by the migration guide, refuses to without it, and gives it back", async () => {
  await cluster.helm(
    'install',
    RELEASE,
    await originalChart(),
    '--namespace',
    namespace,
    '--create-namespace',
    ...GO_VALUES,
  );
  await installCore();
  const before = await survivors();
  const upgrade = () =>
    cluster.helm(
      'upgrade',
      RELEASE,
      path.join(ROOT, 'charts', provider.name),
      '--namespace',
      namespace,
      '--reset-values',
    );
  await expect(upgrade()).rejects.toThrow(
    `kubectl annotate -n ${CORE.namespace} configmap ${SOURCE.name} helm.sh/resource-policy=keep`,
  );

  const follow = await openGuide(cluster, provider);
  expect(await follow('Preflight')).toContain('blocker: 0');
  await follow('Backup');
  await follow('Swap');
  const pod = await cluster.runProvider(provider, { namespace });
  await cluster.eventually(async () =>
    expect((await client.get(CAPIProvider, CORE)).status).toMatchObject({ phase: 'Ready', observedGeneration: 1 }),
  );
  await expectSoundPod(cluster, pod);
  expect(pod.object.spec).toMatchObject({
    imagePullSecrets: [{ name: 'mirror' }],
    containers: [
      {
        image: expect.stringContaining(`turtles-rancher:v${provider.version}`),
        imagePullPolicy: 'Always',
        args: expect.arrayContaining(['--feature-gates=use-caapf=true', '--insecure-skip-verify']),
      },
    ],
  });
  expect(await survivors()).toEqual(before);

  await follow('Check');
  await pod.stop();
  await follow('The way back');
  const inventory = await client.get(Secret, { ...CORE, name: 'capiprovider-cluster-api-inventory' });
  expect(inventory.metadata.finalizers).toBeUndefined();
  const { spec } = await client.get(Deployment, { namespace, name: provider.install.deployment });
  expect(spec.template.spec.containers).toMatchObject([{ image: 'localhost/turtles:v1' }]);
  expect(await survivors()).toEqual(before);

  // What Rancher does when its feature is switched off.
  await follow('Preflight');
  await follow('Swap');
  await cluster.helm('uninstall', RELEASE, '--namespace', namespace);
  expect(await client.find(ConfigMap, { namespace, name: 'hook-ran' })).toBeUndefined();
  await cluster.helm(
    'install',
    'turtles',
    path.join(ROOT, 'charts', provider.name),
    '--namespace=turtles-system',
    '--create-namespace',
    '--take-ownership',
  );
  expect(await survivors()).toEqual(before);
});
