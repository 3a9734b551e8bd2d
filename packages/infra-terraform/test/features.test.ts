import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, jest, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Secret } from '@pentad/shared-runtime';
import { Terraform } from '../src/api/resources.ts';
import { condition, ECHO, PROVIDER, World } from './world.ts';

jest.setTimeout(240_000);
const sandbox = await useSandbox({ providers: [PROVIDER] });
const receiver = await Object.assign(new World(), { sandbox }).serve();
const certificates = sandbox.directory();
const args = [`--events-addr=${receiver.url}`, `--plan-webhook-cert-dir=${certificates}`, '--artifact-max-size=1'];
const world = await World.create(sandbox, { local: true, args });
const passThrough = (...names) =>
  names.map((name) => `variable "${name}" { default = "unset" }\noutput "${name}" { value = var.${name} }`).join('\n');
const outputsOf = async (name) =>
  Object.fromEntries(Object.entries((await world.state(name)).outputs).map(([key, { value }]) => [key, value]));

describe('variables', () => {
  test.concurrent('quotes, newlines, ${ and numbers above 2^53 arrive unchanged', async () => {
    const text = 'a "quoted"\nline with ${var.x}, %{if}, ${{ .y }} and \\ ü';
    await world.putSecret('odd', { text, big: '18446744073709551617', big__type: '"number"' });
    await world.publish('odd', passThrough('values', 'inline', 'text', 'big'));
    const manifest = `
      apiVersion: infra.contrib.fluxcd.io/v1alpha2
      kind: Terraform
      metadata: { name: odd, namespace: ${world.namespace} }
      spec:
        interval: 1h
        approvePlan: auto
        engine: tofu
        sourceRef: { kind: GitRepository, name: odd }
        readInputsFromSecrets: [{ name: odd, as: in }]
        values: { text: '\${{ .in.text }}', big: '\${{ index .in "big" }}' }
        vars: [{ name: inline, value: ${JSON.stringify(text)} }, { name: big, value: 9007199254740993 }]
        varsFrom: [{ kind: Secret, name: odd, varsKeys: [text] }]
        writeOutputsToSecret: { name: odd-out }`;
    expect((await sandbox.kubectl(['create', '-f', '-'], { input: manifest })).stderr).toBe('');
    await world.reaches('odd', 'TerraformOutputsWritten');
    const data = await world.data('odd-out');
    expect(data).toMatchObject({ inline: text, text, big: '9007199254740993', big__type: '"number"' });
    expect(JSON.parse(data.values)).toEqual({ text, big: '18446744073709551617' });
  });

  test.concurrent('each source gives its values, and a later one wins', async () => {
    await world.putSecret('sources', { a: 'secret' });
    await world.putConfigMap('sources', { a: 'map', b: 'map' }, { c: btoa('binary') });
    const names = ['a', 'b', 'c', 'renamed', 'empty', 'absent', 'secret', 'field', 'memory', 'file', 'mapped'];
    const files = {
      'app/main.tf': 'this is replaced',
      'app/main.tf.tpl': `${passThrough(...names.slice(0, -1))}
        output "mapped" { value = file("keys/id") } # {{ .unset | default 1 }}
        {{- range .Values.extra }}
        output "{{ . | lower }}" { value = {{ quote . }} }
        {{- end }}`,
      'app/prod.auto.tfvars': 'a = "the module\'s"\nfile = "the module\'s"',
      'env/prod.tfvars': 'file = "from a file"',
    };
    await world.converge('sources', files, {
      path: './app',
      values: { extra: ['Rendered'] },
      tfVarsFiles: ['env/prod.tfvars'],
      vars: [
        { name: 'a', value: 'inline' },
        { name: 'file', value: 'inline' },
        { name: 'secret', valueFrom: { secretKeyRef: { name: 'sources', key: 'a' } } },
        { name: 'absent', valueFrom: { configMapKeyRef: { name: 'nothing', key: 'a', optional: true } } },
        { name: 'field', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        { name: 'memory', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
      ],
      varsFrom: [
        { kind: 'ConfigMap', name: 'sources', varsKeys: [] },
        { kind: 'ConfigMap', name: 'sources', varsKeys: ['b:renamed', 'absent'], optional: true },
        { kind: 'Secret', name: 'sources', varsKeys: ['a', 'empty'], optional: true },
        { kind: 'Secret', name: 'nothing', optional: true },
      ],
      fileMappings: [{ secretRef: { name: 'sources', key: 'a' }, location: 'workspace', path: 'keys/id' }],
      runnerPodTemplate: { spec: { resources: { limits: { memory: '2Gi' } } } },
    });
    expect(await outputsOf('sources')).toEqual({
      ...{ a: 'secret', b: 'map', c: 'binary', renamed: 'map', empty: '', absent: 'unset', secret: 'secret' },
      ...{ field: 'sources', memory: '2048', file: 'from a file', mapped: 'secret', rendered: 'Rendered' },
    });
  });

  test.concurrent('optional forgives a missing object, and no other error', async () => {
    const proxy = await sandbox.proxy();
    const own = await World.create(sandbox, { local: true, proxy });
    proxy.inject({ verb: 'get', resource: 'configmaps', name: 'forbidden' }, { status: 403 });
    const object = await own.run('a', ECHO, { varsFrom: [{ kind: 'ConfigMap', name: 'forbidden', optional: true }] });
    expect(condition(object).reason).toBe('VarsGenerationFailed');
  });

  test.concurrent('targets confine the plan, and an empty remediation block still runs once', async () => {
    const module = `${ECHO}\nresource "terraform_data" "other" {}`;
    const spec = { targets: ['terraform_data.word'], parallelism: 1, upgradeOnInit: false, remediation: {} };
    await world.converge('targets', module, spec);
    expect(await world.resources('targets')).toEqual(['word']);
  });
});

describe('bad input is named', () => {
  beforeAll(async () => {
    await world.putSecret('two', { 'a.tfrc': '', b: '' });
    await world.publish('bad', {
      'main.tf': 'locals {}\noutput "a" { value = 1 }',
      'broken/main.tf.tpl': '{{ if 1 }}',
      'unset/main.tf.tpl': '# {{ .mistyped }}',
      'moved/README.md': '',
      'moved/prod/main.tf': '',
      'deployed/main.tf': 'terraform {\n backend "s3" {}\n}',
      'locked/main.tf': 'terraform {\n required_providers { local = ">= 2" }\n}',
      'locked/.terraform.lock.hcl': 'provider "registry.opentofu.org/hashicorp/local" {\n version = "1.0.0"\n}',
    });
  });
  const mapping = (path) => ({ fileMappings: [{ secretRef: { name: 'two' }, location: 'workspace', path }] });
  test.concurrent.each([
    ['InvalidSpec', 'spec.interval: "often" is not a duration', { interval: 'often' }],
    ['ArtifactFailed', 'has no folder "missing": correct spec.path', { path: 'missing' }],
    ['ArtifactFailed', '"../other" leaves the artifact', { path: '../other' }],
    ['AccessDenied', 'spec.sourceRef names other/a', { sourceRef: { kind: 'Bucket', namespace: 'other', name: 'a' } }],
    ['AccessDenied', 'spec.dependsOn names other/a', { dependsOn: [{ namespace: 'other', name: 'a' }] }],
    ['AccessDenied', 'spec.cliConfigSecretRef names', { cliConfigSecretRef: { namespace: 'other', name: 'a' } }],
    ['TFExecNewFailed', 'exactly one key, which ends in .tfrc', { cliConfigSecretRef: { name: 'two' } }],
    ['DependencyNotReady', 'does not exist: create it, or correct spec.dependsOn', { dependsOn: [{ name: 'none' }] }],
    [
      'VarsGenerationFailed',
      'has no key "c" (its keys are a.tfrc, b)',
      { vars: [{ name: 'a', valueFrom: { secretKeyRef: { name: 'two', key: 'c' } } }] },
    ],
    [
      'InputKeyMissing',
      'The Secret two has no key "c"',
      { varsFrom: [{ kind: 'Secret', name: 'two', varsKeys: ['c:d'] }] },
    ],
    ['InputKeyMissing', 'has no key "c"', { backendConfigsFrom: [{ kind: 'Secret', name: 'two', keys: ['c'] }] }],
    ['InputKeyMissing', 'correct spec.fileMappings', mapping('x')],
    [
      'VarsGenerationFailed',
      'spec.values: line 1: .in.c is not set',
      { readInputsFromSecrets: [{ name: 'two', as: 'in' }], values: '${{ .in.c }}' },
    ],
    ['TemplateGenerationFailed', '.mistyped is not set', { path: 'unset' }],
    ['ArtifactFailed', 'the folder "moved" has no configuration files', { path: 'moved' }],
    ['BackendUndecided', 'a backend of its own ("s3", in main.tf)', { path: 'deployed' }],
    ['TFExecInitFailed', 'locked provider', { path: 'locked' }],
    ['TFExecInitFailed', '"../../x" leaves the workspace', mapping('../../x')],
    ['VarsGenerationFailed', '/gone does not exist', { readInputsFromSecrets: [{ name: 'gone', as: 'a' }] }],
    [
      'VarsGenerationFailed',
      '"a:b:c" is neither',
      { varsFrom: [{ kind: 'Secret', name: 'two', varsKeys: ['a:b:c'] }] },
    ],
    ['VarsGenerationFailed', 'unknown function "qoute"; did you mean "quote"?', { values: { a: '${{ qoute 1 }}' } }],
    [
      'SelectWorkspaceFailed',
      'workspace',
      { workspace: 'no/slash', backendConfig: { customConfiguration: 'backend "local" {}' } },
    ],
    ['TemplateGenerationFailed', 'main.tf.tpl: line 1: if has no end', { path: 'broken' }],
    ['TFExecPlanFailed', 'has no variable file "none.tfvars"', { tfVarsFiles: ['none.tfvars'] }],
    ['OutputsWritingFailed', 'no output called nope', { writeOutputsToSecret: { name: 'x', outputs: ['nope'] } }],
  ])('%s: %s', async (reason, message, spec) => {
    const name = `bad-${crypto.randomUUID().slice(0, 8)}x`;
    await world.create(name, { sourceRef: { kind: 'GitRepository', name: 'bad' }, ...spec });
    const object = await world.until(name, (each) => condition(each)?.message.includes(message));
    expect(condition(object)).toMatchObject({ status: 'False', reason });
  });
});

test.concurrent("another object's lists and maps keep their types, unless the module asks for a string", async () => {
  const outputs = 'output "subnets" { value = ["a", "b"] }\noutput "tags" { value = { size = 9007199254740993 } }';
  await world.converge('network', outputs, { writeOutputsToSecret: { name: 'network' } });
  const module = `variable "subnets" { type = list(string) }
    variable "tags" {}
    variable "json" { type = string }
    output "all" { value = "\${var.subnets[1]} \${var.tags.size} \${jsondecode(var.json)[0]}" }`;
  await world.converge('typed', module, {
    varsFrom: [{ kind: 'Secret', name: 'network', varsKeys: ['subnets', 'subnets:json'] }],
    vars: [{ name: 'tags', valueFrom: { secretKeyRef: { name: 'network', key: 'tags' } } }, { name: 'tgas' }],
  });
  expect((await world.state('typed')).outputs.all.value).toBe('b 9007199254740993 a');
  expect((await world.event('typed', 'UndeclaredVariable')).message).toMatch(/no variable called tgas$/);
});

describe('names that no Secret can have', () => {
  const [name, workspace] = [`${'long.'.repeat(49)}name`, 'Team_A'];

  test.concurrent('are told the way out with the default backend, and work with another', async () => {
    await world.publish('names', ECHO);
    await world.create(name, { workspace, sourceRef: { kind: 'GitRepository', name: 'names' } });
    expect(condition(await world.settled(name)).message).toContain('"Team_A" cannot be part of a Secret\'s name: use');
    expect(condition(await world.edit(name, { workspace: 'a' })).message).toContain('set spec.backendConfig to');
    const backendConfig = { customConfiguration: `backend "local" { workspace_dir = "${world.world}/names" }` };
    const applied = await world.edit(name, { workspace, backendConfig, destroyResourcesOnDeletion: true });
    expect(condition(applied)).toMatchObject({ status: 'True', message: expect.stringMatching(/^Applied/) });
    await world.remove(name);
  });
});

describe('outputs', () => {
  test.concurrent(
    'are chosen, renamed and typed, and the Secret is repaired without waiting for the interval',
    async () => {
      const module = `${ECHO}\noutput "list" {\n value = tolist(["a"])\n sensitive = true\n}\noutput "other" { value = 1 }`;
      const writeOutputsToSecret = { name: 'chosen', outputs: ['word:greeting', 'list'] };
      const { metadata } = await world.converge('chosen', module, { writeOutputsToSecret });
      const data = {
        greeting: 'hello',
        list: '[\n      "a"\n    ]',
        list__type: '[\n      "list",\n      "string"\n    ]',
      };
      expect(await world.data('chosen')).toEqual(data);

      await world.client.delete(Secret, world.ref('chosen'));
      await world.eventually(async () => expect(await world.data('chosen')).toEqual(data));
      await world.client.patch(Secret, world.ref('chosen'), { metadata: { ownerReferences: null } });
      await world.eventually(async () =>
        expect((await world.secret('chosen')).metadata.ownerReferences).toMatchObject([
          { uid: metadata.uid, controller: true },
        ]),
      );
      await world.client.patch(Secret, world.ref('chosen'), { stringData: { greeting: 'edited', extra: 'x' } });
      await world.eventually(async () => expect(await world.data('chosen')).toEqual({ ...data, extra: 'x' }));

      const marks = { labels: { team: 'a' }, annotations: { note: 'b' } };
      const waiting = await world.edit('chosen', {
        approvePlan: '',
        vars: [{ name: 'word', value: 'new' }],
        writeOutputsToSecret: { ...marks, outputs: ['word'] },
      });
      expect((await world.secret('chosen')).metadata).toMatchObject(marks);
      expect([condition(waiting).status, condition(waiting, 'Output').status]).toEqual(['Unknown', 'True']);
      expect(await world.data('chosen')).toEqual({ word: 'hello', extra: 'x' });
      await world.remove('chosen', { propagationPolicy: 'Foreground' });
      expect(await world.data('chosen')).toEqual({ extra: 'x' });
    },
  );
});

describe('health checks', () => {
  test.concurrent('run on every pass, and a failure turns Ready False without showing the target', async () => {
    let status = 200;
    const { port, received } = await world.serve(() => [status, {}]);
    const healthChecks = [
      { name: 'port', type: 'tcp', address: '127.0.0.1:${{ .port }}' },
      { name: 'page', type: 'http', url: 'http://127.0.0.1:${{ .port }}/health' },
    ];
    const module = `output "port" { value = ${port} }`;
    const healthy = await world.converge('health', module, { healthChecks, writeOutputsToSecret: { name: 'health' } });
    expect([condition(healthy, 'HealthCheck').status, received[0].url]).toEqual(['True', '/health']);
    status = 503;
    const message = 'The http health check page failed: it answered 503';
    expect(condition(await world.reconcile('health'))).toMatchObject({
      status: 'False',
      reason: 'HealthChecksFailed',
      message,
    });
    const schemeless = await world.edit('health', { healthChecks: [{ name: 'x', type: 'http', url: 'localhost:80' }] });
    expect(condition(schemeless).message).toContain('its url is not an HTTP(S) URL');
    const mistyped = await world.edit('health', {
      healthChecks: [{ name: 'x', type: 'tcp', address: '${{ .prot }}' }],
    });
    expect(condition(mistyped).message).toContain('a key that the outputs Secret lacks: the keys are port');
  });
});

describe('bounded work', () => {
  test.concurrent('a health check that never ends holds no worker, and ends with an edit or a deletion', async () => {
    const own = await World.create(sandbox, { local: true, args: ['--concurrent=1'] });
    const gate = Promise.withResolvers();
    const { url, received } = await own.serve((request) =>
      request.url === '/late' ? gate.promise : new Promise(() => undefined),
    );
    const check = (path) => ({ healthChecks: [{ name: 'a', type: 'http', url: url + path, timeout: '24h' }] });
    expect(condition(await own.run('a', '', check('/never'))).message).toBe('Waiting for the health checks');
    await own.run('b', '', check('/never'));
    await own.remove('b');
    expect(condition(await own.edit('a', check('/late'))).status).toBe('Unknown');
    gate.resolve([200, {}]);
    await own.settled('a', (object) => condition(object).status === 'True');
    expect(received).toHaveLength(3);
  });

  test.concurrent('a webhook that does not answer holds no worker, and ends with an edit or a deletion', async () => {
    const own = await World.create(sandbox, { local: true, args: ['--concurrent=1'] });
    const gate = Promise.withResolvers();
    const { url, received } = await own.serve((request) =>
      request.url === '/late' ? gate.promise : new Promise(() => undefined),
    );
    const hook = (path) => ({ webhooks: [{ url: url + path, testExpression: 'true' }] });
    for (const name of ['a', 'b']) {
      await own.publish(name, ECHO);
      await own.create(name, hook('/never'));
    }
    await own.eventually(() => received.length === 2);
    await own.remove('b');
    await own.client.patch(Terraform, own.ref('a'), { spec: hook('/late') });
    await own.eventually(() => received.length === 3);
    await own.converge('neighbour', '');
    gate.resolve([200, {}]);
    await own.reaches('a', 'TerraformAppliedSucceed');
    expect(received.map((each) => each.url)).toEqual(['/never', '/never', '/late']);
  });

  test.concurrent(
    "a template's and a reply's limits are named, and a regular expression takes linear time",
    async () => {
      const { url } = await world.serve(({ url: path }) => [
        200,
        { host: `${'a'.repeat(59)}.`, pad: path === '/large' && 'x'.repeat(2 ** 20) },
      ]);
      const hook = (testExpression, path = '') => ({
        webhooks: [{ url: url + path, payloadType: 'SpecOnly', testExpression }],
      });
      const says = async (spec) => condition(await world.edit('bounded', spec)).message;
      await world.converge('bounded', '', hook('${{ not (regexMatch "^([a-z0-9]+-?)+$" .host) }}'));
      expect(await says(hook('${{ fromJson (printf "[%s{}]" (repeat 5000000 "{},")) }}'))).toContain(
        'fromJson: the text is larger',
      );
      expect(await says(hook('true', '/large'))).toContain("the webhook's reply is larger than the limit of 1 MiB");
    },
  );

  test.concurrent('a plan over 1 MiB reaches a webhook whole, and an inventory past its limit says so', async () => {
    const { url, received } = await world.serve();
    const module = 'resource "terraform_data" "NAME" {\n count = 40\n}'.replace('NAME', 'n'.repeat(20_000));
    const spec = { enableInventory: true, webhooks: [{ url, payloadType: 'PlanOnly', testExpression: 'true' }] };
    const object = await world.converge('long', module, spec);
    expect(received[0].body.resource_changes).toHaveLength(40);
    expect(condition(object, 'Inventory').message).toBe('The inventory omits 1 resource(s) past its limit of 768 KiB');
  });
});

describe('webhooks', () => {
  test.concurrent('over TLS are trusted by the authority in their own folder', async () => {
    const { ca, cert, key } = sandbox.access.tls;
    const { url } = await world.serve(undefined, { cert, key });
    const refused = await world.run('tls', '', { webhooks: [{ url, testExpression: 'true' }] });
    expect(condition(refused).message).toMatch(/gave no verdict.*certificate/);
    mkdirSync(path.join(certificates, '127.0.0.1'));
    writeFileSync(path.join(certificates, '127.0.0.1/ca.crt'), ca);
    expect(condition(await world.reconcile('tls')).reason).toBe('TerraformPlannedNoChanges');
  });

  test.concurrent('get their payloads, and a rejection stops the plan with its own message', async () => {
    let reply = { passed: false, violations: [{ message: 'no greetings' }] };
    const { url, received } = await world.serve((request) => [
      200,
      request.url === '/policy' ? reply : { passed: true },
    ]);
    const hook = (path, more) => ({ url: url + path, testExpression: '${{ .passed }}', ...more });
    const webhooks = [
      hook('/off', { enabled: false }),
      hook('/spec', { payloadType: 'SpecOnly' }),
      hook('/plan', { payloadType: 'PlanOnly' }),
      hook('/policy', { errorMessageTemplate: 'Violation: ${{ (index .violations 0).message }}' }),
    ];
    const rejected = await world.run('policy', ECHO, { webhooks });
    const verdict = { status: 'False', reason: 'PostPlanningWebhookFailed', message: 'Violation: no greetings' };
    expect([condition(rejected), condition(rejected, 'Plan')]).toMatchObject([verdict, verdict]);
    expect([await world.resources('policy'), await world.secret('tfplan-default-policy')]).toEqual([[], undefined]);
    const changes = [{ address: 'terraform_data.word' }];
    expect(received).toMatchObject([
      { url: '/spec', body: { kind: 'Terraform', spec: { approvePlan: 'auto' } } },
      { url: '/plan', body: { resource_changes: changes } },
      { url: '/policy', body: { metadata: { name: 'policy' }, status: { tfplan: { resource_changes: changes } } } },
    ]);
    expect(received[0].body.status).toBeUndefined();
    reply = {};
    expect(condition(await world.reconcile('policy')).message).toContain('none of true, yes, false and no');
    reply = { passed: 'yes' };
    expect(condition(await world.reconcile('policy')).reason).toBe('TerraformAppliedSucceed');
  });
});

describe('retries', () => {
  test.concurrent('stop at the limit, and a new revision starts again', async () => {
    await world.publish('retry', 'not HCL');
    await world.create('retry', {
      retryInterval: '100ms',
      retryStrategy: 'ExponentialBackoff',
      remediation: { retries: 2 },
    });
    const stalled = await world.settled(
      'retry',
      (object) => condition(object, 'Stalled')?.reason === 'RetryLimitReached',
    );
    expect([stalled.status.reconciliationFailures, condition(stalled).reason]).toEqual([2, 'TFExecInitFailed']);
    expect(condition(stalled).message.split('\n')[0]).toMatch(/^tofu init failed: \w/);
    const failing = { name: 'retry', namespace: world.namespace };
    await world.eventually(async () => expect(await world.controller.metric('pentad_object_failing', failing)).toBe(1));
    expect(
      await world.controller.metric('controller_runtime_reconcile_errors_total', { controller: 'terraform' }),
    ).toBeGreaterThan(1);
    const fixed = await world.commit('retry', ECHO);
    expect([condition(fixed).status, condition(fixed, 'Stalled'), fixed.status.reconciliationFailures]).toEqual([
      'True',
      undefined,
      undefined,
    ]);
  });
});

describe('sources', () => {
  test.concurrent('an artifact past the limit is refused', async () => {
    const { message } = condition(await world.run('large', { blob: randomBytes(2 ** 21) }));
    expect(message).toContain('larger than the limit of 1 MiB');
  });

  test.concurrent.each([
    ['OCIRepository', 'v1@sha256:0123456789abcdef', 'plan-v1-0123456789'],
    ['Bucket', 'sha256:c3ab8ff13720e8ad', 'plan-sha256:c3a'],
  ])('an object waits for its %s, and its Events also reach Flux', async (kind, revision, id) => {
    const name = kind.toLowerCase();
    await world.create(name, { sourceRef: { kind, name } });
    expect(condition(await world.reaches(name, 'ArtifactFailed'), 'Stalled').status).toBe('True');
    await world.publish(name, 'output "a" { value = 1 }', { kind, revision });
    const object = await world.reaches(name, 'TerraformAppliedSucceed');
    expect([object.status.plan.lastApplied, condition(object, 'Stalled')]).toEqual([id, undefined]);
    const notification = expect.objectContaining({
      involvedObject: expect.objectContaining({ kind: 'Terraform', name }),
      ...{ severity: 'info', reason: 'TerraformAppliedSucceed', reportingController: 'tf-controller' },
      metadata: { 'infra.contrib.fluxcd.io/revision': revision },
    });
    await world.eventually(() => expect(receiver.received.map(({ body }) => body)).toContainEqual(notification));
    expect(await world.controller.metric('gotk_reconcile_duration_seconds_count', { name })).toBeGreaterThan(1);
  });
});
