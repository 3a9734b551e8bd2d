import { describe, expect, jest, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { mkdirSync, readFileSync } from 'node:fs';
import { once } from 'node:events';
import { createServer } from 'node:net';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Pod, Secret, SubjectAccessReview } from '@pentad/shared-runtime';
import { admitTenant } from '../sandbox/setup.ts';
import { Terraform } from '../src/api/resources.ts';
import { PodDisruptionBudget } from '../src/api/runner-pod.ts';
import { condition, ECHO, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });
const world = await World.create(sandbox, { args: ['--runner-creation-timeout=60s'] });
// Without namespaces all runners share the host's name, which proves nothing about a lock.
if (!world.kubelet.isolated) throw new Error('These tests need a host that allows unprivileged user namespaces');
const soon = { retryInterval: '1s' };
const slowRead = (url) =>
  `data "terraform_remote_state" "slow" {\n backend = "http"\n config = { address = "${url}" }\n}`;

describe('a run outlives the controller', () => {
  test.concurrent('whether that is killed or stopped, and ends with one apply, a whole state and no lock', async () => {
    const own = await World.create(sandbox);
    const gate = Promise.withResolvers();
    const { url, received } = await own.serve(() => gate.promise);
    await own.publish('planning', ECHO + slowRead(url));
    await own.create('planning');
    await Promise.all([
      own.startApply('applying', { writeOutputsToSecret: { name: 'out' } }),
      own.startApply('unwatched'),
      own.eventually(() => received.length > 0),
    ]);
    await own.controller.kill();
    const lock = await own.lock('planning');
    await own.launch();

    await own.until('planning', (object) => condition(object).message === 'Reconciliation in progress');
    expect([lock, await own.lock('planning')]).toEqual([expect.any(String), lock]);
    gate.resolve([200, { version: 4, serial: 1, lineage: 'slow', outputs: {}, resources: [] }]);
    await own.eventually(() =>
      /"name":"applying".*terraform_data.first: Creation complete/.test(own.controller.output),
    );
    own.write('applying.go');
    const { status } = await own.reaches('applying', 'TerraformOutputsWritten');
    expect(status.lastAppliedRevision).toBe(status.lastAttemptedRevision);
    expect(await own.data('out')).toEqual({ done: 'yes' });
    await own.reaches('planning', 'TerraformAppliedSucceed');

    // This apply ends while no controller runs, and the next one records it.
    expect(await own.controller.stop()).toMatchObject({ code: 0 });
    own.write('unwatched.go');
    await own.eventually(async () => (await own.lock('unwatched')) === undefined);
    await own.launch();
    expect((await own.reaches('unwatched', 'TerraformAppliedSucceed')).status.state.resources).toBe(2);

    const outcomeOf = async (name) => ({
      resources: await own.resources(name),
      lock: await own.lock(name),
      creationsByPod: own.workersOf(name).map(({ output }) => output.match(/Creation complete/g).length),
    });
    const applied = { resources: ['first', 'second'], creationsByPod: [2] };
    expect(await outcomeOf('planning')).toEqual({ resources: ['slow', 'word'], creationsByPod: [1] });
    expect(await outcomeOf('applying')).toEqual(applied);
    expect(await outcomeOf('unwatched')).toEqual(applied);
  });

  test.concurrent(
    "killed in a plan, it waits for that plan's end with no worker, and says when it is long",
    async () => {
      const own = await World.create(sandbox, { args: ['--concurrent=1'] });
      const gate = Promise.withResolvers();
      const { url, received } = await own.serve(() => gate.promise);
      await own.publish('a', ECHO + slowRead(url));
      await own.create('a');
      await own.eventually(() => received.length > 0);
      await own.controller.kill();
      await own.launch();
      await own.until('a', (object) => condition(object).message === 'Reconciliation in progress');
      await own.create('neighbour', { interval: '-1s' });
      await own.reaches('neighbour', 'InvalidSpec');

      await own.controller.kill();
      await own.launch({ args: ['--runner-rpc-timeout=2s'] });
      const waiting = await own.reaches('a', 'RunnerFailed');
      expect(condition(waiting).message).toMatch(/is still busy with a step of an earlier pass/);
      await own.controller.kill();
      await own.launch();
      gate.resolve([200, { version: 4, serial: 1, lineage: 'slow', outputs: {}, resources: [] }]);
      await own.reaches('a', 'TerraformAppliedSucceed');
      expect(own.workersOf('a')).toHaveLength(1);
    },
  );

  test.concurrent('killed in an init that hangs, it gives that init no more than the time limit', async () => {
    const own = await World.create(sandbox);
    let state;
    const { url, received } = await own.serve(({ method, body }) => {
      if (received.length === 1) return new Promise(() => undefined);
      if (method === 'POST') state = body;
      return [state ? 200 : 404, state];
    });
    await own.publish('a', ECHO);
    const backendConfig = { customConfiguration: `backend "http" { address = "${url}" }` };
    await own.create('a', { ...soon, backendConfig, runnerTerminationGracePeriodSeconds: 1 });
    await own.eventually(() => received.length > 0);
    await own.controller.kill();
    await own.launch({ args: ['--runner-rpc-timeout=3s'] });
    await own.reaches('a', 'TerraformAppliedSucceed');
    expect([state.resources.length, own.workersOf('a').length > 1]).toEqual([1, true]);
  });

  test.concurrent(
    "a lock that the CLI could not release is freed, though no watch showed its runner's end",
    async () => {
      const own = await World.create(sandbox, { launch: false });
      const proxy = await sandbox.proxy();
      await own.launch({ proxy });
      const gate = Promise.withResolvers();
      const { url, received } = await own.serve(() => gate.promise);
      await own.publish('a', ECHO + slowRead(url));
      await own.create('a', soon);
      await own.eventually(() => received.length > 0);

      const watches = proxy.watches({ resource: 'pods' });
      for (const watch of watches) watch.silence();
      const kubectl = (...args) => sandbox.kubectl(['-n', own.namespace, ...args]);
      await kubectl('delete', 'rolebinding', 'tf-runner');
      const account = `--as=system:serviceaccount:${own.namespace}:tf-runner`;
      await own.eventually(async () => (await kubectl('auth', 'can-i', 'get', 'leases', account)).code !== 0);
      gate.resolve([200, { version: 4, serial: 1, lineage: 'slow', outputs: {}, resources: [] }]);
      await own.gone(Pod, 'a-tf-runner');
      await own.controller.kill();
      expect(await own.lock('a')).toBeDefined();

      await admitTenant(sandbox, own.namespace);
      await own.launch();
      await own.reaches('a', 'TerraformAppliedSucceed');
      expect(await own.lock('a')).toBeUndefined();
    },
  );

  test.concurrent('a deletion waits for an apply whose runner does not answer', async () => {
    const own = await World.create(sandbox);
    await own.startApply('a', soon);
    await own.controller.kill();
    const { podIP } = (await own.pod('a')).status;
    const moveTo = (ip) =>
      own.client.patch(Pod, own.ref('a-tf-runner', 'status'), { status: { podIP: ip, podIPs: [{ ip }] } });
    const deaf = createServer((socket) => socket.destroy()).listen(30_000, podIP.replace(/^127\.\d+/, '127.63'));
    sandbox.defer(() => deaf.close());
    await once(deaf, 'listening');
    await moveTo(deaf.address().address);
    await own.client.delete(Terraform, own.ref('a'));
    await own.launch({ args: ['--runner-creation-timeout=2s'] });
    expect(condition(await own.reaches('a', 'RunnerFailed')).message).toContain('does not answer');

    await moveTo(podIP);
    own.write('a.go');
    await own.gone(Terraform, 'a');
    expect([await own.resources('a'), await own.lock('a')]).toEqual([['first', 'second'], undefined]);
  });
});

