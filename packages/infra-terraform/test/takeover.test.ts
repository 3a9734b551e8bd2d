import { expect, jest, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { run, runPreflight } from '@pentad/sandbox';
import { controllerReference, Lease, ownerReference, Pod, Secret } from '@pentad/shared-runtime';
import { Terraform } from '../src/api/resources.ts';
import { condition, ECHO, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });
const REVISION = 'main@sha1:0123456789abcdef0123456789abcdef01234567';
const PLAN = 'plan-main-0123456789';
const MODULE = `${ECHO}\noutput "list" { value = ["a", "<b>"] }`;
const said = (type, status, reason) => ({
  type,
  status,
  reason,
  message: '',
  lastTransitionTime: '2025-01-01T00:00:00Z',
});

/** Leaves what tofu-controller would, with the real CLI making the state and the plan. */
async function leaveBehind(world, name, { spec, applied, status, plan }) {
  const cwd = sandbox.directory();
  const backend = `terraform {\n backend "kubernetes" {\n secret_suffix = "${name}"\n namespace = "${world.namespace}"\n }\n}`;
  writeFileSync(path.join(cwd, 'main.tf'), MODULE);
  writeFileSync(path.join(cwd, 'backend_override.tf'), backend);
  const env = { KUBE_CONFIG_PATH: sandbox.kubeconfig, HOME: cwd, TF_CLI_CONFIG_FILE: world.env.TF_CLI_CONFIG_FILE };
  for (const args of [['init'], ['plan', '-out=tfplan'], ...(applied ? [['apply', 'tfplan']] : [])]) {
    expect(await run('tofu', args, { cwd, env })).toMatchObject({ code: 0 });
  }
  await world.publish(name, MODULE, { revision: REVISION });
  const object = await world.create(name, spec, { finalizers: ['finalizers.tf.contrib.fluxcd.io'] });
  await world.putSecret(
    `tfplan-default-${name}`,
    { tfplan: gzipSync(plan?.contents ?? readFileSync(path.join(cwd, 'tfplan'))) },
    {
      labels: plan?.labels ?? {
        'infra.contrib.fluxcd.io/plan-name': name,
        'infra.contrib.fluxcd.io/plan-workspace': 'default',
      },
      annotations: { savedPlan: PLAN, encoding: 'gzip' },
      ownerReferences: [ownerReference(object)],
    },
  );
  const common = {
    observedGeneration: 1,
    lastPlannedGeneration: 1,
    lastAttemptedRevision: REVISION,
    lastPlannedRevision: REVISION,
  };
  await world.client.patch(Terraform, world.ref(name, 'status'), { status: { ...common, ...status } });
  return object;
}

const converged = {
  applied: true,
  status: {
    lastAppliedRevision: REVISION,
    plan: { lastApplied: PLAN },
    conditions: [said('Ready', 'True', 'TerraformOutputsWritten')],
  },
};
const pending = (more) => ({
  spec: { approvePlan: '' },
  status: { plan: { pending: PLAN }, conditions: [said('Ready', 'Unknown', 'TerraformPlannedWithChanges')] },
  ...more,
});
const takenOver = (world, name) =>
  world.settled(
    name,
    ({ status }) =>
      status.observedInputs !== undefined &&
      status.conditions.some(({ type, message }) => type === 'Ready' && message !== ''),
  );

