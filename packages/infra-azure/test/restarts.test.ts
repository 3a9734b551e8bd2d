import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Machine } from '@pentad/shared-runtime';
import { kindOf, REGION_WITHOUT_ZONES } from '@pentad/simulator-azure';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { cluster, useWorlds, EVERYTHING, FULL_MACHINE, machine } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const createWorld = await useWorlds(sandbox, { args: [] });

const EVERY_WRITE = Boolean(process.env.PENTAD_KILL_AT_EVERY_WRITE);
const KILLED_WHILE_DELETED = ['disks', 'routetables', 'privateendpoints', 'virtualnetworklinks', 'availabilitysets'];

/** One kill for each kind of resource, or with PENTAD_KILL_AT_EVERY_WRITE one for each write. */
function occasionOf({ method, id }) {
  if (EVERY_WRITE) return method !== 'GET' && `${method} ${id}`;
  const kind = kindOf(id);
  if (kind === 'virtualmachines' && method !== 'GET') return `${method} ${kind}`;
  return method === (KILLED_WHILE_DELETED.includes(kind) ? 'DELETE' : 'PUT') && kind;
}

test('a kill at a write of any kind of resource gives no duplicate and no leak', async () => {
  const world = await createWorld();
  const { azure, namespace } = world;
  world.addHub();
  const before = world.snapshot();
  const killedAt = new Set();
  let restart = Promise.resolve();
  azure.inject(
    (request) => {
      const occasion = occasionOf(request);
      return Boolean(occasion && !killedAt.has(occasion) && killedAt.add(occasion));
    },
    {
      async loseReply() {
        const victim = world.controller;
        await victim.kill();
        restart = restart.then(async () => {
          if (world.controller === victim) await world.launch({ wait: false });
        });
      },
    },
    Infinity,
  );
  const until = (check) => sandbox.eventually(check, { timeoutMs: 240_000 });
  const gone = (kind, name) => until(async () => !(await sandbox.client.find(kind, { namespace, name })));

  await world.apply(
    cluster({ ...EVERYTHING, location: REGION_WITHOUT_ZONES }),
    machine('cp', FULL_MACHINE, { controlPlane: true }),
  );
  await until(async () => (await world.get(AzureMachine, 'cp')).status?.ready === true);
  await world.delete(Machine, 'cp');
  await gone(Machine, 'cp');
  await world.delete(AzureCluster);
  await gone(AzureCluster, 'demo');
  await restart;
  await world.controller.kill();

  expect(world.snapshot()).toEqual(before);
  const accepted = azure.writes.filter(({ status }) => status < 300).map(({ method, id }) => `${method} ${id}`);
  expect(accepted).toEqual([...new Set(accepted)]);
  expect(killedAt.size).toBeGreaterThanOrEqual(EVERY_WRITE ? 50 : 23);
}, 600_000);

test('an operation is resumed from the status after a restart', async () => {
  const world = await createWorld({ operationMs: 1 });
  await world.launch();
  const { azure } = world;
  const lift = azure.inject(
    { id: /\/operations\// },
    { refuse: { status: 503, code: 'ServiceUnavailable' } },
    Infinity,
  );
  await world.apply(cluster());
  await sandbox.eventually(
    async () => (await world.get(AzureCluster)).status?.longRunningOperationStates?.length === 6,
  );
  await world.controller.kill();
  lift();
  await world.launch();
  expect((await world.ready()).status.longRunningOperationStates).toBeUndefined();
  expect(azure.requests.filter(({ id, status }) => id.includes('/operations/') && status === 200)).toHaveLength(10);
  expect(azure.writes).toHaveLength(11);
});
