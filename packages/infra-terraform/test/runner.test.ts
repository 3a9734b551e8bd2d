import { describe, expect, jest, test } from '@jest/globals';
import { run } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { createPrivateKey, randomBytes, X509Certificate } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:http2';
import path from 'node:path';
import { decodeSecretData, Namespace, Pod, Secret } from '@pentad/shared-runtime';
import { createAuthority, issueCertificate, privateKeyPem } from '@pentad/shared-runtime/pki';
import { findProgram } from '@pentad/toolchain/command';
import { CLI_IMAGE } from '../sandbox/images.ts';
import { Terraform } from '../src/api/resources.ts';
import { condition, ECHO, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });
const world = await World.create(sandbox, {
  args: ['--allow-break-the-glass', '--artifact-max-size=60', '--artifact-max-extracted-size=52'],
  env: { NO_PROXY: '127.0.0.0/8', HTTPS_PROXY: 'http://127.0.0.1:1' },
});
// The level that the default Pod must meet.
await sandbox.client.patch(
  Namespace,
  { name: world.namespace },
  { metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } } },
);
const sharedWorld = world;
const kept = { alwaysCleanupRunnerPod: false };
const template = (spec) => ({ runnerPodTemplate: { spec } });
const certificateOf = async ({ namespace }) =>
  (await sandbox.client.list(Secret, { namespace })).find(({ type }) => type === 'kubernetes.io/tls');

// Made here, because jest refuses the library's lazy import in a concurrent test.
const request = {
  subject: { commonName: 'test' },
  algorithm: 'p256',
  notBefore: new Date(0),
  notAfter: new Date(Date.now() + 3_600_000),
};
const authority = await createAuthority(request);
const client = await issueCertificate(authority, {
  ...request,
  subject: { commonName: 'client' },
  usages: ['client'],
});

describe('artifacts', () => {
  test.concurrent('one of 50 MiB works, and so does a plan over 1 MiB', async () => {
    const module = 'resource "terraform_data" "a" {}';
    // A plan holds a copy of the configuration, but the state does not.
    const padding = `# ${randomBytes(1.1 * 2 ** 20).toString('base64')}`;
    const files = { 'main.tf': module, 'padding.tf': padding, 'blob.bin': randomBytes(50 * 2 ** 20) };
    const { status } = await world.run('big', files, { ...kept, approvePlan: '' });
    const chunks = await Promise.all(['', '-0', '-1'].map((suffix) => world.secret(`tfplan-default-big${suffix}`)));
    expect(chunks.map((each) => each?.metadata.annotations['infra.contrib.fluxcd.io/plan-chunk'])).toEqual([
      undefined,
      '0',
      '1',
    ]);
    expect(Buffer.from(chunks[1].data.tfplan, 'base64')).toHaveLength(2 ** 20);
    expect((await world.edit('big', { approvePlan: status.plan.pending })).status.plan.lastApplied).toBe(
      status.plan.pending,
    );
  });

  test.concurrent('bad ones are refused by name, and a download that fails is repeated', async () => {
    world.sources.failures.push(503, 503);
    await world.converge('bad', 'locals {}', kept);
    const refusal = async (files, offer) => {
      const { reason, message } = condition(await world.commit('bad', files, offer));
      return `${reason}: ${message}`;
    };
    expect(await refusal('', { digest: `sha256:${'0'.repeat(64)}` })).toMatch(
      /^ArtifactFailed: .*digest is sha256:\w+, but its source says/,
    );
    expect(await refusal({ '../escape.tf': '' })).toMatch(
      /^ArtifactFailed: .*"..\/escape.tf", which leaves the archive/,
    );
    expect(await refusal({ link: { linkTo: '/etc' } })).toMatch(/^ArtifactFailed: .*"link" is a SymbolicLink/);
    expect(await refusal({ zeros: Buffer.alloc(53 * 2 ** 20) })).toMatch(
      /^ArtifactFailed: .*larger than the limit of 52 MiB/,
    );
    expect(existsSync(path.join(world.workersOf('bad')[0].volume('temp'), 'escape.tf'))).toBe(false);
  });
});

