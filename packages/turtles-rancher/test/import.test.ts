import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { servingCertificate } from '@pentad/sandbox';
import { usePrivateSandbox, useSandbox } from '@pentad/sandbox/testing';
import { Namespace, ownerReference, Secret } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { ManagementCluster, ProvisioningCluster, RANCHER_CRDS, RancherStandIn } from '@pentad/simulator-rancher';
import { AUTO_IMPORT, C, FINALIZER, ImportWorld, moreRuns, PROVIDER } from './import-world.ts';
import { formatOne } from './format-1.ts';
import { underIssuingAuthority } from './issuing-authority.ts';

const [sandbox, workload] = await Promise.all([
  useSandbox({ providers: [PROVIDER] }),
  // For the separate Rancher. Installed early, since the API server delays each create of a new kind.
  usePrivateSandbox({ core: false, crds: RANCHER_CRDS }),
]);
const { client } = sandbox;
const options = { sharedWorkloads: true, keepsNamespaces: true, tls: await underIssuingAuthority(sandbox.directory()) };
const rancher = await RancherStandIn.start(sandbox, options);
sandbox.defer(() => rancher.stop());
await rancher.acceptAgentsFrom(workload);
const newWorld = () => ImportWorld.create({ sandbox, workload, rancher });
const world = await newWorld();
await world.launch();

const FLEET_FINALIZER = 'fleet.addons.cluster.x-k8s.io';

describe('importing', () => {
  test('a labelled cluster gets one record and an agent, and watches alone end each wait', async () => {
    const [namespace, url, secret, connect] = ['namespace', 'manifest-url', 'token-secret', 'connect'].map((step) =>
      rancher.hold(step),
    );
    const account = await world.account();
    await world.cluster('first', { up: false, login: null });
    for (const [reason, proceed] of [
      ['WaitingForControlPlane', () => world.controlPlane('first', 'True')],
      ['WaitingForKubeconfig', () => world.kubeconfig('first', account)],
      ['WaitingForRancherNamespace', namespace],
      ['WaitingForManifestURL', url],
      ['WaitingForTokenSecret', secret],
      ['WaitingForAgent', connect],
    ]) {
      await world.event('first', reason);
      await proceed();
    }
    await world.event('first', 'Imported');
    expect((await world.get('first')).status.conditions.map(({ type, status }) => `${type} ${status}`).sort()).toEqual([
      'ControlPlaneAvailable True',
      'RancherAgentReady True',
      'RancherRegistered True',
    ]);
    // Nothing but waits so far.
    expect(await world.controller.metric('controller_runtime_reconcile_errors_total')).toBe(0);

    const record = await world.imported('first');
    expect(record.metadata).toMatchObject({
      name: expect.stringMatching(/^c-[a-z0-9]{5}$/),
      finalizers: expect.arrayContaining([FINALIZER]),
      labels: world.ownerLabels('first'),
      annotations: {
        'field.cattle.io/no-creator-rbac': 'true',
        'rancher.io/imported-cluster-version-management': 'false',
        [`${C}fleet-namespace-migrated`]: 'cattle-fleet-system',
      },
    });
    expect(record.spec).toMatchObject({ displayName: 'first', description: 'CAPI cluster imported to Rancher' });
    expect((await world.get('first')).metadata.finalizers).toEqual([FINALIZER]);
    const created =
      'clusterroles clusterrolebindings namespaces serviceaccounts clusterrolebindings secrets clusterroles deployments services';
    await sandbox.eventually(async () =>
      expect((await workload.audit.writes({ user: account.user })).map(({ resource }) => resource).join(' ')).toBe(
        created,
      ),
    );
    await world.expectNoToken('first', record);
  });

  test("a namespace's label imports its clusters, unless a cluster's own label or annotation says otherwise", async () => {
    await world.cluster('refusing', { labels: { [AUTO_IMPORT]: 'yes' } });
    await world.cluster('blocked', { annotations: { imported: 'false' } });
    await world.cluster('plain', { labels: {} });
    const label = (value) =>
      client.patch(Namespace, { name: world.namespace }, { metadata: { labels: { [AUTO_IMPORT]: value } } });
    await label('T');
    await world.imported('plain');
    await world.event('refusing', 'ImportLabelInvalid', 'is "yes", which counts as false');
    expect([await world.records('refusing'), await world.records('blocked')]).toEqual([[], []]);

    await label(null);
    await world.patch('plain', { labels: { after: 'unlabelling' } });
    await world.record('plain', ({ metadata }) => expect(metadata.labels.after).toBe('unlabelling'));
  });

  test.concurrent(
    'a kubeconfig that the workload cluster rejects is named and counted, costs Rancher no download, and can be fixed',
    async () => {
      await world.cluster('expired', { login: { token: 'expired' } });
      await world.event(
        'expired',
        'WorkloadRequestFailed',
        `${world.namespace}/expired-kubeconfig, failed: Unauthorized`,
      );
      expect(rancher.downloads).not.toContain((await world.record('expired')).metadata.name);
      expect(await world.controller.metric('controller_runtime_reconcile_errors_total')).toBeGreaterThan(0);
      await sandbox.eventually(
        async () => (await world.controller.metric('pentad_object_failing', { name: 'expired' })) > 0,
      );
      await world.kubeconfig('expired');
      await world.imported('expired');
    },
  );
});

