import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment, foreignCrds, openGuide, useManagementCluster } from '@pentad/interop';
import { writeFiles } from '@pentad/release';
import { run, standInCrd } from '@pentad/sandbox';
import { CustomResourceDefinition, defineKind, resourceName, Secret } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { bundle } from '@pentad/toolchain/bundle';
import { providerDirectory } from '@pentad/toolchain/providers';
import { ROOT } from '@pentad/toolchain/workspace';
import { expectExampleServed, provider, runWithStandIns, Terraform } from './support/terraform.ts';

const OciRepository = defineKind({
  apiVersion: 'source.toolkit.fluxcd.io/v1',
  kind: 'OCIRepository',
  plural: 'ocirepositories',
});
const cluster = await useManagementCluster({ core: 'stand-in', crds: await foreignCrds([provider]) });
const { sandbox } = cluster;
const namespace = 'flux-system';
const release = 'tofu-controller';
const selector = { matchLabels: { 'app.kubernetes.io/name': release, 'app.kubernetes.io/instance': release } };

/** As much of tofu-controller's chart as an upgrade meets: its names, its selector, its source and its CRD in crds/. */
async function originalChart() {
  const folder = sandbox.directory();
  const template = {
    metadata: { labels: selector.matchLabels },
    spec: { containers: [{ name: release, image: 'localhost/original:v0.16.5' }] },
  };
  const objects = [
    ...[release, 'tf-runner'].map((name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } })),
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: release }, spec: { selector, template } },
    {
      apiVersion: OciRepository.apiVersion,
      kind: OciRepository.kind,
      metadata: { name: 'aws-package' },
      spec: { interval: '1h0m0s', url: 'oci://registry.invalid/aws' },
    },
  ];
  await writeFiles(folder, {
    'Chart.yaml': formatYamlDocuments([{ apiVersion: 'v2', name: release, version: '0.16.5' }]),
    'crds/crds.yaml': formatYamlDocuments([standInCrd(Terraform)]),
    'templates/all.yaml': formatYamlDocuments(objects),
  });
  return folder;
}

test("the migration guide leads from tofu-controller's release to a served example and back, and keeps its objects and aws-package", async () => {
  // The original was installed by Helm 3, which applies on the client's side.
  const install = [
    '--namespace',
    namespace,
    '--create-namespace',
    '--server-side=false',
    '--set',
    'concurrency=3,eventsAddress=',
  ];
  await cluster.helm('install', release, await originalChart(), ...install);
  const spec = { interval: '1h', sourceRef: { kind: 'GitRepository', name: 'absent' } };
  const stored = await cluster.eventually(() =>
    sandbox.client.create(Terraform, { metadata: { namespace, name: 'old' }, spec }),
  );
  const source = await sandbox.client.get(OciRepository, { namespace, name: 'aws-package' });

  const chart = path.join(ROOT, 'charts', provider.name);
  await expect(cluster.helm('upgrade', release, chart, '--namespace', namespace)).rejects.toThrow(
    'invalid ownership metadata',
  );
  const follow = await openGuide(cluster, provider);
  expect(await follow('Preflight')).toContain('takeover: 1');
  await follow('Backup');
  await follow('Swap');

  const deployment = await sandbox.client.get(Deployment, { namespace, name: release });
  expect(deployment.spec.selector).toEqual(selector);
  expect(deployment.spec.template.spec.containers).toMatchObject([
    { args: expect.arrayContaining(['--concurrent=3']) },
  ]);
  expect((await sandbox.client.get(OciRepository, source.metadata)).metadata.uid).toBe(source.metadata.uid);
  const crd = await sandbox.client.get(CustomResourceDefinition, { name: resourceName(Terraform) });
  expect(crd.spec.versions.map(({ name }) => name)).toEqual(['v1alpha1', 'v1alpha2']);
  const running = await runWithStandIns(cluster, { namespace, tenant: namespace });
  await cluster.eventually(async () =>
    expect(await follow('Check')).toMatch(/old +False +False +ArtifactFailed +The GitRepository .* does not exist/),
  );
  await expectExampleServed(cluster, running, namespace);
  await running.pod.stop();

  const held = 'tf.dependency.of.far-0123abcd';
  const finalizers = ['finalizers.tf.contrib.fluxcd.io', held];
  const guarded = await sandbox.client.create(Terraform, {
    metadata: { namespace, name: 'guarded', finalizers },
    spec: { ...spec, approvePlan: 'auto', autoApprove: { destroy: 0 } },
  });
  const finalizersOfSecrets = async () =>
    (await sandbox.client.list(Secret, { namespace })).flatMap(({ metadata }) => metadata.finalizers ?? []);
  expect(await finalizersOfSecrets()).toContain('infra-terraform.pentad/state');

  await follow('The way back');
  expect(await finalizersOfSecrets()).toEqual([]);
  expect(await sandbox.client.get(Terraform, guarded.metadata)).toMatchObject({
    metadata: { finalizers: [finalizers[0]] },
    spec: { suspend: true },
  });
  expect((await sandbox.client.get(Terraform, { namespace, name: 'greeting' })).spec.suspend).toBeUndefined();
  expect(await sandbox.client.get(Terraform, stored.metadata)).toMatchObject({
    metadata: { uid: stored.metadata.uid },
    spec,
  });
});

test('the installed runner starts in a root that has no libc, nor anything else', async () => {
  const [scratch, root] = [sandbox.directory(), sandbox.directory()];
  const runner = await bundle(
    path.join(providerDirectory(provider.name), 'src/runner/main.ts'),
    path.join(scratch, 'runner.mjs'),
  );
  await mkdir(path.join(root, 'pentad'));
  expect(await run(process.execPath, [runner, `--install=${root}/pentad`])).toMatchObject({ code: 0 });
  const command = [
    '/pentad/loader',
    '--library-path',
    '/pentad/lib',
    '/pentad/node',
    '/pentad/runner.mjs',
    '--version',
  ];
  expect(await run('unshare', [`--root=${root}`, ...command])).toEqual({
    code: 0,
    stdout: `${provider.version}\n`,
    stderr: '',
  });
});