describe('a runner that is ended', () => {
  test.concurrent('cannot be evicted while it applies, and on SIGTERM keeps what had finished', async () => {
    await world.startApply('term');
    expect((await world.pod('term')).spec.terminationGracePeriodSeconds).toBe(3600);
    // No disruption controller runs here to work the budget out, so the test says what it would.
    const budget = await world.client.get(PodDisruptionBudget, world.ref((await world.pod('term')).spec.hostname));
    const status = {
      observedGeneration: 1,
      disruptionsAllowed: 0,
      currentHealthy: 1,
      desiredHealthy: 1,
      expectedPods: 1,
    };
    await world.client.patch(PodDisruptionBudget, world.ref(budget.metadata.name, 'status'), { status });
    expect(budget.spec.minAvailable).toBe(1);
    const eviction = world.client.request({
      method: 'POST',
      path: `/api/v1/namespaces/${world.namespace}/pods/term-tf-runner/eviction?dryRun=All`,
      resource: 'pods/eviction',
      body: { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'term-tf-runner' } },
    });
    await expect(eviction).rejects.toThrow('disruption budget');

    // As the scheduler does, which no budget stops.
    const conditions = [{ type: 'DisruptionTarget', status: 'True', reason: 'PreemptionByScheduler' }];
    await world.client.patch(Pod, world.ref('term-tf-runner', 'status'), { status: { conditions } });
    await world.client.delete(Pod, world.ref('term-tf-runner'));
    const object = await world.reaches('term', 'TFExecApplyFailed');
    expect(condition(object).message).toMatch(/PreemptionByScheduler.*tofu apply was interrupted/);
    expect(await world.resources('term')).toContain('first');
    expect(await world.lock('term')).toBeUndefined();
    await world.gone(PodDisruptionBudget, budget.metadata.name);
  });

  test.concurrent('for want of memory leaves a lock that is released, and a plan that waits for a person', async () => {
    await world.startApply('killed', soon);
    await world.workersOf('killed')[0].exhaustMemory();
    world.write('killed.go');
    expect((await world.event('killed', 'TFExecApplyFailed')).message).toMatch(
      /^The apply was cut short.*code 137: OOMKilled/,
    );
    const held = await world.reaches('killed', 'TerraformPlannedWithChanges');
    expect(condition(held).message).toContain('may have made resources that the state lacks');
    expect({
      lock: await world.lock('killed'),
      started: world.read('killed.started'),
      result: held.status.history[0].result,
    }).toEqual({ started: 'started\n', result: 'Unknown' });
    await world.followAdvice(held);
    await world.reaches('killed', 'TerraformAppliedSucceed');
  });

  test.concurrent('by the kubelet, for want of disk, is named as evicted and has its lock released', async () => {
    await world.startApply('evicted', soon);
    await world
      .workersOf('evicted')[0]
      .evict('Pod ephemeral local storage usage exceeds the total limit of containers 50Mi.');
    expect((await world.event('evicted', 'TFExecApplyFailed')).message).toContain(
      'Evicted: Pod ephemeral local storage',
    );
    await world.reaches('evicted', 'TerraformPlannedWithChanges');
    expect(await world.lock('evicted')).toBeUndefined();
  });

  test.concurrent(
    'by the kubelet, with time to save its state, is named as evicted though its Pod succeeds',
    async () => {
      await world.startApply('warned', soon);
      await world.workersOf('warned')[0].evict('Usage of EmptyDir volume "temp" exceeds the limit "50Mi".', 60);
      expect((await world.event('warned', 'TFExecApplyFailed')).message).toMatch(
        /^The runner Pod was stopped \(Evicted: Usage of EmptyDir/,
      );
      world.write('warned.go');
      await world.reaches('warned', 'TerraformAppliedSucceed');
    },
  );

  test.concurrent.each([
    ['has crashed', 'crashed', 'QUIT', 'tofu apply failed'],
    ['was killed', 'starved', 'KILL', 'as when the runner reaches its memory limit'],
  ])('after its CLI %s leaves a lock that is released, and is not repeated', async (_how, name, signal, message) => {
    const command = `echo once >> ${world.world}/${name}; kill -${signal} $PPID`;
    const module = `resource "terraform_data" "a" {\n provisioner "local-exec" { command = "${command}" }\n}`;
    expect(condition(await world.run(name, module))).toMatchObject({
      reason: 'TFExecApplyFailed',
      message: expect.stringContaining(message),
    });
    expect(await world.lock(name)).toBeDefined();
    const { reason } = condition(await world.reconcile(name));
    expect({ reason, lock: await world.lock(name), runs: world.read(name) }).toEqual({
      reason: 'TerraformPlannedWithChanges',
      runs: 'once\n',
    });
  });

  test.concurrent('by a foreground deletion of its object finishes its apply first', async () => {
    await world.startApply('foreground');
    // kubectl drain refuses a node that has a Pod with no controller.
    expect((await world.pod('foreground')).metadata.ownerReferences[0]).toMatchObject({ controller: true });
    await world.client.delete(Terraform, world.ref('foreground'), { propagationPolicy: 'Foreground' });
    await world.eventually(
      async () => !(await world.get('foreground')).metadata.finalizers.includes('foregroundDeletion'),
    );
    expect((await world.pod('foreground')).metadata.deletionTimestamp).toBeUndefined();
    world.write('foreground.go');
    await world.gone(Terraform, 'foreground');
    await world.gone(Pod, 'foreground-tf-runner');
    expect(await world.resources('foreground')).toEqual(['first', 'second']);
  });

  test.concurrent('on an unreachable node keeps its lock, although its Pod is marked failed and removed', async () => {
    await world.converge('lost', ECHO);
    await world.gone(Pod, 'lost-tf-runner');
    const { metadata, spec } = world.workersOf('lost')[0].pod;
    const { namespace, name, labels, annotations } = metadata;
    const stranded = { metadata: { namespace, name, labels, annotations }, spec: { ...spec, nodeName: 'unreachable' } };
    await world.client.create(Pod, stranded);
    await world.client.patch(Pod, world.ref(name, 'status'), { status: { phase: 'Failed', reason: 'NodeLost' } });
    const id = await world.takeLock('lost', `runner@${spec.hostname}`);
    const object = await world.reconcile('lost');
    expect(condition(object, 'StateLocked')).toMatchObject({ status: 'True', reason: 'LockHeld' });
    expect([object.status.lock, await world.lock('lost')]).toEqual([{ pending: id }, id]);
  });
});