describe('an imported cluster', () => {
  const description = (text) => ({ [`${C}cluster-description`]: text });
  let record;
  beforeAll(async () => {
    await world.cluster('edited', {
      labels: { [AUTO_IMPORT]: '1', env: 'dev', team: 'a', 'cluster.x-k8s.io/x': 'y' },
      annotations: { ...description('one'), [`${C}fleet-workspace`]: 'fleet-edge' },
    });
    record = await world.imported('edited');
  });

  test('has the Fleet workspace that an annotation picks', () => {
    expect(record.spec.fleetWorkspaceName).toBe('fleet-edge');
  });

  test('keeps passing its labels to Rancher, and only those that were copied are removed', async () => {
    await client.patch(ManagementCluster, record.metadata, { metadata: { labels: { theirs: 'kept' } } });
    await world.patch('edited', { labels: { env: 'prod', team: null } });
    const expected = { ...world.ownerLabels('edited'), env: 'prod', theirs: 'kept' };
    await world.record('edited', ({ metadata }) => expect(metadata.labels).toEqual(expected));
  });

  test('has a description that follows edits of its annotation', async () => {
    const described = (text) => world.record('edited', ({ spec }) => expect(spec.description).toBe(text));
    await described('one');
    await world.patch('edited', { annotations: description('two') });
    await described('two');
    await world.patch('edited', { annotations: description(null) });
    await described('CAPI cluster imported to Rancher');
  });
});

test('a record or an agent of another Cluster is left alone, until a person says otherwise', async () => {
  const theirs = await world.goRecord('namesake', { ready: true });
  const { metadata } = await world.cluster('namesake');
  await world.event('namesake', 'OwnedElsewhere', `pentad/adopt=${metadata.uid}`);
  await world.patch('namesake', { annotations: { 'pentad/adopt': metadata.uid } });
  await world.record('namesake', (record) => {
    expect(record.metadata).toMatchObject({
      uid: theirs.metadata.uid,
      annotations: { [`${C}owner-mark`]: expect.any(String) },
    });
  });

  options.sharedWorkloads = false;
  await world.cluster('original');
  const served = await world.imported('original');
  await world.cluster('same-workload');
  await world
    .event('same-workload', 'AgentOwnedElsewhere', served.metadata.name)
    .finally(() => (options.sharedWorkloads = true));
});

