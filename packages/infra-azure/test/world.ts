import { expect } from '@jest/globals';
import { Cluster, CONTROL_PLANE_LABEL, findCondition, Machine, Secret } from '@pentad/shared-runtime';
import { setup } from '../sandbox/setup.ts';
import { AzureCluster, AzureClusterIdentity, AzureMachine } from '../src/api/resources.ts';

export const SUBSCRIPTION = '00000000-0000-0000-0000-000000000000';
export const OWNER_TAG = 'sigs.k8s.io_cluster-api-provider-azure_cluster_demo';
export const group = (name = 'demo') => `/subscriptions/${SUBSCRIPTION}/resourceGroups/${name}`;
export const network = (path, holder = 'demo') => `${group(holder)}/providers/Microsoft.Network/${path}`;
export const compute = (path, holder = 'demo') => `${group(holder)}/providers/Microsoft.Compute/${path}`;
export const KEY = Buffer.from(`ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)}`).toString('base64');
export const RESYNC = ['--sync-period=500ms', '--debouncing-timer=100ms'];

export const object = ({ apiVersion, kind }, name, spec, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const refer = ({ group: apiGroup, kind }, name) => ({ apiGroup, kind, name });
const secret = (name, stringData) => ({ ...object(Secret, name, undefined), stringData });

export const identity = (spec = {}, password = 'the-password') => [
  secret('password', { clientSecret: password }),
  object(AzureClusterIdentity, 'identity', {
    type: 'ServicePrincipal',
    tenantID: 'tenant',
    clientID: 'client',
    clientSecret: { name: 'password' },
    allowedNamespaces: {},
    ...spec,
  }),
];

export const cluster = (spec = {}, name = 'demo', metadata = {}) => [
  object(
    AzureCluster,
    name,
    {
      location: 'westeurope',
      subscriptionID: SUBSCRIPTION,
      identityRef: { kind: 'AzureClusterIdentity', name: 'identity' },
      ...spec,
    },
    metadata,
  ),
  object(Cluster, name, { infrastructureRef: refer(AzureCluster, name) }),
];

export const machine = (name, spec = {}, { controlPlane = false, failureDomain = undefined, labels = {} } = {}) => [
  secret(`${name}-data`, { value: `data of ${name}` }),
  object(AzureMachine, name, { vmSize: 'Standard_D2s_v3', osDisk: {}, sshPublicKey: KEY, ...spec }),
  object(
    Machine,
    name,
    {
      clusterName: 'demo',
      version: 'v1.34.3',
      failureDomain,
      bootstrap: { dataSecretName: `${name}-data` },
      infrastructureRef: refer(AzureMachine, name),
    },
    { labels: { ...labels, ...(controlPlane && { [CONTROL_PLANE_LABEL]: '' }) } },
  ),
];

/** A namespace with an identity, a controller of its own, and an Azure that is empty unless it is shared. */
export async function createWorld(sandbox, { args = [], services = undefined, operationMs = 0, launch = true } = {}) {
  const namespace = await sandbox.namespace();
  services ??= await sandbox.startServices(setup, { namespace });
  const { azure } = services;
  const { client } = sandbox;
  azure.configure({ operationMs });
  const world = {
    namespace,
    services,
    azure,
    controller: undefined,
    async launch(more = [], options = {}) {
      world.controller = await sandbox.launch('infra-azure', {
        namespace,
        services,
        args: [...args, ...more],
        ...options,
      });
    },
    apply: (...objects) => sandbox.apply(objects.flat(), { namespace }),
    get: (kind, name = 'demo') => client.get(kind, { namespace, name }),
    patch: (kind, name, patch) => client.patch(kind, { namespace, name }, patch),
    delete: (kind, name = 'demo') => client.delete(kind, { namespace, name }),
    gone: (kind, name = 'demo') =>
      sandbox.eventually(async () => expect(await client.find(kind, { namespace, name })).toBeUndefined()),
    condition: (kind, name, expected, type = 'Ready') =>
      sandbox.eventually(async () => {
        const found = await world.get(kind, name);
        expect(findCondition(found.status?.conditions, type)).toEqual(expect.objectContaining(expected));
        return found;
      }),
    ready: (kind = AzureCluster, name = 'demo') => world.condition(kind, name, { status: 'True' }),
    async remove(kind = Cluster, name = 'demo') {
      await world.delete(kind, name);
      await world.gone(kind, name);
    },
    names: () =>
      azure
        .resources()
        .map(({ name }) => name)
        .sort(),
    /** All that Azure holds, without what any write changes. */
    snapshot: () => JSON.parse(JSON.stringify(azure.resources(), (key, value) => (key === 'etag' ? undefined : value))),
    /** Waits until each of these has been read twice more, which takes at least one whole resync. */
    async resynced(...patterns) {
      const from = azure.requests.length;
      const reads = (pattern) => azure.requests.slice(from).filter(({ id }) => pattern.test(id)).length;
      await sandbox.eventually(() => patterns.every((pattern) => reads(pattern) >= 2));
    },
  };
  await Promise.all([world.apply(identity()), launch && world.launch()]);
  return world;
}

export const HUB = network('virtualNetworks/hub', 'shared');

export function bringHub(azure) {
  azure.put(group('shared'), { location: 'westeurope', tags: { team: 'network' } });
  azure.put(HUB, { location: 'westeurope', properties: { addressSpace: { addressPrefixes: ['172.16.0.0/16'] } } });
}

/** A cluster with one resource of every kind. It needs `bringHub`. */
export const EVERYTHING = {
  bastionSpec: { azureBastion: {} },
  networkSpec: {
    vnet: { peerings: [{ resourceGroup: 'shared', remoteVnetName: 'hub' }] },
    apiServerLB: { type: 'Internal' },
    controlPlaneOutboundLB: {},
    subnets: [
      { name: 'control', role: 'control-plane' },
      {
        name: 'nodes',
        role: 'node',
        serviceEndpoints: [{ service: 'Microsoft.Storage', locations: ['westeurope'] }],
        privateEndpoints: [{ name: 'vault', privateLinkServiceConnections: [{ privateLinkServiceID: '/a/vault' }] }],
      },
    ],
  },
};

export const FULL_MACHINE = {
  allocatePublicIP: true,
  identity: 'SystemAssigned',
  dataDisks: [{ nameSuffix: 'etcd', diskSizeGB: 16 }],
  vmExtensions: [{ name: 'Monitor', publisher: 'Example', version: '1.0' }],
};
