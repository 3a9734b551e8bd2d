import type { AccidentPlan, Site, Subject } from '@pentad/accidents';
import { createHeld } from '@pentad/sandbox';
import { Secret } from '@pentad/shared-runtime';
import { Cluster, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { sha256 } from '@pentad/shared-runtime/data';
import { AzureManagedControlPlane, AzureManagedMachinePool } from '../src/api/aks-resources.ts';
import { EMBEDDING_KINDS } from '../src/api/operator-resources.ts';
import { AzureMachinePool, AzureMachinePoolMachine } from '../src/api/pool-resources.ts';
import { AzureCluster, AzureClusterIdentity, AzureMachine } from '../src/api/resources.ts';
import { Fleet, machineSpecFor, referenceTo, SHARED } from './fleet.ts';
import { operatorSubjects, provideOperator } from './operator-accidents.ts';
import { STAND_IN_KINDS } from './service-operator.ts';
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
  isChanging: ({ services, namespace }: AzureSite) =>
    JSON.stringify(services.azure.resources(`/subscriptions/${namespace}`)).includes('"provisioningState":"Updating"'),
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
  adds: 2,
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

const AKS = 'aks';

async function createAks({ sandbox: { client }, namespace }: AzureSite, controlPlane: string): Promise<Fleet> {
  const fleet = await Fleet.start(client, namespace);
  await fleet.addAks(AKS, { subscriptionID: namespace }, controlPlane);
  return fleet;
}

const controlPlane: Subject<AzureServices> = {
  ...common,
  kind: AzureManagedControlPlane,
  create: (site) => createAks(site, site.name),
  async copy({ sandbox: { client }, namespace, name }, copy) {
    await client.create(AzureManagedControlPlane, copy as AzureManagedControlPlane);
    await createHeld(client, Cluster, {
      metadata: { namespace, name },
      spec: { controlPlaneRef: referenceTo(AzureManagedControlPlane, name) },
    });
  },
  remove: (site) => site.sandbox.client.delete(Cluster, { ...site, name: site.name === CLUSTER ? AKS : site.name }),
  change: (site) => site.sandbox.client.patch(AzureManagedControlPlane, site, { spec: { sku: { tier: 'Standard' } } }),
};

const agentPool: Subject<AzureServices> = {
  ...common,
  kind: AzureManagedMachinePool,
  create: async (site) => (await createAks(site, AKS)).addAgentPool(AKS, site.name),
  async copy({ sandbox: { client }, namespace, name }, copy) {
    await client.create(AzureManagedMachinePool, copy as AzureManagedMachinePool);
    await (await Fleet.start(client, namespace)).addMachinePool(AKS, referenceTo(AzureManagedMachinePool, name), 1);
  },
  remove: (site) =>
    site.name === CLUSTER
      ? site.sandbox.client.delete(Cluster, { ...site, name: AKS })
      : site.sandbox.client.delete(MachinePool, site),
  change: (site) =>
    site.sandbox.client.patch(AzureManagedMachinePool, site, { spec: { nodeLabels: { changed: 'yes' } } }),
};

export const accidents: AccidentPlan<AzureServices> = {
  subjects: [cluster, machine, pool, controlPlane, agentPool, ...operatorSubjects],
  kinds: [
    AzureMachine,
    AzureMachinePoolMachine,
    Machine,
    AzureMachinePool,
    AzureManagedMachinePool,
    ...STAND_IN_KINDS.toReversed(),
    ...EMBEDDING_KINDS,
    MachinePool,
    AzureCluster,
    AzureManagedControlPlane,
    Cluster,
    AzureClusterIdentity,
  ],
  stops: [
    'OwnedByAnotherCluster',
    'NameTaken',
    'WaitingForMachinePools',
    'WaitingForControlPlane',
    'OwnershipUnconfirmed',
    'IdentityUnusable',
    'WaitingForClusterInfrastructure',
  ],
  // Azure has what they hold.
  remade: ({ kind, metadata }) =>
    STAND_IN_KINDS.some((each) => each.kind === kind) || (kind === Secret.kind && metadata.name.startsWith(`${AKS}-`)),
  args: ['--debouncing-timer=100ms', '--reconciler-requeue=1s'],
  async prepare(site) {
    site.services.azure.configure({ limitsResources: false });
    await provideOperator(site.sandbox);
  },
};