describe('with use-caapf, --watch-filter and --insecure-skip-verify', () => {
  let own;
  const labels = { [AUTO_IMPORT]: 'true', 'cluster.x-k8s.io/watch-filter': 'blue' };
  beforeAll(async () => {
    own = await newWorld();
    await own.launch({ args: ['--feature-gates=use-caapf=true', '--watch-filter=blue', '--insecure-skip-verify'] });
  });
  afterAll(() => Promise.all([own.controller.kill(), rancher.resetSettings()]));

  test('Fleet is left to the add-on, and other clusters are kept out', async () => {
    await own.cluster('other');
    await own.cluster('blue', { labels, finalizers: [FLEET_FINALIZER] });
    const { metadata, spec } = await own.imported('blue');
    expect(metadata.annotations['provisioning.cattle.io/externally-managed']).toBe('true');
    expect(spec.fleetWorkspaceName).toBeUndefined();
    expect((await own.get('blue')).metadata.finalizers).toContain(FLEET_FINALIZER);
    expect(await own.records('other')).toEqual([]);
  });

  test('a certificate that nobody vouches for is accepted', async () => {
    await rancher.setSetting('agent-tls-mode', 'system-store');
    await own.cluster('lax', { labels });
    await own.imported('lax');
  });
});

describe('the manifest download', () => {
  afterEach(() => rancher.resetSettings());

  test('a certificate from another authority gives a Warning with no token, and its issuing authority alone imports', async () => {
    await rancher.setSetting('cacerts', 'not PEM');
    await world.cluster('private');
    await world.event('private', 'RancherTrustInvalid', 'cacerts holds no PEM certificate');
    await rancher.setSetting('cacerts', (await servingCertificate()).ca);
    expect(await world.event('private', 'ManifestDownloadFailed', 'certificate')).toMatchObject({
      type: 'Warning',
      message: expect.stringContaining('trusting only its Setting cacerts'),
    });
    await rancher.setSetting('agent-tls-mode', 'lax');
    await world.event('private', 'RancherTrustInvalid', '"lax"');
    await rancher.setSetting('cacerts', options.tls.ca);
    await rancher.setSetting('agent-tls-mode', 'strict');
    await world.expectNoToken('private', await world.imported('private'));
  });

  test('an error body, a manifest past the limit and system-store each stop it by name, with no token', async () => {
    const fails = (text) => world.event('refused', 'ManifestDownloadFailed', text);
    await rancher.setSetting('agent-tls-mode', 'system-store');
    await world.cluster('refused');
    await fails('certificate');

    const mendError = rancher.inject({ status: 500, body: 'apiVersion: v1\nkind: Namespace\nmetadata: {name: oops}' });
    await rancher.resetSettings();
    await fails('answered 500');
    const mendSize = rancher.inject({ status: 200, body: '#'.repeat(5 * 2 ** 20) });
    mendError();
    await fails('import manifest is larger than the limit of 4 MiB').finally(mendSize);

    await world.expectNoToken('refused', await world.imported('refused'));
    expect(await workload.client.find(Namespace, { name: 'oops' })).toBeUndefined();
  });

  test("an older Rancher's URL, which holds the token, works and stays hidden", async () => {
    options.tokenInUrl = true;
    const mend = rancher.inject('reset');
    await world.cluster('older');
    await world.event('older', 'ManifestDownloadFailed').finally(mend);
    await world.expectNoToken('older', await world.imported('older'));
    options.tokenInUrl = false;
  });

  test('a stalled download and a dead workload cluster delay neither other clusters nor their own deletion', async () => {
    const stallNoMore = rancher.inject('stall');
    await world.cluster('stalled');
    const { metadata } = await world.record('stalled');
    await sandbox.eventually(() => rancher.downloads.includes(metadata.name)).finally(stallNoMore);
    const dead = await workload.proxy();
    dead.inject(() => true, 'hang', Infinity);
    await world.cluster('dead', { login: { server: dead.url } });
    await sandbox.eventually(() => dead.requests().length > 0);

    await world.cluster('healthy');
    await world.imported('healthy');
    await Promise.all(['stalled', 'dead'].map((name) => world.remove(name)));
    const events = [...(await world.events('stalled')), ...(await world.events('dead'))];
    expect(events.filter(({ type }) => type === 'Warning')).toEqual([]);
  });
});

