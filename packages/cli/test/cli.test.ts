import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { Child, CORE_CRDS, run, runPentad } from '@pentad/sandbox';
import { usePrivateSandbox } from '@pentad/sandbox/testing';
import {
  conditionsSchema,
  ConfigMap,
  crdOf,
  defineProvider,
  defineResource,
  ownerReference,
  READY_COLUMNS,
  Secret,
} from '@pentad/shared-runtime';
import { Cluster, Machine } from '@pentad/shared-runtime/cluster-api';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import * as z from 'zod';

// A sixth provider, of which the command knows nothing. The tests play its controller.
const Widget = defineResource({
  group: 'example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  shortNames: ['wg'],
  description: 'For tests.',
  spec: z.object({
    size: z.int().max(9).optional(),
    suspend: z.boolean().optional(),
    needs: z.array(z.object({ name: z.string(), namespace: z.string().optional() })).optional(),
  }),
  status: z.object({
    conditions: conditionsSchema.optional(),
    plan: z.string().optional(),
    removes: z.int().optional(),
  }),
  columns: READY_COLUMNS,
});
const sixth = defineProvider({
  name: 'sixth',
  resources: [Widget],
  rules: [],
  guides: {
    Widget: {
      references: [{ path: 'spec.needs', group: Widget.group, kind: Widget.kind }],
      conditions: [{ type: 'Upgraded' }],
      approval: {
        plan: 'status.plan',
        reasons: ['Planned'],
        annotation: 'example.com/approve',
        details: { removes: 'status.removes' },
      },
    },
  },
});

const sandbox = await usePrivateSandbox({ core: false, crds: [...sixth.resources.map(crdOf), ...CORE_CRDS] });
const { client } = sandbox;
const RBAC = 'rbac.authorization.k8s.io';
const condition = (type, status, reason, message = '') => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: '2001-01-01T00:00:00Z',
});
const READY = condition('Ready', 'True', 'Ready');
const notReady = (reason, message) => condition('Ready', 'False', reason, message);

async function place() {
  const namespace = await sandbox.namespace();
  const add = async (kind, name, { spec = {}, metadata, conditions, ...status } = {}) => {
    const object = await client.create(kind, { metadata: { namespace, name, ...metadata }, spec });
    if (conditions)
      await client.patch(kind, { namespace, name, subresource: 'status' }, { status: { conditions, ...status } });
    return object;
  };
  const pentad = (args, options) => runPentad(sandbox, [...args.split(' '), '-n', namespace], options);
  const json = async (args, options) => JSON.parse((await pentad(`${args} -o json`, options)).stdout);
  return { namespace, add, pentad, json };
}

/** The kubeconfig of an account with these verbs on everything in one namespace. */
async function tenantOf(namespace, verbs) {
  const metadata = { namespace, name: verbs.join('-') };
  await sandbox.apply([
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules: [{ apiGroups: ['*'], resources: ['*'], verbs }] },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup: RBAC, kind: 'Role', name: metadata.name },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
    },
  ]);
  return sandbox.writeKubeconfig({ token: await sandbox.serviceAccountToken(metadata) });
}

