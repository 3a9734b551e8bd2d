import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Lease } from '@pentad/shared-runtime';
import { PROVIDER, World } from './world.ts';

const sandbox = await useSandbox({ providers: [PROVIDER] });
const worker = { generateType: 'worker' };
const controlPlane = { generateType: 'controlplane' };

async function twentyMachines(world) {
  await world.cluster('c', { provisioned: false });
  const names = Array.from({ length: 20 }, (_, index) => `m${index}`);
  await Promise.all(names.map((name, index) => world.machine(name, index < 3 ? controlPlane : worker)));
  await world.provision('c');
  return names;
}

test.concurrent('twenty Machines at once get one bundle, written once', async () => {
  const world = await World.create(sandbox);
  await world.expectOneBundle(await twentyMachines(world));
  const shared = (await world.writes()).filter(({ resource, name }) => resource === 'secrets' && name.startsWith('c-'));
  expect(shared.map(({ name }) => name)).toEqual(['c-talos', 'c-ca', 'c-talosconfig']);
});

test.concurrent('two controllers with no election still agree on one bundle', async () => {
  const world = await World.create(sandbox);
  await world.launch();
  await world.expectOneBundle(await twentyMachines(world));
});

test.concurrent('a controller that is killed at each write leaves one bundle and a valid config', async () => {
  const world = await World.create(sandbox, { launch: false });
  await world.cluster('c');
  await world.machine('cp', controlPlane);
  const [killedAt, bundles] = [[], []];
  while (killedAt.length < 5) {
    const proxy = await sandbox.proxy();
    proxy.atWrite(1, () => world.controller.kill());
    await (
      await world.launch({ proxy, wait: false })
    ).exited;
    const [{ resource, name, body }] = proxy.writes();
    killedAt.push(`${resource} ${name ?? JSON.parse(body).metadata.name}`);
    bundles.push(await world.secret('c-talos'));
  }
  expect(killedAt).toEqual([
    ...['c-talos', 'c-ca', 'cp-bootstrap-data', 'c-talosconfig'].map((name) => `secrets ${name}`),
    'talosconfigs/status cp',
  ]);

  await world.launch();
  await world.expectOneBundle(['cp']);
  expect(bundles).toEqual(Array(5).fill(await world.secret('c-talos')));
});

test.concurrent('of two replicas only the leader writes or reports a queue, and the standby takes over', async () => {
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
  expect(await world.controller.metrics()).not.toMatch(/^workqueue_depth\S+ [^0]/m);

  await leader.stop();
  await world.machine('second', worker);
  await world.expectOneBundle(['first', 'second']);
  expect(proxy.writes()).not.toEqual([]);
});

test.concurrent(
  'a further Machine costs two writes, and converged objects none, across resyncs and a restart',
  async () => {
    const world = await World.create(sandbox, { launch: false });
    const args = ['--sync-period=200ms'];
    await world.cluster('c');
    await world.machine('cp', controlPlane);
    await world.address('cp', '192.0.2.1');
    await world.config('pool', worker, { owner: await world.pool('pool', 'pool') });
    await world.config('orphan', worker);
    await world.launch({ args });
    await world.expectOneBundle(['cp', 'pool']);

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
  },
);