describe('a lock that a command leaves as it fails is released', () => {
  const released = ['True', undefined];

  test.concurrent('when init can neither make the first state nor unlock', async () => {
    const own = await World.create(sandbox);
    const rules = [
      { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['get', 'create'] },
      { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list'] },
    ];
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: 'tf-runner' }, rules };
    const asTenant = ['--as', `system:serviceaccount:${own.namespace}:tf-runner`, '-n', own.namespace];
    const mayUnlock = async () =>
      (await sandbox.kubectl(['auth', 'can-i', 'update', 'leases', ...asTenant])).code === 0;
    await sandbox.apply([role], own);
    await own.eventually(async () => !(await mayUnlock()));
    expect(condition(await own.run('a', ECHO)).reason).toBe('TFExecInitFailed');
    expect(await own.lock('a')).toBeDefined();

    await admitTenant(sandbox, own.namespace);
    await own.eventually(mayUnlock);
    expect([condition(await own.reconcile('a')).status, await own.lock('a')]).toEqual(released);
  });

  test.concurrent.each([
    ['gives up', 'unheard', 0],
    ['asks again, and meets its own lock', 'retried', 1],
  ])('when the reply that grants it is lost, and the CLI %s', async (_, name, retries) => {
    let [state, lock, losesReply] = [undefined, undefined, true];
    const { url } = await world.serve(({ method, body }) => {
      if (method === 'LOCK' && lock) return [423, lock];
      if (method === 'LOCK') lock = body;
      if (method === 'LOCK' && losesReply) return [502, {}];
      if (method === 'UNLOCK') lock = undefined;
      if (method === 'POST') state = body;
      return method === 'GET' ? [state ? 200 : 404, state] : [200, {}];
    });
    const addresses = ['address', 'lock_address', 'unlock_address'].map((key) => `${key} = "${url}"`);
    const customConfiguration = `backend "http" {\n${addresses.join('\n')}\nretry_max = ${retries}\n}`;
    const failed = await world.run(name, ECHO, { backendConfig: { customConfiguration } });
    expect([condition(failed).reason, lock]).toEqual(['TFExecPlanFailed', expect.anything()]);

    losesReply = false;
    expect([condition(await world.reconcile(name)).status, lock]).toEqual(released);
  });
});

