import { describe, expect, jest, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { createHash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { ConfigMap, Pod, Secret, secretBytes } from '@pentad/shared-runtime';
import { Terraform } from '../src/api/resources.ts';
import { condition, ECHO, fileModule, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });
const world = await World.create(sandbox, { local: true });
const manual = { approvePlan: '' };
const word = (value) => ({ vars: [{ name: 'word', value }] });
const planOf = async (name) => gunzipSync(secretBytes(await world.secret(`tfplan-default-${name}`), 'tfplan'));

test.concurrent(
  'in runner Pods, a module is planned, approved, applied, published, repaired and destroyed',
  async () => {
    const pods = await World.create(sandbox);
    const revision = await pods.publish('a', fileModule('a'), { revision: 'main@sha1:0123456789abcdef' });
    await pods.create('a', {
      ...manual,
      engine: undefined,
      destroyResourcesOnDeletion: true,
      writeOutputsToSecret: { name: 'out' },
    });
    const planned = await pods.settled('a');
    const message = 'Plan generated: set approvePlan: "plan-main-0123456789" to approve this plan.';
    expect(condition(planned)).toMatchObject({ status: 'Unknown', reason: 'TerraformPlannedWithChanges', message });
    expect(planned.status.plan.changes).toEqual({ add: 1, change: 0, destroy: 0 });
    expect(pods.read('a')).toBeUndefined();

    const applied = await pods.edit('a', { approvePlan: 'plan-main-0123456789' });
    expect(condition(applied)).toMatchObject({ status: 'True', message: `Outputs written: ${revision}` });
    expect(applied.status).toMatchObject({ lastAppliedRevision: revision, availableOutputs: ['word'] });
    expect([pods.read('a'), await pods.data('out')]).toEqual(['hello', { word: 'hello' }]);

    pods.write('a', 'edited');
    const drifted = await pods.reconcile('a');
    expect(drifted.status.plan.pending).toMatch(/^plan-r\w{6}-main-0123456789$/);
    expect({
      drift: await pods.controller.metric('pentad_drift_detected'),
      waitingSince: await pods.controller.metric('pentad_approval_waiting_since_seconds'),
    }).toEqual({ drift: 1, waitingSince: Date.parse(drifted.status.lastPlanAt) / 1000 });
    expect(drifted.status.plan.isDriftDetectionPlan).toBe(true);
    expect(pods.read('a')).toBe('edited');
    expect((await pods.event('a', 'DriftDetected')).message).toContain('local_file.file will be created');
    const repaired = await pods.edit('a', { approvePlan: drifted.status.plan.pending });
    expect(repaired.status.lastAppliedByDriftDetectionAt).toBeDefined();
    expect(pods.read('a')).toBe('hello');
    expect(await pods.controller.metric('pentad_drift_detected')).toBe(0);

    await pods.remove('a');
    await pods.gone(Pod, 'a-tf-runner');
    expect([pods.read('a'), await pods.resources('a'), await pods.lock('a')]).toEqual([undefined, [], undefined]);
    expect([await pods.secret('out'), await pods.secret('tfplan-default-a')]).toEqual([undefined, undefined]);
    const tenant = `system:serviceaccount:${pods.namespace}:tf-runner`;
    const writes = await sandbox.audit.writes({ namespace: pods.namespace, name: 'tfstate-default-a', verb: 'update' });
    expect(new Set(writes.map(({ user }) => user))).toEqual(new Set([tenant]));
  },
);

describe('approval', () => {
  test.concurrent('a prefix applies the stored plan, and not a new one', async () => {
    const module = `variable "folder" {}
      output "seen" { value = file("\${var.folder}/seen") }`;
    world.write('seen', 'reviewed');
    const { status } = await world.run('stored', module, { approvePlan: 'Auto' });
    expect(condition({ status }).message).toContain('this plan. "Auto" is not an ID, "auto" or "disable".');
    world.write('seen', 'changed since');
    const applied = await world.edit('stored', { approvePlan: status.plan.pending.slice(0, 13) });
    expect(applied.status.plan.lastApplied).toBe(status.plan.pending);
    expect((await world.state('stored')).outputs.seen.value).toBe('reviewed');
  });

  test.concurrent('a leftover approval covers neither a change at the same revision nor a new revision', async () => {
    const first = (await world.run('leftover', ECHO, manual)).status.plan.pending;
    await world.edit('leftover', { approvePlan: 'plan-main' });
    const second = (await world.edit('leftover', word('other'))).status.plan.pending;
    expect(second).toMatch(new RegExp(`^${first}-r`));
    const third = await world.commit('leftover', `${ECHO}\n# edited`);
    expect(condition(third).reason).toBe('TerraformPlannedWithChanges');
    expect((await world.state('leftover')).outputs.word.value).toBe('hello');
  });

  test.concurrent('an approval that arrives after an input has changed does not cover the new plan', async () => {
    await world.putSecret('late', { word: 'first' });
    const { status } = await world.run('late', ECHO, { ...manual, varsFrom: [{ kind: 'Secret', name: 'late' }] });
    await world.putSecret('late', { word: 'second' });
    await world.settled('late', (object) => object.status.plan.pending !== status.plan.pending);
    const after = await world.edit('late', { approvePlan: status.plan.pending });
    expect(condition(after).reason).toBe('TerraformPlannedWithChanges');
    expect(await world.resources('late')).toEqual([]);
  });

  test.concurrent(
    'the commit that approves a plan does not void it, but one that changes a called module does',
    async () => {
      const files = (approval, child = ECHO) => ({
        'app/main.tf': 'module "child" { source = "../child" }',
        'app/terraform.yaml': `spec:\n${approval && `  approvePlan: ${approval}\n`}  path: app\n`,
        'child/main.tf': child,
        'README.md': `Approved: ${approval}`,
      });
      const stale = (await world.run('mono', files(''), { ...manual, path: 'app' })).status.plan.pending;
      const { pending } = (await world.commit('mono', files('', `${ECHO}\n# edited`))).status.plan;
      expect(pending).not.toBe(stale);
      await world.commit('mono', files(pending, `${ECHO}\n# edited`));
      const applied = await world.edit('mono', { approvePlan: pending });
      expect(applied.status.plan.lastApplied).toBe(pending);
      expect(await world.resources('mono')).toEqual(['word']);
    },
  );

  test.concurrent('a commit to a file outside the module gives a new plan if the module reads it', async () => {
    const files = (size) => ({ 'app/main.tf': 'output "size" { value = file("../size") }', size });
    const spec = { ...manual, path: 'app', storeReadablePlan: 'human' };
    const stale = (await world.run('outside', files('1'), spec)).status.plan.pending;
    expect((await world.commit('outside', files('2'))).status.plan.pending).not.toBe(stale);
    expect((await world.client.get(ConfigMap, world.ref('tfplan-default-outside'))).data.tfplan).toContain(
      'size = "2"',
    );
  });

  test.concurrent('a stored plan that someone has swapped is not applied', async () => {
    const { status } = await world.run('victim', ECHO, manual);
    await world.run('donor', ECHO, { ...manual, ...word('swapped') });
    await world.client.patch(Secret, world.ref('tfplan-default-victim'), {
      data: (await world.secret('tfplan-default-donor')).data,
    });
    const after = await world.edit('victim', { approvePlan: status.plan.pending });
    expect(after.status.plan.pending).toMatch(/^plan-r\w{6}-main/);
    expect([await world.resources('victim'), await world.resources('donor')]).toEqual([[], []]);
  });

  test.concurrent('planOnly never applies, under auto, force, an approval or a write through v1alpha1', async () => {
    const { status } = await world.run('only', ECHO, { planOnly: true, force: true });
    const v1alpha1 = { ...Terraform, version: 'v1alpha1', apiVersion: `${Terraform.group}/v1alpha1` };
    await world.client.patch(v1alpha1, world.ref('only'), { spec: { approvePlan: status.plan.pending } });
    const object = await world.settled('only');
    expect(condition(object).message).toBe('Plan generated: This object is in the plan only mode.');
    expect(await world.resources('only')).toEqual([]);
  });

  test.concurrent('force applies without an approval, and destroy plans to remove everything', async () => {
    const applied = await world.converge('forced', ECHO, { ...manual, force: true, enableInventory: true });
    expect(applied.status.inventory.entries).toEqual([{ n: 'word', t: 'terraform_data', id: expect.any(String) }]);
    const { status } = await world.edit('forced', { force: false, destroy: true });
    expect(status.plan).toMatchObject({ isDestroyPlan: true, changes: { destroy: 1 } });
    const destroyed = await world.edit('forced', { approvePlan: status.plan.pending });
    expect(condition(destroyed).message).toMatch(/^Destroy applied successfully: main@/);
    expect(destroyed.status.inventory.entries).toEqual([]);
    expect(condition(await world.reconcile('forced')).message).toMatch(/^No objects need to be destroyed/);
  });
});

test.concurrent('an automatic apply leaves an Event of its own, which names what it destroyed', async () => {
  await world.converge('unwatched', world.counted('cache', 2));
  await world.commit('unwatched', world.counted('cache', 1));
  await world.eventually(async () =>
    expect((await world.events('unwatched')).map(({ message }) => message)).toContainEqual(
      expect.stringMatching(/^Applied.*approved by auto.*terraform_data\.cache\[1\]$/),
    ),
  );
});

describe('the guard on destruction', () => {
  test.concurrent(
    'passes a harmless plan, holds one that destroys, and the history says who approved what',
    async () => {
      const spec = { autoApprove: { destroy: 1, protect: ['terraform_data.db'] }, destroyResourcesOnDeletion: true };
      await world.converge('guard', world.counted('db', 2), spec);
      const held = await world.commit('guard', world.counted('db', 1));
      expect(condition(held).message).toContain('destroys or replaces terraform_data.db[1], which "terraform_data.db"');
      expect(await world.event('guard', 'ApprovalNeeded')).toMatchObject({ type: 'Warning' });
      await world.annotate('guard', { 'pentad/protect': 'true' });
      await world.followAdvice(held);
      await world.reaches('guard', 'DeletionProtected');
      expect(world.made('db')).toHaveLength(2);

      await world.annotate('guard', { 'pentad/protect': null });
      const { status } = await world.reaches('guard', 'TerraformAppliedSucceed');
      const { pending } = held.status.plan;
      expect(status.history).toMatchObject([
        {
          plan: pending,
          revision: status.lastAppliedRevision,
          approval: 'annotation',
          result: 'Succeeded',
          destroyed: ['terraform_data.db[1]'],
        },
        { approval: 'auto', changes: { add: 2, change: 0, destroy: 0 } },
      ]);
      const record = `Applied successfully: ${pending} at ${status.lastAppliedRevision}, approved by annotation. 0 to add, 0 to change, 1 to destroy. To destroy or replace: terraform_data.db[1]`;
      await world.eventually(async () =>
        expect((await world.events('guard')).map(({ message }) => message)).toContain(record),
      );

      await world.client.delete(Terraform, world.ref('guard'));
      const deleting = await world.reaches('guard', 'ApprovalNeeded');
      expect(world.made('db')).toHaveLength(1);
      await world.followAdvice(deleting);
      await world.gone(Terraform, 'guard');
      expect(world.made('db')).toEqual([]);
    },
  );

  test.concurrent(
    'a folder that has lost its module destroys nothing, and a deletion uses the last applied one',
    async () => {
      const module = world.counted('moved');
      await world.converge('moved', { 'legacy/main.tf': module }, { path: 'legacy', destroyResourcesOnDeletion: true });
      const refused = await world.commit('moved', { 'legacy/prod/main.tf': module, 'legacy/README.md': '' });
      expect({ reason: condition(refused).reason, resources: await world.resources('moved') }).toEqual({
        reason: 'ArtifactFailed',
        resources: ['moved'],
      });
      await world.remove('moved');
      expect(world.made('moved')).toEqual([]);
    },
  );
});

describe('drift', () => {
  test.concurrent(
    'a quiet check costs one write, auto repairs what it finds, and "disable" reports it at each interval, even with force',
    async () => {
      await world.converge('quiet', fileModule('quiet'), { writeOutputsToSecret: { name: 'quiet' } });
      const writes = async () =>
        (await sandbox.audit.writes({ namespace: world.namespace, user: world.controller.user })).filter(
          (entry) => /quiet/.test(JSON.stringify(entry)) && !/"(leases|events)"/.test(JSON.stringify(entry)),
        ).length;
      const before = await writes();
      expect(condition(await world.reconcile('quiet')).reason).toBe('NoDrift');
      await world.eventually(async () => expect(await writes()).toBe(before + 1));
      world.write('quiet', 'edited');
      expect((await world.reconcile('quiet')).status.lastDriftDetectedAt).toBeDefined();
      expect(world.read('quiet')).toBe('hello');

      await world.edit('quiet', { approvePlan: 'disable', force: true, interval: '1s' });
      world.write('quiet', 'edited');
      const drifted = await world.reaches('quiet', 'DriftDetected');
      await world.client.patch(Terraform, world.ref('quiet'), { spec: { suspend: true } });
      expect(condition(drifted).message).toContain('Plan: 1 to add');
      expect([drifted.status.plan.pending, world.read('quiet')]).toEqual([undefined, 'edited']);
    },
  );

  test.concurrent('with detection disabled, a pass makes an ordinary plan', async () => {
    await world.converge('plain', '', { disableDriftDetection: true });
    expect(condition(await world.reconcile('plain')).reason).toBe('TerraformPlannedNoChanges');
  });
});

test.concurrent(
  'plans are stored in the form that tfctl and the branch planner read, and a replan as tfctl asks for it makes a new one',
  async () => {
    const { metadata, status } = await world.run('form', ECHO, { ...manual, storeReadablePlan: 'human' });
    const secret = await world.secret('tfplan-default-form');
    expect(secret.metadata).toMatchObject({
      labels: { 'infra.contrib.fluxcd.io/plan-name': 'form', 'infra.contrib.fluxcd.io/plan-workspace': 'default' },
      annotations: {
        encoding: 'gzip',
        savedPlan: status.plan.pending,
        'infra.contrib.fluxcd.io/plan-full-name': 'form',
        'infra.contrib.fluxcd.io/plan-full-workspace': 'default',
        'infra.contrib.fluxcd.io/plan-hash': createHash('sha256')
          .update(await planOf('form'))
          .digest('hex'),
      },
    });
    expect(secret.metadata.ownerReferences).toEqual([
      { apiVersion: Terraform.apiVersion, kind: 'Terraform', name: 'form', uid: metadata.uid },
    ]);
    const human = await world.client.get(ConfigMap, world.ref('tfplan-default-form'));
    expect(human.data.tfplan).toContain('+ input  = "hello"');

    expect((await planOf('form')).subarray(0, 2).toString()).toBe('PK');

    const patch = { status: { plan: { pending: '' }, lastPlannedRevision: '', lastAttemptedRevision: '' } };
    await world.client.patch(Secret, secret.metadata, { metadata: { labels: { old: 'yes' } } });
    await world.client.patch(Terraform, world.ref('form', 'status'), patch);
    expect((await world.reconcile('form')).status.plan.pending).toMatch(new RegExp(`^${status.plan.pending}-r`));
    expect((await world.secret('tfplan-default-form')).metadata.labels.old).toBeUndefined();

    await world.edit('form', { storeReadablePlan: 'json' });
    expect(JSON.parse(await planOf('form.json')).resource_changes).toHaveLength(1);
    expect(await world.client.find(ConfigMap, world.ref('tfplan-default-form'))).toBeUndefined();
  },
);

test.concurrent(
  'a readable plan shows neither the password that it replaces nor the base64 of the new one',
  async () => {
    await world.putSecret('rotated', { word: 'Former-1234' });
    const module = `${ECHO}resource "terraform_data" "login" { input = base64encode("ann:\${var.word}") }`;
    const from = (name) => ({ storeReadablePlan: 'human', varsFrom: [{ kind: 'Secret', name }] });
    await world.converge('rotated', module, from('rotated'));
    await world.putSecret('rotated-again', { word: 'Latest-5678' });
    await world.edit('rotated', { ...manual, ...from('rotated-again') });
    const { data } = await world.client.get(ConfigMap, world.ref('tfplan-default-rotated'));
    expect(data.tfplan.match(/input += .*/g)).toEqual(Array(2).fill('input  = "***" -> "***"'));
  },
);

async function runWithDecoded(name, argument) {
  await world.putSecret(name, { env: 'prod', enc: btoa('DECODED-222') });
  const files = {
    'main.tf.tpl': `variable "env" {}\nvariable "values" {}\nresource "terraform_data" "product_db" { ${argument} = "db-\${var.env} {{ .values }}" }`,
  };
  return world.run(name, files, {
    ...{ ...manual, storeReadablePlan: 'human', values: '${{ .c.enc | b64dec }}' },
    varsFrom: [{ kind: 'Secret', name, varsKeys: ['env'] }],
    readInputsFromSecrets: [{ name, as: 'c' }],
  });
}

test.concurrent('a readable plan keeps its addresses', async () => {
  await runWithDecoded('masked', 'input');
  const { data } = await world.client.get(ConfigMap, world.ref('tfplan-default-masked'));
  expect(data.tfplan).toMatch(/# terraform_data.product_db will be created[^]*input += "db-prod \*\*\*"/);
  expect((await world.event('masked', 'TerraformPlanSucceed')).message).toContain('terraform_data.product_db');
});

test.concurrent('no error shows what a template has decoded', async () => {
  expect(condition(await runWithDecoded('mistyped', 'inputt')).message).toContain('inputt = "db-${var.env} ***"');
  expect(world.controller.output).not.toContain('DECODED');
});
