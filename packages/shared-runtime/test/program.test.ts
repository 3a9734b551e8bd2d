import { fileURLToPath } from 'node:url';
import { describe, expect, test } from '@jest/globals';
import { freePort, LOOPBACK, QUICK_NODE, run, useSandbox } from '@pentad/sandbox/testing';
import { Lease } from '../src/api/builtin.ts';
import { defineKind } from '../src/api/kind.ts';
import { apiErrorOf } from '../src/client/api-error.ts';
import { TOPOLOGY_DRY_RUN_ANNOTATION } from '../src/cluster-api/names.ts';
import { findCondition } from '../src/conditions/condition.ts';
import { admissionOf } from '../src/manifests/registrations.ts';
import { Gadget, provider } from './gadgets/src/provider.ts';

const sandbox = await useSandbox({ providers: [fileURLToPath(new URL('gadgets', import.meta.url))] });
const { client } = sandbox;
const OldGadget = defineKind({ apiVersion: 'runtime.test.example/v1', kind: 'Gadget', plural: 'gadgets' });

async function gadget(spec = {}, metadata = {}) {
  const ref = { namespace: await sandbox.namespace(), name: 'a' };
  await client.create(Gadget, { metadata: { ...ref, ...metadata }, spec });
  return ref;
}
const ready = async (ref) => findCondition((await client.get(Gadget, ref)).status?.conditions, 'Ready');
const holder = async ({ namespace: name }) =>
  (await client.get(Lease, { namespace: 'gadgets', name })).spec.holderIdentity;

async function working(mood, options = {}) {
  const ref = await gadget({ mood });
  const program = await sandbox.launch('gadgets', { namespace: ref.namespace, wait: false, ...options });
  await program.until(() => program.output.includes('"working"'));
  return { ref, program };
}

describe('webhooks behind the API server', () => {
  test.concurrent('defaults are stored', async () => {
    const stored = await client.get(Gadget, await gadget({ size: 1 }));
    expect(stored).toMatchObject({
      spec: { size: 1, region: 'north' },
      metadata: { annotations: { 'test.example/seen': 'yes' } },
    });
  });

  test.concurrent('a denial names every field at once, and a validator that throws denies', async () => {
    const refusal = await client
      .patch(Gadget, await gadget(), { spec: { size: -1, region: 'south' } })
      .catch(apiErrorOf);
    expect(refusal).toMatchObject({
      code: 422,
      details: { causes: [{ field: 'spec.region' }, { field: 'spec.size' }] },
    });
    await expect(gadget({ mood: 'explosive' })).rejects.toThrow('it blew up');
  });

  test.concurrent('a validator sees the user, the dry run and the object being deleted, and can warn', async () => {
    const ref = await gadget({ mood: 'clingy' }, { annotations: { [TOPOLOGY_DRY_RUN_ANNOTATION]: '' } });
    await expect(client.delete(Gadget, ref)).rejects.toThrow('spec.mood: stays');
    const move = { spec: { region: 'south' } };
    expect((await client.patch(Gadget, { ...ref, dryRun: true }, move)).spec.region).toBe('south');
    await expect(client.patch(Gadget, ref, move)).rejects.toThrow('cannot be changed');
    const patch = ['patch', 'gadget/a', '-n', ref.namespace, '--type=merge', '-p', '{"spec":{"size":101}}'];
    expect((await sandbox.kubectl(patch)).stderr).toContain('Warning: sandbox-admin asks for a lot');
  });

  test.concurrent(
    'while no Pod answers, only metadata can change, and only past a mutator that skips such updates',
    async () => {
      const ref = await gadget({ size: 1 });
      const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': ref.namespace } };
      const url = `https://${LOOPBACK}:${await freePort()}`;
      const registerUnserved = (skipsMetadataUpdates) => {
        const webhooks = provider.webhooks.map((webhook) => ({ ...webhook, skipsMetadataUpdates }));
        const configurations = admissionOf(
          { install: { prefix: `first-${ref.namespace}` }, webhooks },
          { clientConfig: () => ({ url }) },
        );
        for (const webhook of configurations.flatMap((each) => each.webhooks))
          Object.assign(webhook, { namespaceSelector });
        return sandbox.apply(configurations);
      };
      const isStopped = (patch) =>
        expect(client.patch(Gadget, { ...ref, dryRun: true }, patch)).rejects.toThrow('failed calling webhook');
      const marks = { metadata: { labels: { a: 'b' }, finalizers: ['test.example/held'] } };

      await registerUnserved(false);
      await sandbox.eventually(() => isStopped(marks));
      await registerUnserved(true);
      await sandbox.eventually(() => client.patch(Gadget, ref, marks));
      for (const spec of [{ size: 2 }, { size: null }, { mood: 'calm' }, null]) await isStopped({ spec });
    },
  );

  test.concurrent('a round trip through the older version loses nothing', async () => {
    const ref = await gadget({ size: 1, region: 'south', mood: 'calm' });
    const old = await client.get(OldGadget, ref);
    expect(old.spec).toEqual({ length: 1 });
    await client.update(OldGadget, { ...old, spec: { length: 2 } });
    const { spec, metadata } = await client.get(Gadget, ref);
    expect([spec, metadata.annotations]).toEqual([
      { size: 2, region: 'south', mood: 'calm' },
      { 'test.example/seen': 'yes' },
    ]);
  });
});