describe('deletion', () => {
  test.concurrent(
    'a deleted cluster takes all its records, whatever its label, annotation and control plane say',
    async () => {
      await world.cluster('doomed', { finalizers: [FINALIZER] });
      await world.imported('doomed');
      await world.goRecord('doomed');
      await world.controlPlane('doomed', 'False');
      await world.patch('doomed', {
        labels: null,
        annotations: { imported: 'true' },
        finalizers: [FINALIZER, FLEET_FINALIZER],
      });
      await world.remove('doomed');
      expect(await world.records('doomed')).toEqual([]);
    },
  );

  test.concurrent('a cluster that clusterctl moves away keeps its record', async () => {
    await world.cluster('moved');
    await world.imported('moved');
    await world.patch('moved', { annotations: { 'clusterctl.cluster.x-k8s.io/delete-for-move': '' } });
    await client.delete(Cluster, world.ref('moved'));
    await sandbox.eventually(async () => !(await world.get('moved')));
    const { metadata } = await world.imported('moved');
    expect(metadata.deletionTimestamp).toBeUndefined();
    await rancher.remove(metadata.name);
    await world.gone('moved');
  });

  test('a cluster removed from Rancher stays out until the annotation goes, and then waits for the cleanup Job', async () => {
    await world.cluster('removed');
    const first = await world.imported('removed');
    const finishCleanup = rancher.hold('cleanup');
    await rancher.remove(first.metadata.name);
    await world.marked('removed');
    await world.event('removed', 'RemovedFromRancher', `-n ${world.namespace} removed imported-`);
    await world.patch('removed', { labels: { poked: 'yes' } });
    await world.cluster('witness', { up: false });
    await world.event('witness', 'WaitingForControlPlane');
    expect(await world.records('removed')).toEqual([]);
    expect((await world.get('removed')).metadata.finalizers).toBeUndefined();

    await world.patch('removed', { annotations: { imported: null } });
    await world.event('removed', 'WaitingForAgentRemoval', 'cattle-cleanup-').finally(finishCleanup);
    expect((await world.imported('removed')).metadata.name).not.toBe(first.metadata.name);
  });

  test('removing one of two records marks nothing, and the other gets the agent', async () => {
    await world.cluster('replaced', { finalizers: [FINALIZER] });
    const first = await world.imported('replaced');
    const second = await world.goRecord('replaced');
    await rancher.remove(first.metadata.name);
    await world.record('replaced', ({ metadata }) => expect(metadata.name).toBe(second.metadata.name));
    await world.imported('replaced');
    expect((await world.get('replaced')).metadata.annotations).not.toHaveProperty('imported');
  });
});

test('a creation that lands after it was given up on, or whose reply is lost, makes no second record', async () => {
  const own = await newWorld();
  const proxy = await sandbox.proxy();
  const creation = { verb: 'create', resource: 'clusters' };
  proxy.inject(creation, 'reset');
  // Between the retry's list, which found nothing, and its creation.
  proxy.inject(creation, () => sandbox.client.create(ManagementCluster, JSON.parse(proxy.requests(creation)[0].body)));
  await own.launch({ proxy });
  await own.cluster('late');
  await own.event('late', 'Imported');
  const { metadata } = await own.imported('late');
  expect(proxy.requests(creation).map(({ status }) => status)).toEqual([undefined, 409]);

  proxy.inject(creation, 'lose-reply');
  await own.cluster('lost');
  await own.imported('lost');
  expect(proxy.requests(creation)).toHaveLength(3);

  await own.cluster('copy', { annotations: { [`${C}record-name`]: metadata.name } });
  expect((await own.imported('copy')).metadata.name).not.toBe(metadata.name);
  await own.controller.kill();
});