describe('status', () => {
  test.concurrent('lists each kind of trouble, and nothing that is well', async () => {
    const { add, pentad, json, namespace } = await place();
    await add(Widget, 'well', { conditions: [READY] });
    expect((await pentad('status')).stdout).toBe(`Nothing needs attention in the namespace ${namespace}.\n`);
    await add(Widget, 'broken', { conditions: [notReady('Bad', 'two\nlines \u001b[2J')] });
    await add(Widget, 'degraded', { conditions: [READY, condition('Upgraded', 'False', 'Stuck')] });
    await add(Widget, 'new');
    await add(Widget, 'planned', { conditions: [notReady('Planned')], plan: 'p1' });
    await add(Widget, 'suspended', { spec: { suspend: true }, conditions: [READY] });
    await client.delete(
      Widget,
      (await add(Widget, 'stuck', { metadata: { finalizers: ['a.example/b'] }, conditions: [READY] })).metadata,
    );
    await add(Cluster, 'core', { conditions: [condition('Available', 'False', 'NotAvailable')] });

    expect((await json('status')).map(({ name, state, reason }) => `${name} ${state} ${reason}`)).toEqual([
      'core NotReady NotAvailable',
      'broken NotReady Bad',
      'degraded Degraded Stuck',
      'new NotReady NotReconciled',
      'planned NeedsApproval Planned',
      'stuck Deleting WaitingForFinalizers',
      'suspended Paused Paused',
    ]);
    expect((await pentad('status -A')).stdout).toMatch(
      new RegExp(`\nNotReady +${namespace} +Widget +broken +\\d+d +Bad +two lines \\?\\[2J\n`),
    );
  });

  test.concurrent("follows changes with --watch, in the context's namespace", async () => {
    const { add, namespace } = await place();
    const { metadata } = await add(Widget, 'flapping', { conditions: [notReady('Bad')] });
    const kubeconfig = sandbox.writeKubeconfig();
    await run('kubectl', ['config', 'set-context', '--current', `--namespace=${namespace}`], {
      env: { KUBECONFIG: kubeconfig },
    });
    await runPentad(sandbox, ['--version']);
    const bundle = path.join(import.meta.dirname, '../dist/main.mjs');
    const watching = new Child(process.execPath, [bundle, 'status', '--watch', `--kubeconfig=${kubeconfig}`], {
      name: 'pentad',
    });
    sandbox.defer(() => watching.kill());
    await sandbox.eventually(() => expect(watching.output).toMatch(/NotReady +Widget +flapping/));
    await client.patch(Widget, { ...metadata, subresource: 'status' }, { status: { conditions: [READY] } });
    await sandbox.eventually(() => expect(watching.output).toMatch(/\nReady +Widget +flapping/));
  });
});

describe('why', () => {
  test.concurrent('goes down from a Cluster, and across from a sibling that only waits', async () => {
    const { add, pentad } = await place();
    const cluster = await add(Cluster, 'prod', { conditions: [condition('Available', 'False', 'NotAvailable')] });
    const ref = (name) => ({ apiGroup: Widget.group, kind: Widget.kind, name });
    const machine = await add(Machine, 'w-3', {
      metadata: { ownerReferences: [ownerReference(cluster)] },
      spec: { bootstrap: { configRef: ref('config') }, infrastructureRef: ref('vm') },
      conditions: [notReady('NotReady')],
    });
    const metadata = { ownerReferences: [ownerReference(machine)] };
    await add(Widget, 'config', { metadata, conditions: [notReady('Invalid', 'extraArg: unknown field')] });
    await add(Widget, 'vm', { metadata, conditions: [notReady('WaitingForData')] });
    await add(Machine, 'well', { metadata: { ownerReferences: [ownerReference(cluster)] }, conditions: [READY] });
    expect((await pentad('why cluster/prod')).stdout).toBe(`Cluster prod  NotReady  NotAvailable
└─ Machine w-3  NotReady
   ├─ Widget config  NotReady  Invalid: extraArg: unknown field
   └─ Widget vm  NotReady  WaitingForData

Root cause:
  Cluster prod → Machine w-3 → Widget config: extraArg: unknown field
`);
    expect((await pentad('why wg/vm')).stdout).toContain(
      'Widget vm → Machine w-3 → Widget config: extraArg: unknown field',
    );
    expect((await pentad('why machines.cluster.x-k8s.io/well')).stdout).toContain('Nothing is wrong');
  });

  test.concurrent('ends on a cycle and on a missing object', async () => {
    const { add, json } = await place();
    for (const [name, needed] of [
      ['a', 'b'],
      ['b', 'a'],
      ['c', 'gone'],
    ]) {
      await add(Widget, name, { spec: { needs: [{ name: needed }] }, conditions: [notReady('DependencyNotReady')] });
    }
    expect((await json('why widget/a')).rootCauses).toMatchObject([
      [{ name: 'a' }, { name: 'b' }, { name: 'a', state: 'Cycle' }],
    ]);
    expect((await json('why widget/c')).rootCauses).toMatchObject([
      [{ name: 'c' }, { name: 'gone', state: 'Missing' }],
    ]);
  });
});

