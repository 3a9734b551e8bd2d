import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { isConditionTrue } from '@pentad/shared-runtime';
import { Cluster, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { kindOf, REGION_WITHOUT_ZONES } from '@pentad/simulator-azure';
import { AzureManagedControlPlane, AzureManagedMachinePool } from '../src/api/aks-resources.ts';
import { AzureMachinePool, AzureMachinePoolMachine } from '../src/api/pool-resources.ts';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { agentPool, aks, cluster, useWorlds, EVERYTHING, FULL_MACHINE, machine, pool } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const createWorld = await useWorlds(sandbox, { args: [] });

const EVERY_WRITE = Boolean(process.env.PENTAD_KILL_AT_EVERY_WRITE);
const QUIET_MS = 250;
const KILLED_WHILE_DELETED = ['disks', 'routetables', 'privateendpoints', 'virtualnetworklinks', 'availabilitysets'];

/** One kill for each kind of resource, or with PENTAD_KILL_AT_EVERY_WRITE one for each write. */
function occasionOf({ method, id }) {
  if (EVERY_WRITE) return method !== 'GET' && `${method} ${id}`;
  const kind = kindOf(id);
  if (kind === 'virtualmachines' && method !== 'GET') return `${method} ${kind}`;
  return method === (KILLED_WHILE_DELETED.includes(kind) ? 'DELETE' : 'PUT') && kind;
}

/** Kills the controller after Azure has taken a write, once for each occasion, and starts another. */
function killAtWrites(world, occasionOf, launch = {}) {
  const { azure, namespace } = world;
  const [killedAt, victims] = [new Set(), new Set()];
  let restart = Promise.resolve();
  async function kill() {
    const victim = world.controller;
    victims.add(victim);
    await victim.kill();
    restart = restart.then(async () => {
      if (world.controller === victim) await world.launch({ ...launch, wait: false });
    });
  }
  /** Lets the writes that do not wait for this one reach Azure too, so that one kill serves them all. */
  async function killWhenQuiet() {
    const victim = world.controller;
    for (let waits = 0, seen; waits < 8 && seen !== azure.requests.length; waits++) {
      seen = azure.requests.length;
      await sleep(QUIET_MS);
    }
    if (victim === world.controller) await kill();
  }
  azure.inject(
    (request) => {
      const occasion = occasionOf(request);
      return Boolean(occasion && !killedAt.has(occasion) && killedAt.add(occasion));
    },
    { loseReply: EVERY_WRITE ? kill : killWhenQuiet },
    Infinity,
  );
  const until = (check) => sandbox.eventually(check, { timeoutMs: 240_000 });
  const gone = (kind, name) => until(async () => !(await sandbox.client.find(kind, { namespace, name })));
  return { killedAt, victims, until, gone, kill, finish: () => restart };
}

test('a kill at a write of any kind of resource gives no duplicate and no leak', async () => {
  const world = await createWorld();
  world.addHub();
  const before = world.snapshot();
  const { killedAt, victims, until, gone, finish } = killAtWrites(world, occasionOf);

  await world.apply(
    cluster({ ...EVERYTHING, location: REGION_WITHOUT_ZONES }),
    machine('cp', FULL_MACHINE, { controlPlane: true }),
  );
  await until(async () => (await world.get(AzureMachine, 'cp')).status?.ready === true);
  await world.delete(Machine, 'cp');
  await gone(Machine, 'cp');
  await world.delete(AzureCluster);
  await gone(AzureCluster, 'demo');
  await finish();
  const accepted = world.azure.writes
    .filter(({ status }) => status < 300)
    .map(({ method, id, body }) => `${method} ${id} ${method === 'PATCH' ? JSON.stringify(body) : ''}`);
  expect(accepted).toEqual([...new Set(accepted)]);
  expect(world.snapshot()).toEqual(before);
  expect(killedAt.size).toBeGreaterThanOrEqual(EVERY_WRITE ? 50 : 23);
  // So many of those writes each wait for the one before.
  expect(victims.size).toBeGreaterThanOrEqual(10);
}, 600_000);

test('nor does a kill at each write of a scale set, an AKS cluster and its pool', async () => {
  const world = await createWorld();
  const { azure } = world;
  const aksId = `${world.group()}/providers/Microsoft.ContainerService/managedClusters/demo`;
  const setId = `${world.group('MC_demo_demo_westeurope')}/providers/Microsoft.Compute/virtualMachineScaleSets/own`;
  azure.all.configure({ limitsResources: false });
  const made = new Set();
  // A roll sends the same capacity again, and Azure reuses the numbers of instances.
  const occasionOf = ({ method, id }) => {
    for (const { properties } of azure.all.instances(setId)) made.add(properties.vmId);
    return method !== 'GET' && method !== 'POST' && `${method} ${id} ${azure.writes.length}`;
  };
  const proxy = await sandbox.proxy();
  const { killedAt, until, gone, finish, kill } = killAtWrites(world, occasionOf, { proxy });
  // And at one of each kind of write to Kubernetes, which goes through without its reply.
  const killedIn = new Set();
  const isNew = ({ verb, resource }) =>
    /create|patch|delete/.test(verb) &&
    resource !== 'events' &&
    !killedIn.has(`${verb} ${resource}`) &&
    Boolean(killedIn.add(`${verb} ${resource}`));
  proxy.inject(isNew, kill, Infinity);
  await kill();
  const has = (kind, name, replicas) =>
    until(async () => {
      const { status } = await world.get(kind, name);
      return status?.replicas === replicas && isConditionTrue(status.conditions, 'Ready');
    });

  const extensions = [{ name: 'flux', extensionType: 'microsoft.flux' }];
  await world.apply(
    aks({ extensions }),
    agentPool('system', { mode: 'System' }),
    pool('own', { identity: 'SystemAssigned' }, { replicas: 1 }),
  );
  await has(AzureMachinePool, 'own', 1);
  await world.apply(agentPool('user'));
  await world.patch(MachinePool, 'own', { spec: { replicas: 2 } });
  await Promise.all([has(AzureManagedMachinePool, 'user', 1), has(AzureMachinePool, 'own', 2)]);

  const upgrade = { template: { spec: { version: 'v1.35.0' } } };
  await world.patch(AzureManagedControlPlane, 'demo', { spec: { version: 'v1.35.0', extensions: null } });
  await world.patch(MachinePool, 'user', { spec: { ...upgrade, replicas: 2 } });
  await world.patch(MachinePool, 'own', { spec: upgrade });
  await until(() => azure.all.instances(setId).every((each) => JSON.stringify(each).includes('Versions/1.35.0')));
  await Promise.all([has(AzureManagedMachinePool, 'user', 2), has(AzureMachinePool, 'own', 2)]);
  expect(azure.get(`${aksId}/agentPools/user`).properties.currentOrchestratorVersion).toBe('1.35.0');

  await world.patch(MachinePool, 'own', { spec: { replicas: 1 } });
  await world.delete(MachinePool, 'user');
  await gone(MachinePool, 'user');
  await until(async () => (await world.list(Machine)).length === 1);
  await world.delete(Cluster);
  await gone(Cluster, 'demo');
  await finish();
  expect({ left: world.names(), instances: made.size, members: await world.list(AzureMachinePoolMachine) }).toEqual({
    left: [],
    instances: 4,
    members: [],
  });
  expect(killedAt.size).toBe(azure.writes.length);
  expect([...killedIn]).toEqual(
    expect.arrayContaining(['create azuremachinepoolmachines', 'delete machines', 'create secrets']),
  );
}, 600_000);

test('an operation is resumed from the status after a restart', async () => {
  const world = await createWorld({ operationMs: 1 });
  await world.controller.kill();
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