test('a controller that is killed at each write of an import and a removal never makes a second record', async () => {
  const own = await newWorld();
  const killed = [];
  /** Lets one write land at a time, each from a new process. */
  const stepUntil = async (isDone) => {
    while (!(await isDone())) {
      const proxy = await sandbox.proxy();
      proxy.atWrite(1, () => own.controller.kill());
      await own.launch({ proxy, wait: false });
      await sandbox.eventually(async () => !own.controller.running || isDone());
      await own.controller.kill();
      killed.push(
        ...proxy
          .writes()
          .slice(0, 1)
          .map(({ verb, resource }) => `${verb} ${resource}`),
      );
      expect((await own.records('c')).length).toBeLessThanOrEqual(1);
    }
  };
  await own.cluster('c');
  await stepUntil(async () => Boolean(await rancher.readyRecordOf(own.ref('c'))));
  await rancher.remove((await own.record('c')).metadata.name);
  await stepUntil(async () => !(await own.records('c'))[0]?.metadata.finalizers.includes(FINALIZER));
  // No controller runs, so the Cluster was marked before its record was released.
  await own.marked('c');
  // How many lives it takes varies, since two reconcilers may write at once.
  expect(killed).toEqual(
    expect.arrayContaining(['patch clusters', 'create clusters', 'create clusterregistrationtokens']),
  );
  expect(killed.length).toBeGreaterThanOrEqual(5);
}, 180_000);

test('a removal from Rancher is reported only once it is stored', async () => {
  const own = await newWorld();
  const proxy = await sandbox.proxy();
  await own.launch({ proxy });
  await own.cluster('unstored');
  const { metadata } = await own.imported('unstored');
  let isRefused = true;
  const isMark = ({ verb, body }) => verb === 'patch' && String(body).includes('"imported"');
  proxy.inject((request) => isRefused && isMark(request), { status: 403 }, Infinity);
  await rancher.remove(metadata.name);
  await sandbox.eventually(() => proxy.requests(isMark).length >= 4);
  expect((await own.events('unstored')).map(({ reason }) => reason)).not.toContain('RemovedFromRancher');
  isRefused = false;
  await own.event('unstored', 'RemovedFromRancher');
  await own.controller.kill();
});

describe('taking over', () => {
  test('of duplicate records the Ready one is used, with no workload traffic, and at rest nothing is written', async () => {
    const own = await newWorld();
    const account = await own.account();
    await own.cluster('old', { login: account, finalizers: [FINALIZER], labels: { [AUTO_IMPORT]: 'true', env: 'x' } });
    await own.goRecord('old');
    const ready = await own.goRecord('old', { ready: true });
    await own.cluster('new');
    await own.launch();
    await own.event('new', 'Imported');
    const synced = await sandbox.eventually(
      async () => (await own.records('old')).find(({ metadata }) => metadata.labels.env) ?? false,
    );
    expect(synced).toMatchObject({
      metadata: { name: ready.metadata.name },
      spec: { description: 'typed into Rancher' },
    });
    await own.controller.stop();

    const proxy = await sandbox.proxy();
    await moreRuns(sandbox, await own.launch({ proxy, args: ['--sync-period=100ms'] }), 'rancher-agent', 10);
    // Another file's misplaced ClusterctlConfig gets an Event from every controller.
    const isOwn = ({ resource, namespace }) => resource !== 'events' || namespace === own.namespace;
    expect(proxy.requests(({ verb }) => !['get', 'list', 'watch'].includes(verb)).filter(isOwn)).toEqual([]);
    expect(await workload.audit.requests({ user: account.user })).toEqual([]);
    expect(rancher.downloads).not.toContain(ready.metadata.name);
    await own.controller.kill();
  });

  test.concurrent('what release 0.28.0 stored keeps its record, which is not written', async () => {
    const { cluster, record } = formatOne(world.namespace);
    const { metadata } = await client.create(ManagementCluster, record);
    const stored = await client.patch(
      ManagementCluster,
      { ...metadata, subresource: 'status' },
      { status: record.status },
    );
    await client.create(Cluster, cluster);
    await sandbox.eventually(async () => {
      const { status } = await world.get('stored');
      expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'RancherRegistered', status: 'True' }));
    });
    expect(await world.records('stored')).toMatchObject([{ metadata: { uid: stored.metadata.uid } }]);
    expect(await sandbox.audit.writes({ user: world.controller.user, name: metadata.name })).toEqual([]);
  });

  test.concurrent('a provisioning Cluster of the first releases is adopted, never deleted', async () => {
    const cluster = await world.cluster('seed', { up: false });
    const metadata = {
      ...world.ref('seed-capi'),
      labels: { [`${C}owned`]: '' },
      ownerReferences: [ownerReference(cluster)],
    };
    await client.create(ProvisioningCluster, { metadata, spec: {} });
    await world.controlPlane('seed', 'True');
    const record = await world.imported('seed');
    const legacy = await client.get(ProvisioningCluster, metadata);
    expect(record.metadata).toMatchObject({
      name: legacy.status.clusterName,
      annotations: { [`${C}migrated`]: 'true' },
    });
    expect(legacy.metadata.deletionTimestamp).toBeUndefined();
    await world.remove('seed');
  });

  test.concurrent(
    "a record from before Fleet moved has the add-on's old namespace removed, and is then annotated",
    async () => {
      await workload.apply(
        ['fleet-addon-agent', 'cattle-fleet-system'].map((name) => ({
          apiVersion: 'v1',
          kind: 'Namespace',
          metadata: { name },
        })),
      );
      await world.goRecord('fleet', { ready: true, annotations: {} });
      await world.cluster('fleet', { finalizers: [FINALIZER] });
      await world.event('fleet', 'WaitingForFleetMigration');
      const old = await workload.client.get(Namespace, { name: 'fleet-addon-agent' }).catch(() => undefined);
      if (old)
        await workload.client.update(Namespace, { ...old, spec: { finalizers: [] } }, { subresource: 'finalize' });
      await world.patch('fleet', { labels: { poked: 'yes' } });
      await world.record('fleet', ({ metadata }) =>
        expect(metadata.annotations[`${C}fleet-namespace-migrated`]).toBe('cattle-fleet-system'),
      );
    },
  );
});

