import { expect, test } from '@jest/globals';
import { runPreflight } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { controllerReference, findCondition, Secret } from '@pentad/shared-runtime';
import { Machine } from '@pentad/shared-runtime/cluster-api';
import { stringify } from 'yaml';
import { TalosConfig } from '../src/api/resources.ts';
import { formatBundle, generateBundle, parseContract } from '../src/talos/index.ts';
import { configRef, documents, PROVIDER, V1alpha3, World } from './world.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const newBundle = () => generateBundle(parseContract('v1.2'), new Date());
const authorityOf = ({ certs: { k8s } }) => ({ 'tls.crt': k8s.crt, 'tls.key': k8s.key });

function legacyData(bundle) {
  const [{ certs, secrets, trustdinfo }] = documents(formatBundle(bundle));
  return {
    certs: stringify({ admin: certs.os, ...certs }),
    kubeSecrets: stringify(secrets),
    trustdInfo: stringify(trustdinfo),
  };
}

test('a namespace as the Go provider leaves it comes up ready with its Secrets untouched', async () => {
  const world = await World.create(sandbox, { launch: false });
  const bundle = await newBundle();
  await world.cluster('c');
  await world.addSecret('c-talos', legacyData(bundle));
  await world.addSecret('c-ca', authorityOf(bundle));
  const specs = { cp: { generateType: 'init', talosVersion: 'v1.2' }, node: { generateType: '', hostname: {} } };
  for (const [name, spec] of Object.entries(specs)) {
    const dataSecretName = `${name}-bootstrap-data`;
    const machine = { bootstrap: { configRef: configRef(name), dataSecretName } };
    const config = await world.machine(name, spec, { machine, kind: V1alpha3 });
    await world.addSecret(
      dataSecretName,
      { value: `# ${name}\r\n` },
      { ownerReferences: [controllerReference(config)] },
    );
    const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: '2022-01-01T00:00:00Z' }];
    const status = { ready: true, dataSecretName, talosConfig: 'context: old', conditions };
    await world.client.patch(V1alpha3, world.ref(name, 'status'), { status });
  }
  const before = await world.client.list(Secret, { namespace: world.namespace });

  await world.launch();
  await world.machine('new', { generateType: 'controlplane', talosVersion: 'v1.12' });
  const text = await world.data('new');
  await world.validate(text);
  const [{ cluster }] = documents(text);
  expect(Buffer.from(cluster.ca.crt, 'base64').toString()).toBe(bundle.certs.k8s.crt);
  expect(cluster.aescbcEncryptionSecret).toBe(bundle.secrets.aescbcencryptionsecret);

  for (const [name, spec] of Object.entries(specs)) {
    await world.shows(name, { status: 'True' });
    const old = await world.client.get(V1alpha3, world.ref(name));
    expect(old.spec).toEqual({ talosVersion: 'v1.6', ...spec });
    expect(old.status.ready).toBe(true);
    expect(findCondition(old.status.conditions, 'Ready').lastTransitionTime).toBe('2022-01-01T00:00:00Z');
    expect(old.status.talosConfig).toBeUndefined();
  }
  for (const { metadata, data } of before) expect((await world.client.get(Secret, metadata)).data).toEqual(data);
});

test('after a move, status is rebuilt from the Machine and nothing is generated', async () => {
  const world = await World.create(sandbox);
  const bundle = await newBundle();
  await world.cluster('c', { provisioned: false });
  await world.addSecret('c-talos', { bundle: formatBundle(bundle) });
  const machine = { bootstrap: { configRef: configRef('cp'), dataSecretName: 'moved' } };
  await world.machine('cp', { generateType: 'controlplane' }, { machine });
  const { status } = await world.shows('cp', { status: 'True' }, 'ClientConfigAvailable');
  expect(status).toMatchObject({ dataSecretName: 'moved', initialization: { dataSecretCreated: true } });
  expect((await world.clientConfig()).credentials.ca).toBe(bundle.certs.os.crt);
  expect(await world.secretNames()).toEqual(['c-talos', 'c-talosconfig']);
});

test('a lost, wrong or unreadable bundle stops new Machines until the right one is back', async () => {
  const world = await World.create(sandbox);
  const bundle = await newBundle();
  await world.cluster('c');
  await world.addSecret('c-ca', authorityOf(bundle));
  const machine = { bootstrap: { configRef: configRef('running'), dataSecretName: 'running' } };
  await world.machine('running', { generateType: 'controlplane' }, { machine });
  await world.machine('new', { generateType: 'worker' });
  await world.shows('new', {
    status: 'False',
    reason: 'BundleLost',
    message: expect.stringContaining('restore c-talos'),
  });
  expect(await world.secretNames()).toEqual(['c-ca']);
  const message = expect.stringMatching(/^talosconfig generation failure: secrets bundle is missing/);
  await world.shows('running', { status: 'False', reason: 'InternalError', message }, 'ClientConfigAvailable');
  await world.shows('running', { status: 'True' });

  const put = (text) =>
    sandbox.apply(
      [{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'c-talos' }, stringData: { bundle: text } }],
      world,
    );
  await put('certs: [');
  await world.shows('new', { reason: 'BundleUnreadable' });
  expect(await world.secret('c-talos')).toEqual({ bundle: 'certs: [' });
  await put(formatBundle(await newBundle()));
  await world.shows('new', { reason: 'AuthorityMismatch' });
  await put(formatBundle(bundle));
  expect(await world.data('new')).toContain(bundle.secrets.bootstraptoken);
  await world.clientConfig(({ credentials }) => expect(credentials.ca).toBe(bundle.certs.os.crt));
});