describe('state that the backend refuses', () => {
  /** Starts an apply under an account of its own, and returns what changes that account's rights. */
  async function startAs(name, spec) {
    const metadata = { name };
    const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata };
    const mayDo = async (verb, resource) => {
      const spec = {
        user: `system:serviceaccount:${world.namespace}:${name}`,
        resourceAttributes: { namespace: world.namespace, verb, ...resource },
      };
      return (await world.client.create(SubjectAccessReview, { metadata: {}, spec })).status.allowed;
    };
    const allow = async (verbs = ['*'], leaseVerbs = ['*']) => {
      const rules = [
        { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: leaseVerbs },
        { apiGroups: [''], resources: ['secrets', 'configmaps'], verbs },
      ];
      await sandbox.apply([{ ...rbac, kind: 'Role', rules }], world);
      for (const verb of ['create', 'update', 'delete']) {
        const expected = verbs.includes('*') || verbs.includes(verb);
        await world.eventually(async () => (await mayDo(verb, { resource: 'secrets' })) === expected);
      }
    };
    const binding = {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name },
      subjects: [{ kind: 'ServiceAccount', name }],
    };
    await sandbox.apply(
      [
        { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
        { ...rbac, kind: 'RoleBinding', ...binding },
      ],
      world,
    );
    await allow();
    await world.startApply(name, { ...spec, serviceAccountName: name });
    return allow;
  }
  const kept = { alwaysCleanupRunnerPod: false };
  const NO_UPDATE = ['get', 'list', 'create', 'delete'];
  const erroredFileOf = (name) =>
    path.join(world.workersOf(name)[0].volume('temp'), `${world.namespace}-${name}/errored.tfstate`);
  const outcomeOf = async (name) => ({
    ready: condition(await world.reconcile(name)).status,
    resources: await world.resources(name),
    started: world.read(`${name}.started`),
  });
  const whole = { ready: 'True', resources: ['first', 'second'], started: 'started\n' };

  test.concurrent('is kept in a Secret, stops everything, and goes back once the backend takes it', async () => {
    const allow = await startAs('a', kept);
    const budget = (await world.pod('a')).spec.hostname;
    expect(await world.client.find(PodDisruptionBudget, world.ref(budget))).toBeDefined();
    await allow(NO_UPDATE);
    world.write('a.go');
    expect(condition(await world.reaches('a', 'StateNotSaved')).message).toContain('the Secret tfrescue-default-a');
    expect((await world.secret('tfrescue-default-a')).metadata.ownerReferences).toBeUndefined();
    expect(condition(await world.reconcile('a'))).toMatchObject({
      reason: 'StateNotSaved',
      message: expect.not.stringContaining('\u001b'),
    });

    await allow();
    expect(await outcomeOf('a')).toEqual(whole);
    await world.gone(Secret, 'tfrescue-default-a');
    await world.gone(PodDisruptionBudget, budget);
    expect(world.workersOf('a')).toHaveLength(1);
  });

  test.concurrent('stops nothing once the backend has it, though its Secret could not be deleted then', async () => {
    const allow = await startAs('c', kept);
    await allow(NO_UPDATE);
    world.write('c.go');
    await world.reaches('c', 'StateNotSaved');
    await allow(['get', 'list', 'create', 'update']);
    expect(await outcomeOf('c')).toEqual({ ...whole, ready: 'False' });

    await allow();
    expect(await outcomeOf('c')).toEqual(whole);
    await world.gone(Secret, 'tfrescue-default-c');
  });

  test.concurrent('goes back past the lock that its own runner could not release', async () => {
    const allow = await startAs('locked');
    await allow(NO_UPDATE, ['get', 'list']);
    world.write('locked.go');
    await world.reaches('locked', 'StateNotSaved');
    await world.gone(Pod, 'locked-tf-runner');
    expect(await world.lock('locked')).toBeDefined();
    await allow();
    expect(await outcomeOf('locked')).toEqual(whole);
  });

  test.concurrent('is taken from what the CLI prints, when it cannot write the file either', async () => {
    const allow = await startAs('printed', kept);
    mkdirSync(erroredFileOf('printed'));
    await allow(NO_UPDATE);
    world.write('printed.go');
    expect(condition(await world.reaches('printed', 'StateNotSaved')).message).not.toContain('"lineage"');
    await allow();
    expect(await outcomeOf('printed')).toEqual(whole);
  });

  test.concurrent('that is not whole is not called kept, and giving it up applies nothing unasked', async () => {
    await world.converge('cut', ECHO, kept);
    const labels = {
      'infra.contrib.fluxcd.io/rescue-name': 'cut',
      'infra.contrib.fluxcd.io/rescue-workspace': 'default',
    };
    await world.putSecret('tfrescue-default-cut', { tfrescue: gzipSync('') }, { labels });
    expect(condition(await world.commit('cut', `${ECHO}${world.counted('cut')}`)).message).toContain(
      'holds no whole state',
    );
    await world.client.delete(Secret, world.ref('tfrescue-default-cut'));
    expect(condition(await world.reconcile('cut')).message).toContain('waits for a person');
  });

  test.concurrent('keeps its Pod for as long as it can be stored nowhere else', async () => {
    const allow = await startAs('b');
    await allow(['get', 'list']);
    world.write('b.go');
    expect(condition(await world.reaches('b', 'StateNotSaved')).message).toContain('Its only copy is');
    expect(readFileSync(erroredFileOf('b'), 'utf8')).toContain('"second"');
    expect(world.workersOf('b')[0].output).toContain('Its only copy is');
    expect(await world.client.find(PodDisruptionBudget, world.ref((await world.pod('b')).spec.hostname))).toBeDefined();
    await allow();
    expect(await outcomeOf('b')).toEqual(whole);
  });

  test.concurrent('keeps a deleted object for just as long', async () => {
    const allow = await startAs('deleted', soon);
    await allow(['get', 'list']);
    await world.client.delete(Terraform, world.ref('deleted'));
    world.write('deleted.go');
    await world.settled('deleted', ({ status }) => status.reconciliationFailures >= 2);
    expect(condition(await world.get('deleted')).message).toContain('Its only copy is');
    await allow();
    await world.gone(Terraform, 'deleted');
    // The rights may come back between the runner's two tries.
    const { data } =
      (await world.secret('tfrescue-default-deleted')) ?? (await world.secret('tfstate-default-deleted'));
    expect(gunzipSync(Buffer.from(data.tfrescue ?? data.tfstate, 'base64')).toString()).toContain('"second"');
  });
});