test.concurrent(
  "a kubeconfig Secret of a Rancher-built cluster gets its owner's name, and no other Secret is touched",
  async () => {
    const LABEL = 'cluster.x-k8s.io/cluster-name';
    const owner = (name, spec) => client.create(ProvisioningCluster, { metadata: world.ref(name), spec });
    const [built, registered] = [await owner('built', { rkeConfig: {} }), await owner('registered', {})];
    const secret = (name, by, labels) =>
      client.create(Secret, { metadata: { ...world.ref(name), labels, ownerReferences: [ownerReference(by)] } });
    const untouched = [
      await secret('a-kubeconfig', registered),
      await secret('b-token', built),
      await secret('c-kubeconfig', built, { [LABEL]: '' }),
    ];
    const { metadata } = await secret('d-kubeconfig', built);
    await sandbox.eventually(async () =>
      expect((await client.get(Secret, metadata)).metadata.labels).toEqual({ [LABEL]: 'built' }),
    );
    for (const each of untouched) expect(await client.get(Secret, each.metadata)).toEqual(each);
  },
);

test.concurrent(
  'a separate Rancher is watched where it runs, and while it cannot be reached that never means "no record"',
  async () => {
    const remote = await RancherStandIn.start(workload, options);
    sandbox.defer(() => remote.stop());
    await remote.acceptAgentsFrom(workload);
    const proxy = await workload.proxy();
    const args = [`--rancher-kubeconfig=${workload.writeKubeconfig({ server: proxy.url })}`];
    const own = await ImportWorld.create({ sandbox, workload, rancher: remote, args });
    await own.launch();
    await Promise.all(['kept', 'deleted'].map((name) => own.cluster(name)));
    const [kept] = await Promise.all(['kept', 'deleted'].map((name) => own.imported(name)));
    expect(await rancher.recordsOf(own.ref('kept'))).toEqual([]);
    await own.controller.stop();

    let isDown = true;
    proxy.inject(({ verb }) => isDown && verb !== 'create', { status: 404 }, Infinity);
    await client.delete(Cluster, own.ref('deleted'));
    await own.launch();
    await Promise.all(['kept', 'deleted'].map((name) => own.event(name, 'RancherRequestFailed')));
    expect(await own.records('kept')).toHaveLength(1);
    expect((await own.get('deleted')).metadata.finalizers).toEqual([FINALIZER]);

    isDown = false;
    await own.gone('deleted');
    await remote.remove(kept.metadata.name);
    await own.marked('kept');
  },
);