test.concurrent(
  'a converged object and a pending plan come up with no apply and no rewrite, and a restart writes nothing',
  async () => {
    const world = await World.create(sandbox, { launch: false });
    const object = await leaveBehind(world, 'done', { ...converged, spec: { writeOutputsToSecret: { name: 'out' } } });
    const outputs = { word: 'hello', list: '["a","\\u003cb\\u003e"]', list__type: '["tuple",["string","string"]]' };
    await world.putSecret('out', outputs, { ownerReferences: [controllerReference(object)] });
    await leaveBehind(world, 'waiting', pending());
    const before = await world.client.list(Secret, world);

    expect(await runPreflight(sandbox, PROVIDER, world.namespace)).toEqual({
      code: 0,
      lines: [
        expect.stringMatching(/^change Terraform done: Any main.tf.tpl .* was not checked/),
        expect.stringMatching(/^change Terraform done: If its module has a dependency lock file/),
        expect.stringMatching(/^change Terraform waiting: Any main.tf.tpl .* was not checked/),
        expect.stringMatching(/^change Terraform waiting: Drift will give a plan to approve/),
        ...['done', 'waiting'].map((name) => `takeover Terraform ${name}: Will be taken over`),
      ],
    });

    const { user } = await world.launch();
    expect(condition(await takenOver(world, 'done')).reason).toBe('NoDrift');
    expect((await takenOver(world, 'waiting')).status.plan.pending).toBe(PLAN);
    const contents = (secrets) => secrets.map(({ metadata, data }) => ({ uid: metadata.uid, data }));
    expect(contents(await world.client.list(Secret, world))).toEqual(expect.arrayContaining(contents(before)));
    expect((await world.edit('waiting', { approvePlan: PLAN })).status.plan.lastApplied).toBe(PLAN);

    await world.eventually(async () => (await world.client.list(Pod, world)).length === 0);
    await world.controller.stop();
    const writes = await sandbox.audit.writes({ namespace: world.namespace, user });
    const restarted = await world.launch();
    const passes = () => restarted.metric('controller_runtime_reconcile_total', { controller: 'terraform' });
    await world.eventually(async () => (await passes()) >= 2);
    await restarted.stop();
    expect(await sandbox.audit.writes({ namespace: world.namespace, user })).toEqual(writes);
  },
);

test.concurrent(
  'a plan that cannot be trusted is made again, and a lost state is noticed with no count to go by',
  async () => {
    const world = await World.create(sandbox, { launch: false, local: true });
    await leaveBehind(world, 'unreadable', pending({ plan: { contents: 'of another CLI' } }));
    await leaveBehind(world, 'unlabelled', pending({ plan: { labels: {} } }));
    await leaveBehind(world, 'leftover', pending({ spec: { approvePlan: PLAN } }));
    await leaveBehind(world, 'lost', { ...converged, applied: false });
    await world.launch();
    for (const name of ['unreadable', 'unlabelled', 'leftover']) {
      expect((await takenOver(world, name)).status.plan.pending).toMatch(
        name === 'leftover' ? /^plan-r\w{6}-main/ : new RegExp(`^${PLAN}-r`),
      );
      expect(await world.resources(name)).toEqual([]);
    }
    expect(condition(await takenOver(world, 'lost')).reason).toBe('StateEmptied');
  },
);

test.concurrent('an old runner Pod is replaced only once it holds no lock, and then its TLS Secret goes', async () => {
  const world = await World.create(sandbox, { launch: false, args: ['--cert-rotation-check-frequency=1s'] });
  await leaveBehind(world, 'a', converged);
  const tls = 'terraform-runner.tls-1767225600';
  await world.putSecret(tls, { 'ca.key': 'key' }, { labels: { 'infra.contrib.fluxcd.io/terraform': 'true' } });
  const labels = { 'infra.contrib.fluxcd.io/terraform': world.namespace, 'tf.weave.works/tls-secret-name': tls };
  const container = { name: 'tf-runner', image: 'sandbox.invalid/tf-runner' };
  const metadata = { namespace: world.namespace, name: 'a-tf-runner', labels };
  const old = await world.client.create(Pod, {
    metadata,
    spec: { serviceAccountName: 'tf-runner', containers: [container] },
  });
  const containerStatuses = [{ ...container, imageID: '', ready: true, restartCount: 0, state: { running: {} } }];
  await world.client.patch(Pod, world.ref('a-tf-runner', 'status'), {
    status: { phase: 'Running', podIP: '127.0.0.2', containerStatuses },
  });
  const id = await world.takeLock('a', 'runner@a-tf-runner');

  expect(await runPreflight(sandbox, PROVIDER, world.namespace)).toMatchObject({
    code: 2,
    lines: expect.arrayContaining([expect.stringMatching(/^blocker Terraform a: Its runner holds the state lock/)]),
  });

  await world.launch();
  expect(condition(await world.reaches('a', 'RunnerFailed')).message).toContain(`holds the state lock ${id}`);
  expect([(await world.pod('a')).metadata.uid, await world.data(tls)]).toEqual([old.metadata.uid, { 'ca.key': 'key' }]);
  await world.client.patch(Lease, world.ref('lock-tfstate-default-a'), { spec: { holderIdentity: null } });
  expect(condition(await world.reconcile('a')).reason).toBe('NoDrift');
  await world.gone(Secret, tls);
});

