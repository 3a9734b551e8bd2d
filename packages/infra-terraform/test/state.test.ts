import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, jest, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Lease, Secret } from '@pentad/shared-runtime';
import { Terraform } from '../src/api/resources.ts';
import { SOURCE_KINDS } from '../src/flux/sources.ts';
import { labelsOf } from '../src/tofu/kubernetes-state.ts';
import { condition, ECHO, fileModule, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });
const world = await World.create(sandbox, { local: true });
const ownBackend = (name) => `terraform {\n backend "local" { path = "${world.world}/${name}.tfstate" }\n}\n`;
/** A file that cannot drift, and so needs no provider. */
const provisionedFile = (name) => `
variable "word" { default = "hello" }
resource "terraform_data" "file" {
  provisioner "local-exec" { command = "printf '\${var.word}' > ${world.world}/${name}" }
  provisioner "local-exec" {
    when    = destroy
    command = "rm ${world.world}/${name}"
  }
}`;
const kubernetes = (suffix) => `backend "kubernetes" {
  secret_suffix = "${suffix}"
  namespace     = "${world.namespace}"
  config_path   = "${sandbox.kubeconfig}"
}`;

describe('locks', () => {
  test.concurrent("someone else's lock is reported, and broken only when the spec names it", async () => {
    await world.converge('held', ECHO);
    const id = await world.takeLock('held');
    const locked = await world.edit('held', { tfstate: { forceUnlock: 'yes', lockIdentifier: 'another' } });
    expect(condition(locked, 'StateLocked').message).toContain(`${id}, held by someone@laptop`);
    expect(condition(locked).message.split('\n')[0]).toContain('set spec.tfstate.forceUnlock');
    expect([locked.status.lock, await world.lock('held')]).toEqual([{ pending: id }, id]);
    expect(condition(await world.edit('held', { plan: { lock: false } })).status).toBe('True');
    const freed = await world.edit('held', { plan: null, tfstate: { lockIdentifier: id } });
    expect([condition(freed, 'StateLocked'), freed.status.lock, await world.lock('held')]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test.concurrent.each([
    ['the default backend', 'init-a', undefined],
    ['a custom backend', 'init-b', { customConfiguration: kubernetes('init-b') }],
  ])('a lock that stops init itself can be broken, with %s', async (_backend, name, backendConfig) => {
    const id = await world.takeLock(name);
    const locked = await world.run(name, fileModule(name), { backendConfig, tfstate: { forceUnlock: 'auto' } });
    expect([condition(locked).reason, locked.status.lock]).toEqual(['TFExecInitFailed', { pending: id }]);
    expect(condition(await world.reconcile(name)).message).toMatch(/^Applied successfully/);
  });

  test.concurrent('the lock of a backend outside the cluster is broken through the CLI', async () => {
    let [state, lock] = [undefined, { ID: 'held-elsewhere', Who: 'someone@laptop' }];
    const { url } = await world.serve(({ method, body }) => {
      if (method === 'LOCK' && lock) return [423, lock];
      if (method === 'UNLOCK') lock = undefined;
      if (method === 'POST') state = body;
      return method === 'GET' ? [state ? 200 : 404, state] : [200, {}];
    });
    const addresses = ['address', 'lock_address', 'unlock_address'].map((name) => `${name} = "${url}"`);
    const backendConfig = { customConfiguration: `backend "http" {\n${addresses.join('\n')}\n}` };
    expect((await world.run('remote', ECHO, { backendConfig })).status.lock).toEqual({ pending: 'held-elsewhere' });
    await world.edit('remote', { tfstate: { forceUnlock: 'yes', lockIdentifier: 'held-elsewhere' } });
    expect([lock, state.resources.length]).toEqual([undefined, 1]);
  });

  test.concurrent('a lock that stops an apply costs no approval, and lockTimeout waits for it', async () => {
    const { pending } = (await world.run('patient', ECHO, { approvePlan: '' })).status.plan;
    await world.takeLock('patient');
    expect((await world.edit('patient', { approvePlan: pending })).status.plan.pending).toBe(pending);
    const ref = world.ref('lock-tfstate-default-patient');
    const attempts = async () => (await sandbox.audit.requests({ ...ref, verb: 'get' })).length;
    const before = await attempts();
    const waiting = world.edit('patient', { tfstate: { lockTimeout: '2m' } });
    await world.eventually(async () => (await attempts()) >= before + 2);
    await world.client.patch(Lease, ref, { spec: { holderIdentity: null } });
    expect((await waiting).status.plan.lastApplied).toBe(pending);
  });
});

describe('backends', () => {
  test.concurrent("neither the object's labels nor new backend labels lose the state", async () => {
    const backendConfig = { secretSuffix: 'other', inClusterConfig: true };
    await world.converge('relabel', ECHO, { backendConfig, workspace: 'staging' });
    const before = await world.state('other', 'staging');
    await world.client.patch(Terraform, world.ref('relabel'), { metadata: { labels: { owner: 'x' } } });
    const object = await world.edit('relabel', { backendConfig: { labels: { 'example.com/team': 'a' } } });
    expect(condition(object).reason).toBe('TerraformPlannedNoChanges');
    expect(await world.state('other', 'staging')).toEqual(before);
    const { labels, ownerReferences } = (await world.secret('tfstate-staging-other')).metadata;
    expect([labels['example.com/team'], labels.owner, ownerReferences]).toEqual(['a', undefined, undefined]);
    expect(await world.secret('tfplan-staging-relabel')).toBeDefined();
  });

  test.concurrent('backendConfigsFrom sets the backend, whatever characters a value has', async () => {
    const file = `it's a "state" $HOME \\ \${x}`;
    await world.putSecret('settings', { path: `${world.world}/${file}`, ignored: 'x' });
    await world.converge('settings', ECHO, {
      backendConfig: { customConfiguration: 'backend "local" {}' },
      backendConfigsFrom: [
        { kind: 'Secret', name: 'settings', keys: ['path'] },
        { kind: 'ConfigMap', name: 'absent', optional: true },
      ],
    });
    expect(JSON.parse(world.read(file)).resources).toHaveLength(1);

    await world.putSecret('all-settings', { path: `${world.world}/${file}` });
    const backendConfigsFrom = [{ kind: 'Secret', name: 'all-settings', keys: [] }];
    expect(condition(await world.edit('settings', { backendConfigsFrom })).reason).toBe('TerraformPlannedNoChanges');
  });

  test.concurrent('a state that OpenTofu encrypts is not taken for an empty one', async () => {
    const encryption = `terraform {
      encryption {
        key_provider "pbkdf2" "a" {
          passphrase = "sixteen characters or more"
          iterations = 200000
          hash_function = "sha256"
        }
        method "aes_gcm" "a" { keys = key_provider.pbkdf2.a }
        state { method = method.aes_gcm.a }
      }
    }`;
    const { status } = await world.converge('sealed', ECHO + encryption);
    expect(await world.state('sealed')).toHaveProperty('encrypted_data');
    expect([status.state.resources, status.availableOutputs]).toEqual([1, ['word']]);
  });

  test.concurrent('a state file in the artifact seeds a new backend, and never overwrites it', async () => {
    await world.converge('origin', ECHO);
    const files = { 'main.tf': ECHO, 'terraform.tfstate': JSON.stringify(await world.state('origin')) };
    await world.remove('origin');
    await world.run('seer', files, {
      planOnly: true,
      backendConfig: { secretSuffix: 'seeded', inClusterConfig: true },
    });
    expect(await world.resources('seeded')).toEqual([]);
    expect(condition(await world.run('seeded', files)).reason).toBe('TerraformPlannedNoChanges');
    await world.followAdvice(await world.edit('seeded', { vars: [{ name: 'word', value: 'newer' }] }));
    await world.reaches('seeded', 'TerraformAppliedSucceed');
    await world.reconcile('seeded');
    expect(condition(await world.reconcile('seeded')).reason).toBe('NoDrift');
  });

  test.concurrent(
    'with the backend disabled, webhooks get the plan, the one that was reviewed is applied, and a deletion really destroys',
    async () => {
      world.write('bare.word', 'first');
      const { url, received } = await world.serve();
      const webhooks = [{ url, payloadType: 'PlanOnly', testExpression: 'true' }];
      const module = `${ownBackend('bare')}variable "folder" {}\nresource "terraform_data" "a" { input = file("\${var.folder}/bare.word") }`;
      const first = await world.run('bare', module, {
        approvePlan: '',
        backendConfig: { disable: true },
        webhooks,
        destroyResourcesOnDeletion: true,
      });
      expect(received[0].body.resource_changes).toHaveLength(1);
      const { data } = await world.secret('tfplan-default-bare');
      expect(gunzipSync(Buffer.from(data.tfplan, 'base64')).subarray(0, 2).toString()).toBe('PK');
      const { pending } = first.status.plan;
      expect(condition(await world.edit('bare', { approvePlan: pending })).reason).toBe('TerraformAppliedSucceed');
      expect(world.read('bare.tfstate')).toContain('first');
      await world.remove('bare');
      expect(JSON.parse(world.read('bare.tfstate')).resources).toEqual([]);
    },
  );

  test.concurrent('one that goes with the checkout starts empty each time', async () => {
    await world.converge('throwaway', world.counted('throwaway'), { backendConfig: { disable: true } });
    await world.reconcile('throwaway');
    expect(world.made('throwaway')).toHaveLength(2);
  });

  test.concurrent('a cloud block reaches the CLI, and its token no message', async () => {
    const { port } = await world.serve();
    const cloud = {
      organization: 'a"b',
      hostname: `127.0.0.1:${port}`,
      token: 'cloud-token',
      workspaces: { name: 'w' },
    };
    const { reason, message } = condition(await world.run('cloud', ECHO, { cloud }));
    expect([reason, message.includes('cloud-token')]).toEqual(['TFExecInitFailed', false]);
    expect(message).toContain(`127.0.0.1:${port}`);
  });
});

describe('a state', () => {
  test.concurrent('that held resources and now reads empty stops the run, until that is accepted', async () => {
    await world.converge('emptied', ECHO);
    await world.loseState('emptied');
    const { reason, message } = condition(await world.reconcile('emptied'));
    expect({ reason, state: await world.secret('tfstate-default-emptied') }).toEqual({ reason: 'StateEmptied' });
    const [name, value] = message.split(' ').at(-1).split('=');
    await world.annotate('emptied', { [name]: value });
    await world.reaches('emptied', 'TerraformAppliedSucceed');
    const state = await world.state('emptied');
    await world.loseState('emptied');
    const lost = await world.reconcile('emptied');
    expect(condition(lost).message).toContain('A copy is in the Secret flux-system/tfbackup-');
    await world.followAdvice(lost);
    await world.reaches('emptied', 'TerraformPlannedNoChanges');
    expect(await world.state('emptied')).toEqual(state);
  });

  test.concurrent('that is later than its restored object loses no resource unasked', async () => {
    const module = `variable "size" { default = 1 }\n${world.counted('later', 'var.size')}`;
    const before = await world.converge('later', module);
    await world.edit('later', { vars: [{ name: 'size', value: 2 }] });
    await world.client.patch(Terraform, world.ref('later', 'status'), { status: { state: before.status.state } });
    expect(condition(await world.edit('later', { vars: null })).message).toMatch(/waits for a person.*newer resources/);
    const held = await world.reconcile('later');
    expect(world.made('later')).toHaveLength(2);
    await world.event('later', 'StateChangedElsewhere');
    await world.followAdvice(held);
    await world.reaches('later', 'TerraformAppliedSucceed');
    expect(condition(await world.edit('later', { vars: [{ name: 'size', value: 0 }] })).status).toBe('True');
  });

  test.concurrent('that Terraform split over several Secrets is refused by name, and left alone', async () => {
    const labels = { tfstate: 'true', tfstateSecretSuffix: 'split', tfstateWorkspace: 'default' };
    const half = { tfstate: gzipSync('{"version":4}').subarray(0, 10) };
    const stored = await world.putSecret('tfstate-default-split', half, { labels });
    await world.putSecret('tfstate-default-split-part-1', half, { labels });
    expect(condition(await world.run('split', ECHO)).message).toContain('OpenTofu cannot read');
    expect((await world.secret('tfstate-default-split')).data).toEqual(stored.data);
  });
});

describe("a state's owner", () => {
  test.concurrent('is the only object that applies to it, until another adopts it', async () => {
    const backendConfig = { secretSuffix: 'owner', inClusterConfig: true };
    await world.converge('owner', world.counted('owned'));
    const [refused, reader] = await Promise.all([
      world.run('rival', world.counted('other'), { backendConfig }),
      world.run('reader', world.counted('other'), { backendConfig, planOnly: true }),
    ]);
    expect(condition(refused)).toMatchObject({
      reason: 'OwnedElsewhere',
      message: expect.stringContaining('object, owner,'),
    });
    expect(condition(reader).reason).toBe('TerraformPlannedWithChanges');
    expect(await world.resources('owner')).toEqual(['owned']);
    expect(world.made('other')).toEqual([]);

    await world.followAdvice(refused);
    await world.reaches('rival', 'TerraformAppliedSucceed');
    expect(condition(await world.reconcile('owner')).reason).toBe('OwnedElsewhere');
    expect(await world.resources('owner')).toEqual(['other']);
  });

  test.concurrent.each([
    ['the default backend', 'again', () => undefined],
    ['another', 'anew', () => ({ customConfiguration: `backend "local" { path = "${world.world}/anew.tfstate" }` })],
  ])(
    'that is deleted and keeps its resources leaves them to its namesake, with %s',
    async (_backend, name, backend) => {
      await world.converge(name, world.counted(name), { backendConfig: backend() });
      await world.remove(name);
      // As when Flux prunes the namespace after the object.
      await world.loseState(name);
      await world.converge(name, world.counted(name, 2), { backendConfig: backend() });
      expect(world.made(name)).toHaveLength(2);
    },
  );

  test.concurrent('is waited for by an object from Git, where a restored Secret shows that it was built', async () => {
    await world.putSecret('early', {}, { annotations: { 'infra.contrib.fluxcd.io/outputs-of': 'early' } });
    const waiting = await world.run('early', ECHO, { writeOutputsToSecret: { name: 'early' } });
    expect({ reason: condition(waiting).reason, state: await world.secret('tfstate-default-early') }).toEqual({
      reason: 'StateEmptied',
    });
  });
});

describe('deletion', () => {
  const destroying = { destroyResourcesOnDeletion: true };

  test.concurrent(
    'needs no source and no runner when it destroys nothing, leaves the state, and stops there',
    async () => {
      const pods = await World.create(sandbox);
      await pods.putSecret('tfstate-default-a', { tfstate: 'kept' });
      await pods.create('a', { serviceAccountName: 'nobody' });
      await pods.reaches('a', 'ArtifactFailed');
      await pods.remove('a');
      await pods.publish('a', ECHO);
      await pods.create('later', { suspend: true });
      await pods.eventually(async () => (await pods.get('later')).metadata.finalizers !== undefined);
      expect([pods.kubelet.workers, await pods.data('tfstate-default-a')]).toEqual([[], { tfstate: 'kept' }]);
      expect(pods.controller.logs.filter(({ level }) => level === 'error')).toEqual([]);
    },
  );

  test.concurrent(
    'destroys with the last applied inputs once those are pruned, and can remove the emptied state',
    async () => {
      await world.putSecret('pruned', { word: 'from a Secret' });
      const spec = {
        ...destroying,
        varsFrom: [{ kind: 'Secret', name: 'pruned' }],
        tfstate: { deleteAfterDestroy: true },
      };
      await world.converge('pruned', provisionedFile('pruned').replace('{ default = "hello" }', '{}'), spec);
      expect(world.read('pruned')).toBe('from a Secret');
      await world.client.delete(Secret, world.ref('pruned'));
      await world.remove('pruned', { propagationPolicy: 'Foreground' });
      const left = (await world.client.list(Secret, world)).filter(({ metadata }) => metadata.name.includes('pruned'));
      expect([world.read('pruned'), left]).toEqual([undefined, []]);
    },
  );

  test.concurrent.each([
    ['unused', {}, false],
    ['used', { serial: 2 }, true],
    ['shared', {}, true],
  ])('before its first plan deletes only a state that nobody has used: %s', async (kind, fields, stays) => {
    // As after a controller that was killed during the first init.
    const name = `early-${kind}`;
    const state = { version: 4, serial: 1, lineage: name, outputs: {}, resources: [], ...fields };
    const metadata = {
      ...world.ref(`tfstate-default-${name}`),
      labels: labelsOf({ suffix: name, workspace: 'default' }),
    };
    await world.client.create(Secret, {
      metadata,
      data: { tfstate: gzipSync(JSON.stringify(state)).toString('base64') },
    });
    const backendConfig = { secretSuffix: name, inClusterConfig: true };
    if (kind === 'shared') await world.create(`${name}-too`, { backendConfig });
    await world.create(name, { ...destroying, tfstate: { deleteAfterDestroy: true } });
    await world.reaches(name, 'ArtifactFailed');
    await world.remove(name);
    expect(Boolean(await world.client.find(Secret, metadata))).toBe(stays);
  });

  test.concurrent('destroys with the last applied module once its source is pruned', async () => {
    await world.converge('orphan', world.counted('orphan'), destroying);
    await world.client.delete(SOURCE_KINDS.GitRepository, world.ref('orphan'));
    await world.reaches('orphan', 'ArtifactFailed');
    await world.remove('orphan');
    expect(world.made('orphan')).toEqual([]);
  });

  test.concurrent('waits while suspended, and keeps the object when the destroy fails', async () => {
    const module = 'resource "terraform_data" "a" {\n lifecycle { prevent_destroy = true }\n}';
    await world.converge('stuck', module, destroying);
    await world.client.patch(Terraform, world.ref('stuck'), { spec: { suspend: true } });
    await world.client.delete(Terraform, world.ref('stuck'));
    await world.annotate('stuck', { 'reconcile.fluxcd.io/requestedAt': 'now' });
    await world.eventually(async () => (await world.get('stuck')).status.lastHandledReconcileAt === 'now');
    expect(condition(await world.get('stuck')).reason).toBe('DeletionPaused');
    expect(condition(await world.edit('stuck', { suspend: false })).message).toContain('prevent_destroy');
    await world.client.patch(Terraform, world.ref('stuck'), { spec: { destroyResourcesOnDeletion: false } });
    await world.gone(Terraform, 'stuck');
    expect(await world.resources('stuck')).toEqual(['a']);
  });

  test.concurrent('holds the object while resources outside its targets remain', async () => {
    await world.converge('partial', world.counted('left') + world.counted('right'), destroying);
    await world.client.patch(Terraform, world.ref('partial'), { spec: { targets: ['terraform_data.left'] } });
    await world.client.delete(Terraform, world.ref('partial'));
    expect(condition(await world.reaches('partial', 'ResourcesRemain')).message).toContain('remove spec.targets');
    await world.client.patch(Terraform, world.ref('partial'), { spec: { targets: null } });
    await world.gone(Terraform, 'partial');
    expect([...world.made('left'), ...world.made('right')]).toEqual([]);
  });

  test.concurrent('of a planOnly object destroys nothing, and says so', async () => {
    await world.converge('preview', world.counted('preview'), destroying);
    await world.client.patch(Terraform, world.ref('preview'), { spec: { planOnly: true } });
    await world.remove('preview');
    expect(world.made('preview')).toHaveLength(1);
    await world.event('preview', 'LeftBehind');
  });
});

test.concurrent(
  'two objects that fill a Secret which someone else made do not keep waking each other, and leave it',
  async () => {
    const writeOutputsToSecret = { name: 'contested' };
    await world.putSecret('contested', { old: 'value' });
    await world.converge('first', ECHO, { writeOutputsToSecret });
    await world.converge('second', ECHO, { writeOutputsToSecret, vars: [{ name: 'word', value: 'second' }] });
    await world.reconcile('second');
    const updates = await sandbox.audit.writes({ namespace: world.namespace, name: 'contested', verb: 'update' });
    expect([updates.length, await world.data('contested')]).toEqual([2, { old: 'value', word: 'second' }]);

    await Promise.all(['first', 'second'].map((name) => world.remove(name)));
    const { metadata } = await world.secret('contested');
    expect([metadata.ownerReferences, await world.data('contested')]).toEqual([
      undefined,
      { old: 'value', word: 'second' },
    ]);
  },
);

describe('dependencies', () => {
  const finalizers = (name, expected) =>
    world.eventually(async () => {
      const all = (await world.get(name)).metadata.finalizers;
      expect(all.filter((each) => each.startsWith('tf.dependency.of.'))).toEqual(expected);
    });

  test.concurrent('a dependant waits for its dependency, follows its outputs, and blocks its deletion', async () => {
    const spec = { dependsOn: [{ name: 'base' }], varsFrom: [{ kind: 'Secret', name: 'base-out' }] };
    expect(condition(await world.run('top', ECHO, spec))).toMatchObject({ reason: 'DependencyNotReady' });
    await world.converge('base', ECHO, { writeOutputsToSecret: { name: 'base-out' } });
    await world.reaches('top', 'TerraformAppliedSucceed');
    await world.edit('base', { vars: [{ name: 'word', value: 'changed' }] });
    await world.eventually(async () => (await world.state('top')).outputs.word.value === 'changed');
    await finalizers('base', ['tf.dependency.of.top']);

    await world.client.delete(Terraform, world.ref('base'));
    const blocked = await world.reaches('base', 'DeletionBlockedByDependantsReason');
    expect(condition(blocked).message).toBe('Deletion in progress, but blocked. Please delete top to resume ...');
    await world.remove('top');
    await world.gone(Terraform, 'base');
  });

  test.concurrent(
    'finalizers follow the live dependants, whatever their names, and a vanished one blocks nothing',
    async () => {
      const long = 'long-'.repeat(12) + 'name';
      await world.create('root', {}, { finalizers: ['tf.dependency.of.vanished'] });
      await world.create(long, { dependsOn: [{ name: 'root' }, { name: 'missing' }] });
      await finalizers('root', [expect.stringMatching(/^tf\.dependency\.of\.long-.*-\w{8}$/)]);
      await world.client.patch(Terraform, world.ref(long), { spec: { dependsOn: [{ name: 'missing' }] } });
      await finalizers('root', []);
      await world.client.patch(Terraform, world.ref('root'), {
        metadata: { finalizers: ['finalizers.tf.contrib.fluxcd.io', 'tf.dependency.of.vanished'] },
      });
      await world.remove('root');
      await world.remove(long);
    },
  );

  test.concurrent('a cycle is named, stops no other user of the source, and can be deleted', async () => {
    const sourceRef = { kind: 'GitRepository', name: 'shared' };
    await world.create('hen', { sourceRef, dependsOn: [{ name: 'egg' }] });
    await world.create('egg', { sourceRef, dependsOn: [{ name: 'hen' }] });
    await world.create('bystander', { sourceRef });
    await world.reaches('bystander', 'ArtifactFailed');
    await world.publish('shared', ECHO);
    await world.reaches('bystander', 'TerraformAppliedSucceed');
    expect(condition(await world.reaches('hen', 'DependencyNotReady')).message).toContain('break the cycle');
    await Promise.all([world.remove('hen'), world.remove('egg')]);
  });
});
