import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, jest, test } from '@jest/globals';
import { sourceCrds } from '@pentad/simulator-flux';
import { PrivateSandbox, run } from '@pentad/sandbox';
import { CustomResourceDefinition } from '@pentad/shared-runtime';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import { condition, ECHO, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const read = (file) => readFileSync(path.join(import.meta.dirname, '..', file), 'utf8');

test('one controller for all namespaces: it waits for Flux, runs the examples, and crosses namespaces when allowed', async () => {
  await using sandbox = await PrivateSandbox.start({ providers: [PROVIDER], core: false });
  const buckets = (await sourceCrds()).find(({ spec }) => spec.names.kind === 'Bucket');
  await sandbox.client.delete(CustomResourceDefinition, buckets.metadata);
  await sandbox.eventually(async () => !(await sandbox.client.find(CustomResourceDefinition, buckets.metadata)));
  const [world, other] = [
    await World.create(sandbox, { launch: false, local: true }),
    await World.create(sandbox, { launch: false }),
  ];
  const flags = [
    '--no-cross-namespace-refs=false',
    '--log-encoding=json',
    '--cert-validity-duration=6h',
    '--use-priority-queue',
  ];
  await world.launch({ namespace: undefined, args: flags });

  await world.create('early', { sourceRef: { kind: 'Bucket', name: 'early' } });
  expect(condition(await world.reaches('early', 'ArtifactFailed')).message).toContain(
    "install Flux's source-controller",
  );
  await sandbox.installCrds([buckets]);

  await sandbox.apply(read('examples/greeting.yaml') + '---\n' + read('examples/dependent.yaml'), world);
  const { status } = await world.reaches('greeting', 'TerraformPlannedWithChanges');
  await world.edit('greeting', { approvePlan: status.plan.pending });
  await world.reaches('badge', 'TerraformAppliedSucceed');

  const elsewhere = { namespace: world.namespace, name: 'badge' };
  await world.publish('shared', ECHO);
  await world.publish('early', ECHO, { kind: 'Bucket' });
  await other.create('far', {
    dependsOn: [elsewhere],
    sourceRef: { ...elsewhere, kind: 'GitRepository', name: 'shared' },
  });
  await other.reaches('far', 'TerraformAppliedSucceed');
  expect((await world.get('badge')).metadata.finalizers).toContainEqual(
    expect.stringMatching(/^tf\.dependency\.of\.far-\w{8}$/),
  );

  await world.reaches('early', 'TerraformAppliedSucceed');
  const flux = await sandbox.namespace();
  expect(await sandbox.apply(read('templates/network-policies.yaml'), { namespace: flux })).toHaveLength(2);
});

describe('the chart', () => {
  const chart = path.join(import.meta.dirname, '../../../charts', PROVIDER);
  const helm = (release, values) =>
    run('helm', ['template', release, chart, '--namespace=flux-system', '--values=-'], {
      input: JSON.stringify(values),
    });
  const render = async (release, values) => {
    const objects = parseYamlDocuments((await helm(release, values)).stdout, 'the chart');
    return (kind) => objects.filter((object) => object.kind === kind);
  };

  test.concurrent("runs the branch planner under tofu-controller's names, and refuses that one's image", async () => {
    const branchPlanner = { enabled: true, pollingInterval: '1m', podSecurityContext: { fsGroup: 1337 } };
    const all = await render('infra', { branchPlanner, image: { repository: 'localhost/ours' } });
    expect(
      all('Deployment').find(({ metadata }) => metadata.name === 'infra-tofu-controller-branch-planner').spec,
    ).toMatchObject({
      strategy: { type: 'Recreate' },
      selector: {
        matchLabels: {
          'app.kubernetes.io/name': 'tofu-controller-branch-planner',
          'app.kubernetes.io/instance': 'infra',
        },
      },
      template: {
        spec: {
          serviceAccountName: 'infra-tofu-controller',
          containers: [{ image: expect.stringMatching(/^localhost\/ours:v/) }],
        },
      },
    });
    const { args } = all('Deployment')
      .flatMap(({ spec }) => spec.template.spec.containers)
      .find(({ name }) => name === 'branch-planner');
    const help = await run(process.execPath, [path.join(import.meta.dirname, '../dist/main.mjs'), ...args, '--help']);
    expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining('--polling-configmap') });
    const { stderr } = await helm('a', {
      branchPlanner: { enabled: true, image: { repository: 'ghcr.io/flux-iac/branch-planner' } },
    });
    expect(stderr).toContain('Remove it');
  });

  test.concurrent("moves the runner's image with the controller's, and gives runners requests", async () => {
    const all = await render('a', { image: { repository: 'localhost/mirror/controller', tag: 'dev' } });
    const { env } = all('Deployment')[0].spec.template.spec.containers[0];
    expect(env.filter(({ name }) => name.startsWith('RUNNER_'))).toEqual([
      { name: 'RUNNER_POD_RESOURCES', value: '{"requests":{"cpu":"100m","memory":"128Mi"}}' },
      { name: 'RUNNER_POD_IMAGE', value: 'localhost/mirror/controller-runner:dev' },
    ]);
  });

  test.concurrent('gives runners the rights to every namespace only when asked', async () => {
    const serviceAccount = { allowedNamespaces: ['team'], namespacedRoleBindings: false };
    const all = await render('tofu-controller', { runner: { serviceAccount } });
    const { subjects } = all('ClusterRoleBinding').find(({ roleRef }) => roleRef.name === 'tf-runner-role');
    expect(subjects.map(({ namespace }) => namespace).sort()).toEqual(['flux-system', 'team']);
  });

  test.concurrent(
    'binds each tenant in its own namespace, past an uninstall, and installs no source unasked',
    async () => {
      const all = await render('tofu-controller', { runner: { serviceAccount: { allowedNamespaces: ['team'] } } });
      const needed = ['ServiceAccount', 'RoleBinding', 'ClusterRole']
        .flatMap(all)
        .filter(({ metadata }) => metadata.name.startsWith('tf-runner'));
      expect(needed.map(({ metadata }) => metadata.annotations['helm.sh/resource-policy'])).toEqual(
        Array(5).fill('keep'),
      );
      const bindings = all('RoleBinding').filter(({ roleRef }) => roleRef.name === 'tf-runner-role');
      expect(bindings.map(({ metadata }) => metadata.namespace).sort()).toEqual(['flux-system', 'team']);
      expect([all('ClusterRoleBinding').length, all('OCIRepository')]).toEqual([1, []]);
      const [, tenantRole] = parseYamlDocuments(read('templates/tenant.yaml'), 'the tenant');
      expect(all('ClusterRole').find(({ metadata }) => metadata.name === 'tf-runner-role').rules).toEqual(
        tenantRole.rules,
      );
    },
  );

  test.concurrent("takes tofu-controller's values, and keeps its names", async () => {
    const all = await render('infra', {
      ...{ concurrency: 2, watchAllNamespaces: false, usePodSubdomainResolution: true, awsPackage: { install: true } },
      eksSecurityGroupPolicy: { create: true, ids: ['sg-1'] },
      runner: { image: { repository: 'localhost/own', tag: 'v1' }, resources: { limits: { memory: '1Gi' } } },
    });
    const [{ metadata, spec }] = all('Deployment');
    expect([metadata.name, spec.template.spec.serviceAccountName]).toEqual([
      'infra-tofu-controller',
      'infra-tofu-controller',
    ]);
    const [{ name, args, env }] = spec.template.spec.containers;
    expect(name).toBe('tofu-controller');
    expect(args).toEqual(expect.arrayContaining(['--concurrent=2', '--watch-all-namespaces=false']));
    expect(env).toContainEqual({
      name: 'RUNNER_POD_RESOURCES',
      value: expect.stringContaining('"limits":{"memory":"1Gi"}'),
    });
    expect(env).toContainEqual({ name: 'RUNNER_POD_IMAGE', value: 'localhost/own:v1' });
    expect(env).toContainEqual({
      name: 'RUNNER_INSTALLER_IMAGE',
      value: expect.stringContaining('/infra-terraform-runner:v'),
    });
    expect([all('OCIRepository'), all('Service'), all('SecurityGroupPolicy')]).toMatchObject([
      [{ metadata: { name: 'aws-package' } }],
      [{ spec: { clusterIP: 'None' } }],
      [{ spec: { securityGroups: { groupIds: ['sg-1'] } } }],
    ]);
  });
});
