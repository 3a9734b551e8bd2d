import type { Site, Subject } from '@pentad/accidents';
import { createHeld, type Sandbox } from '@pentad/sandbox';
import { findCondition, READY, Secret, type Condition, type Kind, type KubeObject } from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { sha256, type JsonObject } from '@pentad/shared-runtime/data';
import {
  AzureASOManagedCluster as Infrastructure,
  AzureASOManagedControlPlane as ControlPlane,
  AzureASOManagedMachinePool as Pool,
  EMBEDDING_KINDS,
} from '../src/api/operator-resources.ts';
import { OperatorCluster, OperatorPool } from '../src/cluster/service-operator.ts';
import { LOCATION, machineSpecFor, referenceTo } from './fleet.ts';
import { OPERATOR_CRDS, startServiceOperator, type OperatorCloud } from './service-operator.ts';

export type Holder = KubeObject & { spec?: JsonObject; status?: { conditions?: Condition[] } };

const CLUSTER = 'aks';
export const CREDENTIAL = 'operator';
const STOPS = ['OwnedByAnotherCluster', 'NameTaken', 'OwnershipUnconfirmed'];

const cloud: OperatorCloud = new Map();
const operators = new WeakMap<Sandbox, Promise<unknown>>();

/** One stand-in for each management cluster, all on the same Azure. */
export function provideOperator(sandbox: Sandbox): Promise<unknown> {
  const started =
    operators.get(sandbox) ?? sandbox.installCrds(OPERATOR_CRDS).then(() => startServiceOperator(sandbox, cloud));
  operators.set(sandbox, started);
  return started;
}

const subscriptionOf = ({ namespace }: Site): string => `of-${namespace}`;

export function resourcesOf(holder: Kind, tags?: JsonObject, name = CLUSTER): JsonObject[] {
  const metadata = { name, annotations: { 'serviceoperator.azure.com/credential-from': CREDENTIAL } };
  const embed = ({ apiVersion, kind }: Pick<Kind, 'apiVersion' | 'kind'>, spec: JsonObject): JsonObject[] => [
    { apiVersion, kind, metadata, spec: { ...spec, tags } },
  ];
  const owner = { name };
  if (holder.kind === Pool.kind) return embed(OperatorPool, { owner, mode: 'System' });
  if (holder.kind === ControlPlane.kind) return embed(OperatorCluster, { owner, location: LOCATION });
  return embed({ apiVersion: 'resources.azure.com/v1api20200601', kind: 'ResourceGroup' }, { location: LOCATION });
}

export async function addCluster({ sandbox: { client }, namespace, name }: Site, clusterName: string): Promise<void> {
  await createHeld(client, Cluster, {
    metadata: { namespace, name: clusterName },
    spec: { infrastructureRef: referenceTo(Infrastructure, name), controlPlaneRef: referenceTo(ControlPlane, name) },
  });
}

export async function addMachinePool(
  { sandbox: { client }, namespace, name }: Site,
  clusterName = CLUSTER,
): Promise<void> {
  const spec = { ...machineSpecFor(clusterName, name), infrastructureRef: referenceTo(Pool, name) };
  await createHeld(client, MachinePool, {
    metadata: { namespace, name },
    spec: { clusterName, replicas: 1, template: { spec } },
  });
}

async function create(site: Site): Promise<void> {
  const { sandbox, namespace, name } = site;
  const stringData = { AZURE_SUBSCRIPTION_ID: subscriptionOf(site) };
  await sandbox.client.create(Secret, { metadata: { namespace, name: CREDENTIAL }, stringData });
  for (const kind of EMBEDDING_KINDS)
    await sandbox.client.create<Holder>(kind, {
      metadata: { namespace, name },
      spec: { resources: resourcesOf(kind) },
    });
  await addCluster(site, CLUSTER);
  await addMachinePool(site);
}

/** The three build on each other's work, so one is ready only with the others. */
async function stateOf(
  { sandbox: { client }, namespace, name }: Site,
  kind: Kind,
): Promise<'ready' | 'stopped' | 'busy'> {
  const readyOf = (holder?: Holder): Condition | undefined => findCondition(holder?.status?.conditions, READY);
  const holder = await client.find<Holder>(kind, { namespace, name });
  const { reason = '', message = '' } = readyOf(holder) ?? {};
  if (STOPS.includes(reason) || message.includes(`The Secret ${CREDENTIAL} does not exist`)) return 'stopped';
  if (!holder?.metadata.labels?.[CLUSTER_NAME_LABEL]) return 'busy';
  const all = await Promise.all(EMBEDDING_KINDS.map((each) => client.find<Holder>(each, { namespace, name })));
  return all.every((each) => readyOf(each)?.status === 'True') ? 'ready' : 'busy';
}

export const operatorSubjects = EMBEDDING_KINDS.map((kind): Subject => {
  const isPool = kind.kind === Pool.kind;
  return {
    kind,
    create,
    async copy(site, copy) {
      await site.sandbox.client.create(kind, copy);
      await (isPool ? addMachinePool(site) : addCluster(site, site.name));
    },
    remove: (site) =>
      site.name === 'copy'
        ? site.sandbox.client.delete(isPool ? MachinePool : Cluster, site)
        : site.sandbox.client.delete(Cluster, { ...site, name: CLUSTER }),
    change: (site) =>
      site.sandbox.client.patch(kind, site, { spec: { resources: resourcesOf(kind, { changed: 'yes' }) } }),
    outside: (site) =>
      [...cloud]
        .filter(([id]) => id.startsWith(`/${subscriptionOf(site)}/`))
        .map(([id, { made, properties }]) => `${id} ${made} ${sha256(JSON.stringify(properties))}`),
    refersTo: ({ namespace }) => [{ kind: Secret, ref: { namespace, name: CREDENTIAL } }],
    stateOf: (site) => stateOf(site, kind),
  };
});