test('the client config outlives a wrong bundle, and no new keys are made while anything shows that there were some', async () => {
  const world = await World.create(sandbox);
  await world.cluster('c');
  await world.machine('running', { generateType: 'controlplane' });
  await world.shows('running', { status: 'True' }, 'ClientConfigAvailable');
  const clientConfig = await world.secret('c-talosconfig');

  await world.client.patch(Secret, world.ref('c-talos'), { stringData: { bundle: formatBundle(await newBundle()) } });
  const message = expect.stringContaining('c-talosconfig, which is kept');
  await world.shows('running', { status: 'False', message }, 'ClientConfigAvailable');

  await world.controller.stop();
  for (const name of ['c-talos', 'c-ca']) await world.client.delete(Secret, world.ref(name));
  await world.machine('new', { generateType: 'worker' });
  await world.launch();
  await world.shows('new', { reason: 'BundleLost', message: expect.stringContaining('Secret c-talosconfig shows') });
  expect(await world.secretNames()).toEqual(['c-talosconfig', 'running-bootstrap-data']);
  expect(await world.secret('c-talosconfig')).toEqual(clientConfig);

  for (const name of ['running-bootstrap-data', 'c-talosconfig']) await world.client.delete(Secret, world.ref(name));
  await world.shows('new', { reason: 'BundleLost', message: expect.stringContaining('Machine running shows') });
  expect(await world.secretNames()).toEqual([]);
  await world.client.delete(Machine, world.ref('running'));
  await world.data('new');
});

test('an unknown type in one old object stops no other', async () => {
  const world = await World.create(sandbox);
  await world.cluster('c');
  await world.machine('odd', { generateType: 'master' }, { kind: V1alpha3, restored: true });
  await world.machine('fine', { generateType: 'worker' });
  await world.shows('odd', { status: 'False', message: expect.stringContaining('generateType') });
  await world.data('fine');
  await world.client.delete(Machine, world.ref('odd'));
  await sandbox.eventually(async () => expect(await world.client.find(TalosConfig, world.ref('odd'))).toBeUndefined());
});

test('preflight lists what would be taken over, and blocks on keys that are lost', async () => {
  const world = await World.create(sandbox, { launch: false });
  const bundle = await newBundle();
  const metadata = (name, cluster) => ({ ...world.ref(name), labels: { 'cluster.x-k8s.io/cluster-name': cluster } });
  await world.addSecret('c-talos', legacyData(bundle));
  await world.addSecret('c-ca', authorityOf(bundle));
  await world.client.create(V1alpha3, { metadata: metadata('cp', 'c'), spec: { generateType: 'init' } });
  expect(await runPreflight(sandbox, PROVIDER, world.namespace)).toEqual({
    code: 0,
    lines: [
      expect.stringMatching(/^hazard TalosConfig cp: Has no talosVersion/),
      expect.stringMatching(/^change Secret c-talos: .*discovery off/),
      'takeover TalosConfig cp: Will be taken over',
    ],
  });

  await world.addSecret('lost-ca', authorityOf(bundle));
  await world.client.create(V1alpha3, { metadata: metadata('node', 'lost'), spec: { generateType: 'worker' } });
  await world.addSecret('worse-talosconfig', { talosconfig: 'context: worse' });
  await world.client.create(V1alpha3, { metadata: metadata('other', 'worse'), spec: { generateType: 'worker' } });
  for (const name of ['waiting', 'wiped']) {
    await world.client.create(V1alpha3, { metadata: metadata(name, 'worst'), spec: { generateType: 'worker' } });
  }
  await world.client.patch(V1alpha3, world.ref('wiped', 'status'), { status: { ready: true, dataSecretName: 'gone' } });
  const { code, lines } = await runPreflight(sandbox, PROVIDER, world.namespace);
  expect([code, ...lines.slice(0, 3)]).toEqual([
    2,
    expect.stringMatching(/^blocker Secret lost-ca: .*bundle is missing/),
    expect.stringMatching(/^blocker Secret worse-talosconfig: .*bundle is missing/),
    expect.stringMatching(/^blocker TalosConfig wiped: .*bundle is missing/),
  ]);
});