test.concurrent('preflight names each hazard, ignored field and change', async () => {
  const world = await World.create(sandbox, { launch: false });
  const cases = {
    applying: [{}, 'blocker', 'is being applied', { conditions: [said('Apply', 'Unknown', 'Progressing')] }],
    lost: [{}, 'hazard', 'StateEmptied', converged.status],
    locked: [{}, 'hazard', 'held by someone@laptop'],
    split: [{}, 'hazard', 'OpenTofu cannot read'],
    image: [{ runnerPodTemplate: { spec: { image: 'localhost/own' } } }, 'hazard', 'localhost/own'],
    planless: [{ backendConfig: { disable: true }, destroyResourcesOnDeletion: true }, 'hazard', 'really destroy'],
    planned: [{}, 'hazard', 'names no owner and repository'],
    enterprise: [{ enterprise: { a: 1 } }, 'ignored', 'enterprise'],
    forced: [{ planOnly: true, force: true }, 'change', 'planOnly'],
    never: [{ remediation: {} }, 'hazard', 'will run'],
    valued: [{ vars: [{ name: 'a', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } }] }, 'hazard', 'valueFrom'],
    checked: [{ healthChecks: [{ name: 'a', type: 'tcp', address: '127.0.0.1:1' }] }, 'change', 'Health checks'],
    keyless: [{ varsFrom: [{ kind: 'Secret', name: 'inputs', varsKeys: ['b:c'] }] }, 'hazard', 'has no key "b"'],
    reaching: [{ cliConfigSecretRef: { namespace: 'other', name: 'a' } }, 'hazard', 'no rights in the namespace other'],
    blind: [
      { cloud: { organization: 'o', workspaces: {} }, webhooks: [{ url: 'u', testExpression: '' }] },
      'hazard',
      'empty plan',
    ],
    one: [{ backendConfig: { secretSuffix: 'two' } }, 'hazard', 'shares its state', converged.status],
    two: [{ vars: [{ name: 'a' }] }, 'change', 'auto.tfvars', converged.status],
    hasty: [{ runnerTerminationGracePeriodSeconds: 30 }, 'change', 'keeps the 30 s', converged.status],
    preview: [{ planOnly: true, destroyResourcesOnDeletion: true }, 'change', 'destroy nothing'],
    targeted: [{ targets: ['a.b'], destroyResourcesOnDeletion: true }, 'change', 'outside spec.targets'],
    templated: [{ values: '${{ .a }}' }, 'change', 'a key that does not exist'],
    approved: [{ approvePlan: 'plan-main' }, 'change', 'approve it again', pending().status],
  };
  for (const [name, [spec, , , status = {}]] of Object.entries(cases)) {
    await world.create(name, { engine: undefined, ...spec });
    await world.client.patch(Terraform, world.ref(name, 'status'), { status });
  }
  await world.publish('planned', ECHO);
  await sandbox.kubectl(['create', 'deployment', 'a-branch-planner', '--image=localhost/a', '-n', world.namespace]);
  await world.putSecret('inputs', { a: '' });
  await world.takeLock('locked');
  await world.putSecret('tfstate-default-split-part-1', { tfstate: 'rest' }, { labels: { tfstate: 'true' } });
  const { code, lines } = await runPreflight(sandbox, PROVIDER, world.namespace);
  const missing = Object.entries(cases).filter(
    ([name, [, level, words]]) =>
      !lines.some((line) => line.startsWith(`${level} Terraform ${name}:`) && line.includes(words)),
  );
  expect([code, missing]).toEqual([2, []]);
});