describe('the program', () => {
  test.concurrent(
    'only the leader writes; on SIGTERM it saves its run and exits 0, and the standby takes over',
    async () => {
      const { ref, program: leader } = await working('patient', { leaderElect: true });
      const first = await holder(ref);
      expect(first).toMatch(/^.+_[0-9a-f-]{36}$/);
      const proxy = await sandbox.proxy();
      const args = ['--leader-elect-retry-period=100ms'];
      const standby = await sandbox.launch('gadgets', { namespace: ref.namespace, leaderElect: true, proxy, args });
      await standby.until(
        () => proxy.watches({ resource: 'gadgets' }).length === 1 && proxy.requests({ resource: 'leases' }).length > 2,
      );
      const leading = (program) => program.metric('leader_election_master_status', { name: ref.namespace });
      expect([await leading(leader), await leading(standby)]).toEqual([1, 0]);
      expect(await standby.metrics()).toContain('nodejs_eventloop_lag_p99_seconds');
      expect(standby.output).not.toContain('"working"');
      expect(proxy.requests({ resource: 'leases' })[0].headers['user-agent']).toBe('gadgets/1.2.3');

      expect(await leader.stop()).toEqual({ code: 0, signal: null });
      expect(await ready(ref)).toMatchObject({ reason: 'SavedOnTheWayOut' });
      expect(leader.logs).toHaveLength(leader.output.trim().split('\n').length);
      await standby.until(() => standby.output.includes('"working"'));
      expect(await holder(ref)).not.toBe(first);
    },
  );

  test.concurrent('a leader that loses its Lease exits 1 without waiting for its runs', async () => {
    const { ref, program } = await working('stubborn', {
      leaderElect: true,
      args: ['--leader-elect-retry-period=100ms', '--graceful-shutdown-timeout=1h'],
    });
    await client.patch(Lease, { namespace: 'gadgets', name: ref.namespace }, { spec: { holderIdentity: 'rival' } });
    expect((await program.exited).code).toBe(1);
    expect(program.tail(1)).toContain('rival holds it now');
  });

  test.concurrent('a stop that overruns its limit exits 1 and keeps the Lease', async () => {
    const { ref, program } = await working('stubborn', {
      leaderElect: true,
      args: ['--graceful-shutdown-timeout=50ms'],
    });
    expect((await program.stop()).code).toBe(1);
    expect(program.tail(1)).toContain('the shutdown did not finish within 50ms');
    expect(await holder(ref)).not.toBe('');
  });

  test.concurrent('a second signal exits 1 at once', async () => {
    const { program } = await working('stubborn', {
      args: ['--graceful-shutdown-timeout=1h', '--vmodule', 'a=2'],
    });
    expect(program.logs[0]).toMatchObject({ level: 'warn', flags: ['vmodule'] });
    program.signal('SIGINT');
    await program.until(() => program.output.includes('"stopping"'));
    expect((await program.stop()).code).toBe(1);
  });

  test.concurrent('an unhandled rejection is logged and exits 1', async () => {
    const { program } = await working('careless');
    expect((await program.exited).code).toBe(1);
    expect(program.logs).toContainEqual(expect.objectContaining({ level: 'fatal', error: 'nobody caught this' }));
  });

  test.concurrent('a missing CRD is named in one line', async () => {
    const proxy = await sandbox.proxy();
    proxy.inject({ resource: 'gadgets' }, { status: 404 }, Infinity);
    const program = await sandbox.launch('gadgets', { proxy, wait: false });
    expect((await program.exited).code).toBe(1);
    expect(program.tail(1)).toMatch(/^gadgets: .*install the CRD gadgets.runtime.test.example, with version v2$/);
  });

  test.concurrent.each([
    [['--namspace=x'], 1, /^gadgets: unknown flag --namspace; did you mean --namespace\?\n$/],
    [['--kubeconfig', 'absent.yaml'], 1, /^gadgets: cannot use the kubeconfig absent.yaml: ENOENT.*\n$/],
    [['--leader-elect', 'false'], 1, /^gadgets: unexpected argument "false".*\n$/],
    [['--version'], 0, /^1\.2\.3\n$/],
    [['hlep'], 1, /^gadgets: unknown command "hlep"; .*The commands are .*help, version\n$/],
    [['-A'], 1, /^gadgets: unknown flag -A; --help lists the flags\n$/],
    [['help'], 0, /--sync-period duration/],
    [['--help'], 0, /--sync-period duration\n.*\(default 10m\)/],
  ])('%j exits %i with a short message', async (args, code, message) => {
    const result = await run(QUICK_NODE, [sandbox.bundle('gadgets'), ...args], { cwd: sandbox.directory() });
    expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringMatching(message)]);
  });
});
