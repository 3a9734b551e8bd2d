import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Lease } from '@pentad/shared-runtime';
import { parseBundle } from '../src/talos/index.ts';
import { documents, PROVIDER, World } from './world.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const worker = { generateType: 'worker' };
const controlPlane = { generateType: 'controlplane' };

async function expectOneBundle(world, machines) {
  const texts = await Promise.all(machines.map((name) => world.data(name)));
  const bundle = parseBundle(await world.secret('c-talos'));
  expect(new Set(texts.map((text) => documents(text)[0].machine.token))).toEqual(new Set([bundle.trustdinfo.token]));
  expect((await world.secret('c-ca'))['tls.crt']).toBe(bundle.certs.k8s.crt);
  await world.clientConfig(({ credentials }) => expect(credentials.ca).toBe(bundle.certs.os.crt));
  await world.validate(texts[0]);
}

async function twentyMachines(world) {
  await world.cluster('c', { provisioned: false });
  const names = Array.from({ length: 20 }, (_, index) => `m${index}`);
  await Promise.all(names.map((name, index) => world.machine(name, index < 3 ? controlPlane : worker)));
  await world.provision('c');
  return names;
}

test('twenty Machines at once get one bundle, written once', async () => {
  const world = await World.create(sandbox);
  await expectOneBundle(world, await twentyMachines(world));
  const shared = (await world.writes()).filter(({ resource, name }) => resource === 'secrets' && name.startsWith('c-'));
  expect(shared.map(({ name }) => name)).toEqual(['c-talos', 'c-ca', 'c-talosconfig']);
});

test('two controllers with no election still agree on one bundle', async () => {
  const world = await World.create(sandbox);
  await world.launch();
  await expectOneBundle(world, await twentyMachines(world));
});

const WRITES = ['the bundle', 'the CA', 'the data Secret', 'the client config', 'the status'];

test.each(WRITES)('a controller that is killed as it writes %s leaves one bundle and a valid config', async (write) => {
  const world = await World.create(sandbox, { launch: false });
  await world.cluster('c');
  await world.machine('cp', controlPlane);
  const proxy = await sandbox.proxy();
  proxy.atWrite(WRITES.indexOf(write) + 1, () => world.controller.kill());
  const first = await world.launch({ proxy, wait: false });
  await first.exited;
  expect(proxy.writes()).toHaveLength(WRITES.indexOf(write) + 1);
  const bundle = await world.secret('c-talos');

  await world.launch();
  await expectOneBundle(world, ['cp']);
  expect(await world.secret('c-talos')).toEqual(bundle);
});

test('of two replicas only the leader writes, and the standby takes over', async () => {
  const world = await World.create(sandbox, { launch: false });
  const args = ['--leader-elect-retry-period=200ms'];
  const lease = { namespace: sandbox.provider(PROVIDER).namespace, name: world.namespace };
  const leader = await world.launch({ leaderElect: true, args });
  await sandbox.eventually(() => sandbox.client.get(Lease, lease));
  const proxy = await sandbox.proxy();
  await world.launch({ leaderElect: true, args, proxy });
  await world.cluster('c');
  await world.machine('first', controlPlane);
  await world.data('first');
  expect(proxy.writes()).toEqual([]);

  await leader.stop();
  await world.machine('second', worker);
  await expectOneBundle(world, ['first', 'second']);
  expect(proxy.writes()).not.toEqual([]);
});

test('a further Machine costs two writes, and converged objects none, across resyncs and a restart', async () => {
  const world = await World.create(sandbox, { launch: false });
  const args = ['--sync-period=200ms'];
  await world.cluster('c');
  await world.machine('cp', controlPlane);
  await world.address('cp', '192.0.2.1');
  await world.config('pool', worker, { owner: await world.pool('pool', 'pool') });
  await world.config('orphan', worker);
  await world.launch({ args });
  await expectOneBundle(world, ['cp', 'pool']);

  await world.controller.stop();
  const before = (await world.writes()).length;
  await world.machine('further', worker);
  await world.launch({ args });
  await world.event('Ready');
  await world.data('further');
  await world.runs(12);
  const further = (await world.writes()).slice(before).filter(({ resource }) => resource !== 'events');
  expect(further.map(({ resource }) => resource)).toEqual(['secrets', 'talosconfigs/status']);

  await world.controller.stop();
  const converged = await world.writes();
  await world.launch({ args });
  await world.runs(12);
  expect(await world.writes()).toEqual(converged);
});