test.concurrent(
  'a user of one namespace sees that, is told what is hidden, and approves only with the right to patch',
  async () => {
    const [{ add, pentad, namespace }, other] = [await place(), await place()];
    await other.add(Widget, 'theirs', { conditions: [notReady('Bad', 'not for tenants')] });
    await add(Widget, 'mine', {
      spec: { needs: [{ name: 'theirs', namespace: other.namespace }] },
      conditions: [notReady('DependencyNotReady')],
    });
    await add(Widget, 'planned', { conditions: [notReady('Planned', 'Approve it')], plan: 'p2', removes: 3 });
    const [reader, writer] = [
      { kubeconfig: await tenantOf(namespace, ['get', 'list']) },
      { kubeconfig: await tenantOf(namespace, ['get', 'patch']) },
    ];
    expect(await pentad('status', reader)).toMatchObject({
      stdout: expect.stringContaining('mine'),
      stderr: expect.stringContaining('You may not read the CRDs of Widget'),
    });
    expect(await pentad('status -A', reader)).toMatchObject({
      code: 1,
      stdout: 'Nothing that could be read needs attention.\n',
      stderr: expect.stringContaining('You may not list these in all namespaces'),
    });

    const metadata = { name: 'read-crds' };
    const rules = [{ apiGroups: ['apiextensions.k8s.io'], resources: ['customresourcedefinitions'], verbs: ['get'] }];
    await sandbox.apply([
      { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata, rules },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleBinding',
        metadata,
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', ...metadata },
        subjects: [{ apiGroup: RBAC, kind: 'Group', name: 'system:authenticated' }],
      },
    ]);
    const explained = await pentad('why widget/mine', reader);
    expect(explained.stdout).toContain(`Widget ${other.namespace}/theirs  Hidden  You may not read it`);
    expect(explained.stdout).not.toContain('not for tenants');

    expect((await pentad('plan widget/planned', reader)).stdout).toMatch(
      /plan: p2\nremoves: 3\n[^]*pentad approve widget\/planned p2/,
    );
    expect(await pentad('approve widget/planned p2', reader)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('forbidden'),
    });
    expect(await pentad('approve widget/planned p1', writer)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is p2, not p1'),
    });
    expect((await pentad('approve widget/planned p2', writer)).code).toBe(0);
    expect((await client.get(Widget, { namespace, name: 'planned' })).metadata.annotations).toEqual({
      'example.com/approve': 'p2',
    });
  },
);

test.concurrent(
  "diff has kubectl's exit codes, sees removed fields, hides Secrets and says what it cannot know",
  async () => {
    const { pentad, namespace } = await place();
    const folder = sandbox.directory();
    const manifest = ({ apiVersion, kind }, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest });
    const save = (...documents) => writeFileSync(path.join(folder, 'all.yaml'), formatYamlDocuments(documents));
    save(
      manifest(Secret, 'login', { stringData: { password: 'old-password' } }),
      manifest(ConfigMap, 'notes', { data: { a: '```', b: 'gone' } }),
    );
    await sandbox.kubectl(['apply', '-n', namespace, '-f', folder]);
    expect(await pentad(`diff -f ${folder}`)).toMatchObject({ code: 0, stdout: 'No changes.\n' });

    save(
      manifest(Secret, 'login', { stringData: { password: 'new-password' } }),
      manifest(ConfigMap, 'notes', { data: { a: '```' } }),
      manifest(Widget, 'huge', { spec: { size: 10 } }),
      manifest(Cluster, 'new', { spec: { paused: true } }),
    );
    const { code, stdout } = await pentad(`diff -f ${folder} -o markdown`);
    expect(stdout.split('\n').filter((line) => line.startsWith('- '))).toEqual(
      [
        /refuse.. Widget huge: .*less than or equal to 9/,
        /create.. Cluster .*\/new/,
        /update.. ConfigMap/,
        /update.. Secret/,
        /unknown.. Cluster .*not predicted/,
        /unknown.. all that sixth would do: The command sixth is not on PATH/,
      ].map((line) => expect.stringMatching(line)),
    );
    expect(stdout).toMatch(/````diff\n[^]*- {2}b: gone/);
    expect(stdout).not.toMatch(
      new RegExp(['old-password', 'new-password'].flatMap((text) => [text, btoa(text)]).join('|')),
    );
    expect(code).toBe(2);
    expect(await client.find(Cluster, { namespace, name: 'new' })).toBeUndefined();
    expect(await pentad('diff -f nowhere')).toMatchObject({ code: 2, stderr: expect.stringContaining('nowhere') });
  },
);

test.concurrent('bash completes its commands and their flags', async () => {
  const { stdout: script } = await runPentad(sandbox, ['completion', 'bash']);
  const complete = (words) =>
    `COMP_WORDS=(${words}); COMP_CWORD=${words.split(' ').length - 1}; _pentad; echo "\${COMPREPLY[@]}"`;
  const { stdout } = await run('bash', [
    '-c',
    [script, complete('pentad wh'), complete('pentad status --al')].join('\n'),
  ]);
  expect(stdout).toBe('why\n--all-namespaces\n');
});
