import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Event, findCondition, Secret } from '@pentad/shared-runtime';
import { Cluster, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { ANNOTATIONS, FINALIZER } from '../src/api/names.ts';
import { TalosConfig } from '../src/api/resources.ts';
import { configRef, documents, PROVIDER, V1alpha3, World } from './world.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const worker = { generateType: 'worker' };
const controlPlane = { generateType: 'controlplane' };
const example = (name) => documents(readFileSync(new URL(`../examples/${name}`, import.meta.url), 'utf8'));
const decoded = (base64) => Buffer.from(base64, 'base64').toString();

// One controller serves the file. Each test has Clusters and Machines of its own.
const world = await World.create(sandbox);
beforeAll(() => world.cluster('c'));

describe('a Machine', () => {
  test('gets a config that talosctl accepts, from the settings of its Cluster', async () => {
    const clusterNetwork = {
      serviceDomain: 'k8s.example',
      pods: { cidrBlocks: ['fd00:1::/56'] },
      services: { cidrBlocks: ['fd00:2::/112'] },
    };
    const controlPlaneEndpoint = { host: '2001:db8::1', port: 6443 };
    const cluster = await world.cluster('six', { spec: { clusterNetwork, controlPlaneEndpoint } });
    const spec = { ...controlPlane, talosVersion: 'v1.12', hostname: { source: 'MachineName' } };
    const config = await world.machine('six-1', spec, { cluster: 'six' });

    const text = await world.data('six-1');
    await world.validate(text);
    const [main, hostname] = documents(text);
    expect(main.cluster).toMatchObject({
      controlPlane: { endpoint: 'https://[2001:db8::1]:6443' },
      network: { dnsDomain: 'k8s.example', podSubnets: ['fd00:1::/56'], serviceSubnets: ['fd00:2::/112'] },
    });
    expect(main.machine.kubelet.image).toBe('ghcr.io/siderolabs/kubelet:v1.34.3');
    expect(hostname).toMatchObject({ kind: 'HostnameConfig', hostname: 'six-1' });
    expect((await world.secret('six-ca'))['tls.crt']).toBe(decoded(main.cluster.ca.crt));

    const owners = {
      'six-talos': cluster,
      'six-ca': cluster,
      'six-talosconfig': cluster,
      'six-1-bootstrap-data': config,
    };
    for (const [name, owner] of Object.entries(owners)) {
      expect((await world.client.get(Secret, world.ref(name))).metadata).toMatchObject({
        labels: { 'cluster.x-k8s.io/cluster-name': 'six' },
        ownerReferences: [{ uid: owner.metadata.uid, controller: true, blockOwnerDeletion: true }],
      });
    }
    const old = await world.client.get(V1alpha3, world.ref('six-1'));
    expect(old.status).toMatchObject({ ready: true, dataSecretName: 'six-1-bootstrap-data', observedGeneration: 1 });
    expect(old.status.conditions.map(({ type, status }) => `${type}=${status}`)).toEqual([
      'Ready=True',
      'ClientConfigAvailable=True',
      'DataSecretAvailable=True',
    ]);
  });

  test('waits in turn for its owner, its Cluster, the infrastructure and the endpoint', async () => {
    await world.config('late', worker);
    await world.shows('late', { status: 'False', reason: 'WaitingForOwner' });
    const { metadata } = await world.client.create(Machine, {
      metadata: world.ref('late'),
      spec: { clusterName: 'late', version: 'v1.34.3', bootstrap: { configRef: configRef('late') } },
    });
    const ownerReferences = [
      { apiVersion: 'cluster.x-k8s.io/v1beta2', kind: 'Machine', name: 'late', uid: metadata.uid },
    ];
    await world.client.patch(TalosConfig, world.ref('late'), { metadata: { ownerReferences } });
    await world.shows('late', { reason: 'WaitingForCluster', message: expect.stringContaining('Cluster late') });

    await world.cluster('late', { provisioned: false, spec: { controlPlaneEndpoint: { host: '', port: 0 } } });
    const { status } = await world.shows('late', { reason: 'WaitingForClusterInfrastructure' });
    expect(findCondition(status.conditions, 'DataSecretAvailable')).toMatchObject({ reason: 'NotAvailable' });
    expect(findCondition(status.deprecated.v1beta.conditions, 'DataSecretAvailable')).toMatchObject({
      reason: 'WaitingForClusterInfrastructure',
      severity: 'Info',
    });
    await world.provision('late');
    await world.shows('late', { reason: 'WaitingForControlPlaneEndpoint' });
    await world.client.patch(Cluster, world.ref('late'), { spec: { controlPlaneEndpoint: { host: 'a', port: 1 } } });
    expect(await world.data('late')).toContain('https://a:1');
  });

  test('is left alone while its Cluster is paused', async () => {
    await world.cluster('paused', { spec: { paused: true } });
    await world.machine('paused-1', worker, { cluster: 'paused' });
    await world.shows('paused-1', { status: 'True' }, 'Paused');
    expect(await world.secretNames()).not.toContain('paused-talos');
    await world.client.patch(Cluster, world.ref('paused'), { spec: { paused: false } });
    await world.data('paused-1');
    await world.shows('paused-1', { status: 'False', reason: 'NotPaused' }, 'Paused');
  });

  test('keeps its config when its version changes', async () => {
    await world.machine('fixed', worker);
    const before = await world.data('fixed');
    await world.client.patch(Machine, world.ref('fixed'), { spec: { version: 'v1.35.0' } });
    // Pausing and resuming shows that a whole run has seen the change.
    await world.annotate(TalosConfig, 'fixed', { 'cluster.x-k8s.io/paused': '' });
    await world.shows('fixed', { status: 'True' }, 'Paused');
    await world.annotate(TalosConfig, 'fixed', { 'cluster.x-k8s.io/paused': null });
    await world.shows('fixed', { status: 'False' }, 'Paused');
    expect(await world.data('fixed')).toBe(before);
  });

  test('of the Packet kinds gets the line that marks user data as a Talos config', async () => {
    const infrastructureRef = { apiGroup: 'infrastructure.cluster.x-k8s.io', kind: 'PacketMachine', name: 'metal-7' };
    const spec = { generateType: 'join', hostname: { source: 'InfrastructureName' } };
    await world.machine('packet', spec, { machine: { infrastructureRef } });
    const text = await world.data('packet');
    expect(text).toMatch(/^#!talos\n/);
    expect(documents(text)[0].machine).toMatchObject({ type: 'worker', network: { hostname: 'metal-7' } });
  });

  test("never gets the Secret of a namesake's config", async () => {
    const other = await world.config('other', worker);
    const ownerReferences = [
      { ...configRef('other'), apiVersion: other.apiVersion, uid: other.metadata.uid, controller: true },
    ];
    await world.addSecret('twin-bootstrap-data', { value: 'theirs' }, { ownerReferences });
    await world.machine('twin', worker);
    await world.shows('twin', { reason: 'DataSecretInUse' });
    await world.client.delete(Secret, world.ref('twin-bootstrap-data'));
    expect(await world.data('twin')).toContain('type: worker');
  });

  test('loses an old finalizer when it is deleted', async () => {
    await world.config('old', worker, { finalizers: [FINALIZER] });
    await world.client.delete(TalosConfig, world.ref('old'));
    await sandbox.eventually(async () =>
      expect(await world.client.find(TalosConfig, world.ref('old'))).toBeUndefined(),
    );
  });
});

describe('the Talos version', () => {
  const versionOf = async (name) =>
    (await world.client.get(Secret, world.ref(`${name}-bootstrap-data`))).metadata.annotations[
      ANNOTATIONS.talosVersion
    ];

  test("comes from the Cluster's annotation when the config has none", async () => {
    await world.cluster('pinned', { annotations: { [ANNOTATIONS.defaultTalosVersion]: 'v1.5.3' } });
    await world.machine('pinned-1', { ...worker, talosVersion: undefined }, { cluster: 'pinned' });
    expect(documents(await world.data('pinned-1'))[0].machine.features.kubePrism).toBeUndefined();
    expect(await versionOf('pinned-1')).toBe('v1.5');
  });

  test('is recorded on the bundle when it comes from neither place', async () => {
    await world.machine('drifting', { ...worker, talosVersion: undefined });
    expect(await world.event('TalosVersionDefaulted')).toMatchObject({
      involvedObject: { name: 'drifting' },
      message: expect.stringContaining('v1.13'),
    });
    expect(await versionOf('drifting')).toBe('v1.13');
    const { metadata } = await world.client.get(Secret, world.ref('c-talos'));
    expect(metadata.annotations[ANNOTATIONS.talosVersion]).toBe('v1.13');
  });
});

describe('patches', () => {
  test('a bad one is found before anything is written, and is named without its value', async () => {
    await world.cluster('bad');
    const strategicPatches = ['', 'machine:\n  instal:\n    disk: hunter2'];
    await world.machine('bad-1', { ...worker, strategicPatches }, { cluster: 'bad', restored: true });
    const { status } = await world.shows('bad-1', { status: 'False', reason: 'InvalidConfig' });
    expect(findCondition(status.conditions, 'DataSecretAvailable')).toMatchObject({
      reason: 'InternalError',
      message: expect.stringMatching(/^Data secret generation failed: strategicPatches\[1\].*machine\.instal.*install/),
    });
    expect(findCondition(status.deprecated.v1beta.conditions, 'Ready')).toMatchObject({
      reason: 'DataSecretGenerationFailed',
      severity: 'Error',
    });
    expect(status.observedGeneration).toBeUndefined();
    expect((await world.secretNames()).filter((name) => name.startsWith('bad-'))).toEqual([]);
    const events = await world.client.list(Event, { namespace: world.namespace });
    expect(JSON.stringify([status, events]) + world.controller.output).not.toContain('hunter2');
  });

  test('a kind that is newer than the provider passes with a warning, for nodes that are newer too', async () => {
    const strategicPatches = ['apiVersion: v1alpha1\nkind: QuantumLinkConfig\nname: q0'];
    const annotations = { [ANNOTATIONS.nodeTalosVersion]: 'v1.15' };
    await world.machine('newer', { ...worker, strategicPatches }, { annotations });
    expect(documents(await world.data('newer')).at(-1).kind).toBe('QuantumLinkConfig');
    expect((await world.event('ConfigWarning')).message).toContain('QuantumLinkConfig');
  });

  test('credentials can stay in a Secret, which is waited for, and values can differ per machine', async () => {
    const [{ spec }, secret] = example('workers.yaml');
    await world.machine('private', spec.template.spec, spec.template.metadata);
    await world.shows('private', {
      reason: 'WaitingForPatchSecret',
      message: expect.stringContaining('registry-login'),
    });
    await sandbox.apply([secret], world);
    const text = await world.data('private');
    await world.validate(text);
    expect(documents(text)[0].machine).toMatchObject({
      install: { disk: '/dev/sda' },
      nodeLabels: { 'example.com/machine': 'private' },
    });
    expect(documents(text)).toContainEqual(
      expect.objectContaining({ kind: 'RegistryAuthConfig', password: 'change-me' }),
    );
  });

  test("a Cluster's Secrets patch all its machines, then each role, before a config's own", async () => {
    const labels = (text) => `machine:\n  nodeLabels: ${text}`;
    const annotations = {
      [ANNOTATIONS.patchSecrets]: 'layers/all',
      [ANNOTATIONS.workerPatchSecrets]: 'layers/worker',
      [ANNOTATIONS.controlPlanePatchSecrets]: 'layers/absent',
    };
    await world.cluster('layered', { annotations });
    const own = { [ANNOTATIONS.patchSecrets]: 'layers/own' };
    await world.machine('layered-1', worker, { cluster: 'layered', annotations: own });
    await world.machine('layered-2', controlPlane, { cluster: 'layered' });
    await world.addSecret('layers', {
      all: labels('{a: all, b: all, c: all}'),
      worker: labels('{b: worker, c: worker}'),
      own: labels('{c: own}'),
    });
    expect(documents(await world.data('layered-1'))[0].machine.nodeLabels).toEqual({ a: 'all', b: 'worker', c: 'own' });
    await world.shows('layered-2', { message: expect.stringContaining('the key absent in Secret layers') });
  });
});

describe('generateType none', () => {
  test('uses the given config, publishes its CA and client config, and makes no bundle', async () => {
    await world.machine('donor', controlPlane);
    const data = await world.data('donor');
    await world.cluster('given');
    const configPatches = [{ op: 'add', path: '/machine/install/disk', value: '/dev/vda' }];
    await world.machine('given-1', { generateType: 'none', data, configPatches }, { cluster: 'given' });

    const [main] = documents(await world.data('given-1'));
    expect(main.machine.install.disk).toBe('/dev/vda');
    expect(await world.secret('given-ca')).toEqual(await world.secret('c-ca'));
    expect(documents((await world.secret('given-talosconfig')).talosconfig)[0].contexts.given.ca).toBe(
      main.machine.ca.crt,
    );
    expect(await world.secretNames()).not.toContain('given-talos');
    const { status } = await world.client.get(TalosConfig, world.ref('given-1'));
    expect(status.talosConfig).toBeUndefined();
  });

  test('needs data', async () => {
    await world.machine('empty', { generateType: 'none' }, { restored: true });
    await world.shows('empty', { reason: 'InvalidConfig', message: 'generateType is none, but data is empty' });
  });
});

describe('a MachinePool', () => {
  const change = (name, spec) => world.client.patch(MachinePool, world.ref(name), { spec: { template: { spec } } });
  const holds = (name, text) =>
    sandbox.eventually(async () => expect((await world.secret(`${name}-bootstrap-data`)).value).toContain(text));

  test('gets a new config when its version or its TalosConfig changes', async () => {
    const owner = await world.pool('pool', 'pool-a');
    await world.config('pool-a', { ...worker, hostname: { source: 'MachineName' } }, { owner });
    expect(await world.data('pool-a')).not.toContain('hostname');

    await change('pool', { version: 'v1.35.1' });
    await holds('pool', 'kubelet:v1.35.1');

    const strategicPatches = ['machine: {install: {disk: /dev/second}}'];
    await change('pool', { bootstrap: { configRef: configRef('pool-b') } });
    const second = await world.config('pool-b', { ...worker, strategicPatches }, { owner });
    await holds('pool', '/dev/second');
    const { metadata } = await world.client.get(Secret, world.ref('pool-bootstrap-data'));
    expect(metadata.ownerReferences.map(({ uid }) => uid)).toEqual([second.metadata.uid]);
  });

  test('keeps the Secret that it already has until something changes', async () => {
    await world.addSecret('kept-bootstrap-data', { value: 'as it was' });
    await world.config('kept', worker, { owner: await world.pool('kept', 'kept') });
    expect(await world.data('kept')).toBe('as it was');
    await change('kept', { version: 'v1.35.2' });
    await holds('kept', 'kubelet:v1.35.2');
  });

  test('is not ready on a Secret that the cache has yet to show, which would hide the next change', async () => {
    const [own, proxy] = [await World.create(sandbox, { launch: false }), await sandbox.proxy()];
    await own.launch({ proxy });
    await own.cluster('c');
    await own.machine('first', worker);
    await own.data('first');
    const watches = proxy.watches({ resource: 'secrets' });
    for (const watch of watches) watch.silence();
    await own.addSecret('late-bootstrap-data', { value: 'as it was' });
    await own.config('late', worker, { owner: await own.pool('late', 'late') });
    const isReady = async () => Boolean((await own.client.get(TalosConfig, own.ref('late'))).status?.dataSecretName);
    const refusals = () =>
      proxy.requests({ verb: 'create', resource: 'secrets' }).filter(({ status }) => status === 409);
    await sandbox.eventually(async () => refusals().length > 1 || (await isReady()));
    expect(await isReady()).toBe(false);

    for (const watch of watches) watch.resume();
    expect(await own.data('late')).toBe('as it was');
    expect((await own.client.get(Secret, own.ref('late-bootstrap-data'))).metadata.annotations).toHaveProperty([
      ANNOTATIONS.renderedFor,
    ]);
  });

  test('is told when the gate is off', async () => {
    const gated = await World.create(sandbox, { launch: false });
    await gated.launch({ args: ['--feature-gates=MachinePool=false,ClusterTopology=true'] });
    await gated.config('p', worker, { owner: await gated.pool('p', 'p') });
    await gated.shows('p', { reason: 'MachinePoolsDisabled' });
  });
});