describe('the Pod', () => {
  test.concurrent(
    'has the template, passes its env to the CLI, and when kept spares the download and init',
    async () => {
      const parts = {
        nodeSelector: { pool: 'a' },
        tolerations: [{ key: 'a', operator: 'Exists' }],
        hostAliases: [{ ip: '127.0.0.1', hostnames: ['a'] }],
      };
      await world.putSecret('warm', { word: 'from env' });
      const env = [{ name: 'TF_VAR_word', valueFrom: { secretKeyRef: { name: 'warm', key: 'word' } } }];
      const runnerPodTemplate = { metadata: { labels: { team: 'a' } }, spec: { ...parts, env } };
      await world.converge('warm', ECHO, { ...kept, runnerPodTemplate, runnerTerminationGracePeriodSeconds: 99 });
      const pod = await world.pod('warm');
      expect(pod.metadata.labels).toMatchObject({ team: 'a', 'app.kubernetes.io/name': 'tf-runner' });
      expect(pod.spec).toMatchObject({
        nodeSelector: parts.nodeSelector,
        hostAliases: parts.hostAliases,
        restartPolicy: 'Never',
        terminationGracePeriodSeconds: 99,
      });
      expect(pod.status.qosClass).toBe('Burstable');
      expect(pod.spec.containers[0].env).toContainEqual({ name: 'HTTPS_PROXY', value: 'http://127.0.0.1:1' });
      expect((await world.state('warm')).outputs.word.value).toBe('from env');

      const [worker] = world.workersOf('warm');
      const initialized = path.join(worker.volume('temp'), '.initialized/.terraform/terraform.tfstate');
      const downloadsOf = () => world.sources.requests.filter((url) => url.includes('/warm/')).length;
      const [downloads, writtenAt] = [downloadsOf(), statSync(initialized, { bigint: true }).mtimeNs];
      expect(condition(await world.reconcile('warm')).reason).toBe('NoDrift');
      expect([downloadsOf(), statSync(initialized, { bigint: true }).mtimeNs]).toEqual([downloads, writtenAt]);
      expect(existsSync(path.join(worker.volume('temp'), `${world.namespace}-warm`))).toBe(false);

      await world.putSecret('warm', { word: 'rotated' });
      await world.eventually(async () => expect((await world.state('warm')).outputs.word.value).toBe('rotated'));

      const refused = await world.edit('warm', template({ env: [{ name: 'TF_LOG_PATH', value: '/dev/stdout' }] }));
      expect(condition(refused).message).toContain('the runner sets TF_LOG_PATH itself');
      expect(world.workersOf('warm')).toHaveLength(3);
    },
  );

  test.concurrent(
    "gets our runner copied into a user's own image, and reaps the orphans that a provisioner leaves",
    async () => {
      const module = `variable "folder" {}
      resource "terraform_data" "a" {
        provisioner "local-exec" {
          command = "pid=$(sh -c 'true & echo $!'); while [ -e /proc/$pid ]; do sleep 0.05; done; echo reaped > \${var.folder}/orphan"
        }
      }`;
      await world.converge('custom', module, template({ image: CLI_IMAGE }));
      expect(world.read('orphan')).toBe('reaped\n');
      expect(world.workersOf('custom')[0].pod.spec).toMatchObject({
        initContainers: [{ name: 'install-runner' }],
        containers: [{ image: CLI_IMAGE }],
      });
    },
  );

  test.concurrent.each([
    [
      'an image that cannot be pulled',
      template({ image: 'sandbox.invalid/none' }),
      /ImagePullBackOff: Back-off pulling image "sandbox.invalid\/none"$/,
    ],
    ['a missing account', { serviceAccountName: 'nobody' }, /serviceaccount "nobody" not found; apply tenant.yaml/],
    [
      'an account with no rights',
      { serviceAccountName: 'default' },
      /ended with code 1.*cannot get resource "secrets".*; grant that right/,
    ],
  ])('that cannot start gives a condition: %s', async (what, spec, message) => {
    const object = await world.run(`stuck-${what.length}x`, ECHO, spec);
    expect(condition(object)).toMatchObject({ reason: 'RunnerFailed', message: expect.stringMatching(message) });
  });

  test.concurrent.each([
    [
      'unmounted',
      { volumes: [{ name: 'a', secret: { secretName: 'absent' } }] },
      /FailedMount: .*secret "absent" not found/,
    ],
    ['unscheduled', { resources: { requests: { cpu: '4096' } } }, /Unschedulable: .*Insufficient cpu/],
  ])('that stays %s says why, and is replaced as soon as that is corrected', async (name, spec, message) => {
    await world.publish(name, '');
    await world.create(name, template(spec));
    await world.eventually(async () => expect(condition(await world.get(name))?.message).toMatch(message));
    expect(condition(await world.edit(name, { runnerPodTemplate: null })).status).toBe('True');
  });

  test.concurrent('waits for quota without counting a failure, and for a node without holding a worker', async () => {
    const args = ['--quota-retry-enabled', '--quota-retry-delay=200ms', '--concurrent=1', '--concurrent-plans=1'];
    const world = await World.create(sandbox, { args: [...args, '--runner-creation-timeout=1h'] });
    const [quota] = await sandbox.apply(
      [{ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'none' }, spec: { hard: { pods: '0' } } }],
      world,
    );
    const kind = await sandbox.client.discover(quota);
    await sandbox.client.patch(kind, world.ref('none', 'status'), {
      status: { hard: { pods: '0' }, used: { pods: '0' } },
    });
    const waiting = await world.run('quota', '');
    expect([condition(waiting).reason, waiting.status.reconciliationFailures]).toEqual([
      'RunnerQuotaExhausted',
      undefined,
    ]);
    expect({
      errors: await world.controller.metric('controller_runtime_reconcile_errors_total', { controller: 'terraform' }),
      failing: (await world.controller.metrics()).match(/^pentad_object_failing\{.*/m),
    }).toEqual({ errors: 0, failing: null });
    await sandbox.client.delete(kind, world.ref('none'));
    await world.reaches('quota', 'TerraformPlannedNoChanges');

    const says = (name, words) => world.until(name, (object) => condition(object)?.message.includes(words));
    const huge = template({ resources: { requests: { cpu: '4096' } } });
    for (const [name, words] of Object.entries({ a: 'Unschedulable', b: 'Unschedulable', c: '2 runner Pods' })) {
      await world.create(name, { ...huge, sourceRef: { kind: 'GitRepository', name: 'quota' } });
      await says(name, words);
    }
    await world.remove('a');
    await says('c', 'Unschedulable');
    await Promise.all(['b', 'c'].map((name) => world.remove(name)));
  });

  test.concurrent('that is slow to start holds no worker, and others wait, also to destroy', async () => {
    const args = ['--concurrent=1', '--concurrent-plans=1', '--runner-creation-timeout=1h'];
    const own = await World.create(sandbox, { args });
    const command = ['/bin/sh', '-c', `until [ -e ${own.world}/go ]; do sleep 0.2; done`];
    const slow = template({ initContainers: [{ name: 'slow', image: CLI_IMAGE, command }] });
    await own.converge('doomed', own.counted('doomed'), { destroyResourcesOnDeletion: true });
    await own.gone(Pod, 'doomed-tf-runner');
    await own.publish('a', '');
    await own.create('a', slow);
    await own.eventually(async () => (await own.pod('a')) !== undefined);
    await own.create('c', { sourceRef: { kind: 'GitRepository', name: 'a' } });
    await own.client.delete(Terraform, own.ref('doomed'));
    await own.reaches('doomed', 'Deleting');
    expect({ pod: await own.pod('doomed'), made: own.made('doomed').length }).toEqual({ pod: undefined, made: 1 });
    await own.until('c', ({ metadata }) => metadata.finalizers?.length > 0);
    await own.create('neighbour', { interval: '-1s' });
    await own.reaches('neighbour', 'InvalidSpec');
    const third = await own.get('c');
    const { observedGeneration } = third.status;
    expect({ hasPod: Boolean(await own.pod('c')), ready: condition(third), observedGeneration }).toEqual({
      hasPod: false,
      ready: undefined,
      observedGeneration: -1,
    });
    own.write('go');
    await own.reaches('c', 'TerraformPlannedNoChanges');
    await own.gone(Terraform, 'doomed');
    expect(own.made('doomed')).toEqual([]);
  });

  test.concurrent('that the controller may not delete gives a Warning, and the pass still counts', async () => {
    const proxy = await sandbox.proxy();
    proxy.inject({ verb: 'delete', resource: 'pods' }, { status: 403 }, Infinity);
    const own = await World.create(sandbox, { proxy });
    await own.converge('a', 'locals {}');
    expect(await own.event('a', 'RunnerFailed')).toMatchObject({
      type: 'Warning',
      message: expect.stringMatching(/^Cannot clean up the runner.*answered 403/),
    });
  });

  test.concurrent(
    'with a kubeconfig instead of a token hands it to the backend, also for a plan made in another Pod',
    async () => {
      const own = await World.create(sandbox, { isolate: false });
      const { status } = await own.run('a', ECHO, { approvePlan: '' });
      expect(condition(await own.edit('a', { approvePlan: status.plan.pending })).message).toMatch(/^Applied/);
      expect([await own.resources('a'), own.kubelet.workers.length]).toEqual([['word'], 2]);
    },
  );

  test.concurrent('is held, prepared, for as long as the glass is broken', async () => {
    await world.putSecret('home', { key: 'private' });
    await world.publish('glass', ECHO);
    const fileMappings = [{ secretRef: { name: 'home', key: 'key' }, location: 'home', path: '.ssh/id' }];
    await world.create(
      'glass',
      { fileMappings },
      { annotations: { 'break-the-glass.tf-controller/requestedAt': 'now' } },
    );
    await world.eventually(async () => condition(await world.get('glass'))?.message === 'Breaking the glass ...');
    const [worker] = world.workersOf('glass');
    const [temp, key] = [worker.volume('temp'), path.join(worker.volume('home'), '.ssh/id')];
    await world.eventually(() => existsSync(path.join(temp, '.break-glass')));
    expect(existsSync(path.join(temp, `${world.namespace}-glass/.terraform`))).toBe(true);
    expect([readFileSync(key, 'utf8'), statSync(key).mode & 0o777, statSync(path.dirname(key)).mode & 0o777]).toEqual([
      'private',
      0o600,
      0o700,
    ]);
    rmSync(path.join(temp, '.break-glass'));
    await world.reaches('glass', 'ReconciliationFailed');

    await world.annotate('glass', { 'break-the-glass.tf-controller/requestedAt': 'again' });
    await world.eventually(async () => condition(await world.get('glass'))?.message === 'Breaking the glass ...');
    await world.annotate('glass', { 'break-the-glass.tf-controller/requestedAt': null });
    await world.reaches('glass', 'TerraformAppliedSucceed');
  });

  test.concurrent('with its glass broken holds no worker, and is let go by a later controller too', async () => {
    const own = await World.create(sandbox, { args: ['--allow-break-the-glass', '--concurrent=1'] });
    const says = (words) => own.until('a', (object) => condition(object)?.message === words);
    await own.publish('a', '');
    await own.create('a', {}, { annotations: { 'break-the-glass.tf-controller/requestedAt': 'now' } });
    await says('Breaking the glass ...');
    await own.converge('neighbour', '');
    await own.controller.kill();
    await own.launch();
    await says('Reconciliation in progress');
    await own.annotate('a', { 'break-the-glass.tf-controller/requestedAt': null });
    await own.reaches('a', 'TerraformPlannedNoChanges');
  });
});

