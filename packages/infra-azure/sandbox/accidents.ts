import type { AccidentPlan, Site, Subject } from '@pentad/accidents';
import { createHeld } from '@pentad/sandbox';
import { Secret } from '@pentad/shared-runtime';
import { Cluster, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { sha256 } from '@pentad/shared-runtime/data';
import { AzureMachinePool, AzureMachinePoolMachine } from '../src/api/pool-resources.ts';
import { AzureCluster, AzureClusterIdentity, AzureMachine } from '../src/api/resources.ts';
import { Fleet, machineSpecFor, referenceTo, SHARED } from './fleet.ts';
import type { AzureServices } from './setup.ts';

type AzureSite = Site<AzureServices>;

const CLUSTER = 'prod';

async function createCluster({ sandbox, namespace }: AzureSite): Promise<Fleet> {
  const fleet = await Fleet.start(sandbox.client, namespace);
  await fleet.addCluster(CLUSTER, { subscriptionID: namespace });
  return fleet;
}

const common = {
  // Each write gives a network resource a new etag, and each VM has an identity of its own.
  outside: ({ services, namespace }: AzureSite) =>
    services.azure.resources(`/subscriptions/${namespace}`).map((each) => `${each.id} ${sha256(JSON.stringify(each))}`),
  refersTo: ({ namespace }: AzureSite) =>
    [Secret, AzureClusterIdentity].map((kind) => ({ kind, ref: { namespace, name: SHARED } })),
};

const cluster: Subject<AzureServices> = {
  ...common,
  kind: AzureCluster,
  create: createCluster,
  async copy({ sandbox: { client }, namespace, name }, copy) {
    await client.create(AzureCluster, copy as AzureCluster);
    await createHeld(client, Cluster, {
      metadata: { namespace, name },
      spec: { infrastructureRef: referenceTo(AzureCluster, name) },
    });
  },
  remove: (site) => site.sandbox.client.delete(Cluster, site),
  change: (site) => site.sandbox.client.patch(AzureCluster, site, { spec: { networkSpec: { nodeOutboundLB: {} } } }),
};

const machine: Subject<AzureServices> = {
  ...common,
  kind: AzureMachine,
  async create(site) {
    await (await createCluster(site)).addMachine(CLUSTER, 0, { name: site.name, spec: { identity: 'SystemAssigned' } });
  },
  async copy({ sandbox: { client }, namespace, name }, copy) {
    await client.create(AzureMachine, copy as AzureMachine);
    await createHeld(client, Machine, { metadata: { namespace, name }, spec: machineSpecFor(CLUSTER, name) });
  },
  remove: (site) => site.sandbox.client.delete(site.name === CLUSTER ? Cluster : Machine, site),
  change: (site) =>
    site.sandbox.client.patch(AzureMachine, site, {
      spec: { vmExtensions: [{ name: 'Monitor', publisher: 'Example', version: '1.0' }] },
    }),
  refersTo: (site) => [
    ...common.refersTo(site),
    { kind: AzureCluster, ref: { namespace: site.namespace, name: CLUSTER } },
  ],
};

const pool: Subject<AzureServices> = {
  ...machine,
  kind: AzureMachinePool,
  create: async (site) => (await createCluster(site)).addPool(CLUSTER, site.name, 1),
  async copy({ sandbox: { client }, namespace, name }, copy) {
    await client.create(AzureMachinePool, copy as AzureMachinePool);
    await (await Fleet.start(client, namespace)).addMachinePool(CLUSTER, referenceTo(AzureMachinePool, name), 1);
  },
  remove: (site) => site.sandbox.client.delete(site.name === CLUSTER ? Cluster : MachinePool, site),
  change: (site) =>
    site.sandbox.client.patch(AzureMachinePool, site, { spec: { template: { terminateNotificationTimeout: 5 } } }),
};

export const accidents: AccidentPlan<AzureServices> = {
  subjects: [cluster, machine, pool],
  kinds: [
    AzureMachine,
    AzureMachinePoolMachine,
    Machine,
    AzureMachinePool,
    MachinePool,
    AzureCluster,
    Cluster,
    AzureClusterIdentity,
  ],
  stops: [
    'OwnedByAnotherCluster',
    'NameTaken',
    'OwnershipUnconfirmed',
    'IdentityUnusable',
    'WaitingForClusterInfrastructure',
  ],
  args: ['--debouncing-timer=100ms'],
};