describe('trust', () => {
  test.concurrent("a tenant with the default chart's account reads nothing of another namespace", async () => {
    const other = await sandbox.namespace({ core: false });
    const chart = path.join(import.meta.dirname, '../../../charts', PROVIDER);
    const values = { runner: { serviceAccount: { name: 'charted', allowedNamespaces: [world.namespace] } } };
    const args = ['template', 'a', chart, `--namespace=${other}`, '--show-only=templates/runners.yaml'];
    const { stdout } = await run('helm', [...args, '--values=-'], { input: JSON.stringify(values) });
    expect(await sandbox.kubectl(['apply', '-f', '-'], { input: stdout })).toMatchObject({ code: 0 });

    const backend = `secret_suffix = "a"\n namespace = "${other}"\n in_cluster_config = true`;
    const reader = `data "terraform_remote_state" "a" {\n backend = "kubernetes"\n config = {\n${backend}\n}\n}`;
    const tenant = { ...kept, serviceAccountName: 'charted' };
    expect(condition(await world.run('tenant', reader, tenant)).message).toMatch(/is forbidden/);
    for (const field of ['cliConfigSecretRef', 'sourceRef']) {
      const refused = await world.edit('tenant', {
        cliConfigSecretRef: null,
        [field]: { namespace: other, name: 'a' },
      });
      expect(condition(refused)).toMatchObject({ reason: 'AccessDenied', message: expect.stringContaining(field) });
    }
    const rightsIn = async (namespace) => {
      const account = `--as=system:serviceaccount:${world.namespace}:charted`;
      return (await sandbox.kubectl(['auth', 'can-i', '--list', account, '-n', namespace])).stdout;
    };
    expect(await rightsIn(world.namespace)).toMatch(/^secrets /m);
    expect(await rightsIn(other)).not.toMatch(/^(secrets|configmaps|leases|pods)/m);
  });

  /** Makes the Describe call, and returns the gRPC status, or `refused`. */
  async function describeAs(pod, ca, identity) {
    const session = connect(`https://${pod.status.podIP}:30000`, {
      ca,
      servername: `a.${pod.metadata.namespace}.pod.cluster.local`,
      ...identity,
    });
    session.on('error', () => undefined);
    const headers = {
      ':method': 'POST',
      ':path': '/pentad.terraform.runner.v1.Runner/Describe',
      'content-type': 'application/grpc',
      'runner-uid': pod.metadata.uid,
    };
    const call = session.request(headers).end(Buffer.alloc(5)).resume();
    return new Promise((resolve) => {
      call.on('trailers', (trailers) => resolve(trailers['grpc-status']));
      call.on('error', () => resolve('refused')).on('close', () => resolve('refused'));
    }).finally(() => session.destroy());
  }

  test.concurrent("a runner refuses a client with no certificate, its own tenant's or another's", async () => {
    const world = await World.create(sandbox);
    await world.converge('guarded', '', kept);
    const pod = await world.pod('guarded');
    const { metadata } = await certificateOf(world);
    const own = await world.data(metadata.name);
    expect(Object.keys(own).sort()).toEqual(['ca.crt', 'tls.crt', 'tls.key']);
    expect(new X509Certificate(own['ca.crt']).checkPrivateKey(createPrivateKey(own['tls.key']))).toBe(false);
    const certificate = new X509Certificate(own['tls.crt']);
    expect(certificate.checkHost('a.other.pod.cluster.local')).toBeUndefined();

    const other = sharedWorld;
    await other.run('other', '', { serviceAccountName: 'nobody' });
    const identities = [own, decodeSecretData(await certificateOf(other))].map((data) => ({
      cert: data['tls.crt'],
      key: data['tls.key'],
    }));
    for (const identity of [{}, ...identities]) expect(await describeAs(pod, own['ca.crt'], identity)).toBe('refused');

    // The same call does get through with a client certificate of the authority that the Secret names.
    await world.client.patch(Secret, metadata, { stringData: { 'ca.crt': authority.certificate } });
    expect(await describeAs(pod, own['ca.crt'], { cert: client.certificate, key: privateKeyPem(client.key) })).toBe(
      '0',
    );
    expect(condition(await world.reconcile('guarded')).reason).toBe('NoDrift');
  });

  test.concurrent('certificates rotate without ending a run', async () => {
    const own = await World.create(sandbox, { args: ['--ca-cert-validity-duration=6s'] });
    await own.startApply('a');
    const before = decodeSecretData(await certificateOf(own))['ca.crt'];
    await own.eventually(() => new X509Certificate(before).validToDate < new Date());
    await own.converge('b', '');
    expect(decodeSecretData(await certificateOf(own))['ca.crt']).not.toBe(before);
    own.write('a.go');
    await own.reaches('a', 'TerraformAppliedSucceed');
    expect([own.read('a.started'), own.workersOf('a').length]).toEqual(['started\n', 1]);
  });

  test.concurrent('a certificate from a clock that was ahead is replaced once that is corrected', async () => {
    const own = await World.create(sandbox, { launch: false });
    const [clock, corrected] = ['clock.cjs', 'corrected'].map((name) => path.join(own.world, name));
    writeFileSync(
      clock,
      `const { now } = Date;
      Date.now = () => now() + (require('node:fs').existsSync(${JSON.stringify(corrected)}) ? 0 : 8 * 3_600_000);
      Date = new Proxy(Date, { construct: (Real, args) => new Real(...(args.length > 0 ? args : [Date.now()])) });`,
    );
    await own.launch({ env: { NODE_OPTIONS: `--require=${clock}` } });
    await own.run('early', '', { serviceAccountName: 'nobody' });
    const { validFromDate } = new X509Certificate(decodeSecretData(await certificateOf(own))['tls.crt']);
    expect(validFromDate.getTime()).toBeGreaterThan(Date.now());
    own.write('corrected');
    await own.converge('late', '');
  });

  test.concurrent('no secret value appears in a log, an Event, a condition or an argument list', async () => {
    const secrets = {
      word: 'SECRET variable',
      input: 'SECRET-"input"',
      env: 'SECRET-env',
      path: `${world.world}/SECRET-state`,
    };
    await world.putSecret('hush', secrets);
    await world.putSecret('hush-file', { file: 'SECRET-mounted' });
    // A CLI on the way to the real one, which notes its arguments.
    const tofu = findProgram('tofu', process.env);
    mkdirSync(path.join(world.world, 'spy'));
    writeFileSync(
      path.join(world.world, 'spy/tofu'),
      `#!/bin/sh\necho "$@" >> ${world.world}/arguments\nexec ${tofu} "$@"\n`,
      { mode: 0o755 },
    );
    const module = `${ECHO}
      variable "values" {}
      resource "terraform_data" "loud" {
        provisioner "local-exec" {
          command = "echo '\${var.word}' '\${var.values.a}' $FROM_ENV $(cat /mounted/file); exit 1"
        }
      }`;
    const object = await world.run('hush', module, {
      varsFrom: [{ kind: 'Secret', name: 'hush', varsKeys: ['word'] }],
      readInputsFromSecrets: [{ name: 'hush', as: 'in' }],
      values: { a: '${{ .in.input }}' },
      backendConfig: { customConfiguration: 'backend "local" {}' },
      backendConfigsFrom: [{ kind: 'Secret', name: 'hush', keys: ['path'] }],
      ...template({
        volumes: [{ name: 'file', secret: { secretName: 'hush-file' } }],
        volumeMounts: [{ name: 'file', mountPath: '/mounted' }],
        env: [
          { name: 'FROM_ENV', valueFrom: { secretKeyRef: { name: 'hush', key: 'env' } } },
          { name: 'PATH', value: `${world.world}/spy:${path.dirname(process.execPath)}:/usr/bin:/bin` },
        ],
      }),
    });
    expect(condition(object).message).toMatch(/Output:(\s+\*\*\*){4}/);
    await world.event('hush', 'TFExecApplyFailed');
    await world.gone(Pod, 'hush-tf-runner');
    const [worker] = world.workersOf('hush');
    const seen = [
      world.controller.output,
      worker.output,
      world.read('arguments'),
      JSON.stringify([object.status, await world.events('hush'), worker.pod]),
    ];
    expect(seen).toEqual([
      expect.stringContaining('local-exec'),
      expect.stringContaining('local-exec'),
      expect.stringContaining('init '),
      expect.any(String),
    ]);
    for (const text of seen) expect(text).not.toContain('SECRET');
  });
});
