import { randomUUID } from 'node:crypto';
import { expect } from '@jest/globals';
import { runPentad } from '@pentad/sandbox';
import {
  controllerReference,
  Event,
  findCondition,
  ownerReference,
  Secret,
  WATCH_FILTER_LABEL,
} from '@pentad/shared-runtime';
import {
  Cluster,
  CLUSTER_NAME_LABEL,
  CONTROL_PLANE_LABEL,
  Machine,
  MachinePool,
} from '@pentad/shared-runtime/cluster-api';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { setup } from '../sandbox/setup.ts';
import { AzureManagedCluster, AzureManagedControlPlane, AzureManagedMachinePool } from '../src/api/aks-resources.ts';
import { AzureMachinePool } from '../src/api/pool-resources.ts';
import { AzureCluster, AzureClusterIdentity, AzureMachine } from '../src/api/resources.ts';

/** A world puts its own subscription in place of this one. */
export const SUBSCRIPTION = '00000000-0000-0000-0000-000000000000';
export const OWNER_TAG = 'sigs.k8s.io_cluster-api-provider-azure_cluster_demo';
export const MARK_TAG = 'sigs.k8s.io_cluster-api-provider-azure_owner';
export const ANNOTATION = 'sigs.k8s.io/cluster-api-provider-azure';
export const containing = expect.stringContaining;
export const KEY = Buffer.from(`ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)}`).toString('base64');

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

export const machinePool = (kind, name, { version = 'v1.34.3', data = '', ...spec } = {}, metadata = {}) =>
  object(
    MachinePool,
    name,
    {
      clusterName: 'demo',
      replicas: 2,
      template: {
        spec: {
          clusterName: 'demo',
          version,
          bootstrap: { dataSecretName: data },
          infrastructureRef: refer(kind, name),
        },
      },
      ...spec,
    },
    metadata,
  );

export const pool = (name, { template, ...spec } = {}, ownerSpec = {}, ownerMetadata = {}) => [
  secret(`${name}-data`, { value: `data of ${name}` }),
  object(AzureMachinePool, name, {
    location: 'westeurope',
    template: { vmSize: 'Standard_D2s_v3', osDisk: {}, sshPublicKey: KEY, ...template },
    ...spec,
  }),
  machinePool(AzureMachinePool, name, { data: `${name}-data`, ...ownerSpec }, ownerMetadata),
];

export const agentPool = (name, spec = {}, ownerSpec = {}) => [
  object(AzureManagedMachinePool, name, { mode: 'User', sku: 'Standard_D2s_v3', ...spec }),
  machinePool(AzureManagedMachinePool, name, { replicas: 1, ...ownerSpec }),
];

export const aks = (spec = {}, clusterSpec = {}) => [
  object(AzureManagedControlPlane, 'demo', { ...cluster()[0].spec, version: 'v1.34.3', ...spec }),
  object(AzureManagedCluster, 'demo'),
  object(Cluster, 'demo', {
    infrastructureRef: refer(AzureManagedCluster, 'demo'),
    controlPlaneRef: refer(AzureManagedControlPlane, 'demo'),
    ...clusterSpec,
  }),
];

/**
 * One simulator and one controller for the tests of a file. Gives the function that makes each test its world: a
 * namespace with an identity, and a subscription. The controller sees only the objects of these worlds.
 */
export async function useWorlds(sandbox, { args = ['--debouncing-timer=200ms'], env = () => ({}) } = {}) {
  const services = await sandbox.startServices(setup);
  const filter = randomUUID();
  const settings = new Map();
  const settingsOf = (id) => settings.get(id.split('/')[2]) ?? {};
  services.azure.configure({
    operationMs: ({ id }) => settingsOf(id).operationMs ?? 0,
    coreQuota: (id) => settingsOf(id).coreQuota ?? Infinity,
  });
  const shared = { services, filter, settings, controller: undefined };
  shared.launch = async (options = {}) => {
    const all = [`--watch-filter=${filter}`, ...args];
    shared.controller = await sandbox.launch('infra-azure', { services, args: all, env: env(services), ...options });
  };
  await shared.launch();
  return (options) => createWorld(sandbox, shared, options);
}

/** The part of the simulator that concerns one subscription. */
function viewOf({ services: { azure }, settings }, subscription) {
  const root = `/subscriptions/${subscription}`;
  const isHere = ({ id }) => id.startsWith(`${root}/`);
  const matches = (match, request) =>
    typeof match === 'function'
      ? match(request)
      : (match.method ?? request.method) === request.method && (match.id?.test(request.id) ?? true);
  return {
    all: azure,
    get requests() {
      return azure.requests.filter(isHere);
    },
    get writes() {
      return azure.writes.filter(isHere);
    },
    get operations() {
      return azure.operations.filter(isHere);
    },
    resources: () => azure.resources(root),
    get: (id) => azure.get(id),
    put: (id, body) => azure.put(id, body),
    delete: (id) => azure.delete(id),
    /** Changes a resource as a person would. */
    edit(id, change) {
      const resource = azure.get(id);
      change(resource.properties, resource);
      azure.put(id, resource);
    },
    inject: (match, ...rest) => azure.inject((request) => isHere(request) && matches(match, request), ...rest),
    configure: (more) => settings.set(subscription, { ...settings.get(subscription), ...more }),
  };
}

/**
 * Makes an AzureCluster or AzureMachine after its owner, and with the reference that core would add. Once core has written
 * to an AzureCluster, in its other version, every later write costs several calls of the conversion webhook.
 */
async function applyOwned(sandbox, objects, namespace) {
  const ownerOf = ({ kind, metadata }) =>
    objects.find(({ spec }) => spec?.infrastructureRef?.kind === kind && spec.infrastructureRef.name === metadata.name);
  const owners = objects.map((each) => [AzureCluster.kind, AzureMachine.kind].includes(each.kind) && ownerOf(each));
  for (const [index, each] of objects.entries()) {
    if (owners.includes(each)) continue;
    if (owners[index]) {
      const [owner] = await sandbox.apply([owners[index]], { namespace });
      const reference = owner.kind === Cluster.kind ? ownerReference(owner) : controllerReference(owner);
      each.metadata.ownerReferences ??= [reference];
      (each.metadata.labels ??= {})[CLUSTER_NAME_LABEL] = owner.spec.clusterName ?? owner.metadata.name;
    }
    await sandbox.apply([each], { namespace });
  }
}

/**
 * With `watched: false`, the controller leaves the world's objects alone until `world.watch()`. With `owned: false`,
 * objects are applied in the given order, and wait for core to give them owners.
 */
async function createWorld(
  sandbox,
  shared,
  { subscription = randomUUID(), operationMs = 0, watched = true, owned = true } = {},
) {
  const namespace = await sandbox.namespace();
  const { client } = sandbox;
  const azure = viewOf(shared, subscription);
  azure.configure({ operationMs });
  const group = (name = 'demo') => `/subscriptions/${subscription}/resourceGroups/${name}`;
  const network = (path, holder = 'demo') => `${group(holder)}/providers/Microsoft.Network/${path}`;
  const own = (object) => {
    const copy = JSON.parse(JSON.stringify(object).replaceAll(SUBSCRIPTION, subscription));
    if (watched && copy.kind.startsWith('Azure')) (copy.metadata.labels ??= {})[WATCH_FILTER_LABEL] = shared.filter;
    return copy;
  };
  const label = async (
    labels,
    kinds = [AzureCluster, AzureMachine, AzureMachinePool, AzureManagedControlPlane, AzureManagedMachinePool],
  ) => {
    for (const kind of kinds) {
      for (const { metadata } of await client.list(kind, { namespace })) {
        await client.patch(kind, metadata, { metadata: { labels } });
      }
    }
  };
  const world = {
    namespace,
    subscription,
    shard: { [WATCH_FILTER_LABEL]: shared.filter },
    azure,
    group,
    network,
    compute: (path) => `${group()}/providers/Microsoft.Compute/${path}`,
    hub: network('virtualNetworks/hub', 'shared'),
    get controller() {
      return shared.controller;
    },
    launch: shared.launch,
    watch(on = true, kinds = undefined) {
      watched = on;
      return label({ [WATCH_FILTER_LABEL]: on ? shared.filter : null }, kinds);
    },
    /** What `diff` plans for these manifests. */
    async diff(...objects) {
      const files = objects.length > 0 ? ['-f', '-'] : [];
      const { stdout, stderr } = await runPentad(sandbox, ['diff', '-n', namespace, '-o', 'json', ...files], {
        provider: 'infra-azure',
        services: new Map([['infra-azure', shared.services]]),
        input: formatYamlDocuments(objects.flat().map(own)),
      });
      if (stdout === '') throw new Error(stderr);
      return JSON.parse(stdout);
    },
    async apply(...objects) {
      const all = objects.flat().map(own);
      await (owned ? applyOwned(sandbox, all, namespace) : sandbox.apply(all, { namespace }));
    },
    get: (kind, name = 'demo') => client.get(kind, { namespace, name }),
    list: (kind) => client.list(kind, { namespace }),
    patch: (kind, name, patch) => client.patch(kind, { namespace, name }, patch),
    setStatus: (kind, name, status) => client.patch(kind, { namespace, name, subresource: 'status' }, { status }),
    annotate: (kind, name, annotations) => world.patch(kind, name, { metadata: { annotations } }),
    async adopt(kind, name = 'demo') {
      await world.annotate(kind, name, { 'pentad/adopt': (await world.get(kind, name)).metadata.uid });
    },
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
    warning: (reason, words = '') =>
      sandbox.eventually(async () =>
        expect(await client.list(Event, { namespace })).toContainEqual(
          expect.objectContaining({ type: 'Warning', reason, message: containing(words) }),
        ),
      ),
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
    /** Wakes the objects, or one machine, four times a second until the check passes. */
    poking(check, machineName = undefined) {
      let last = -Infinity;
      return sandbox.eventually(async () => {
        if (performance.now() - last > 250) {
          const labels = { poked: randomUUID() };
          await (machineName ? world.patch(AzureMachine, machineName, { metadata: { labels } }) : label(labels));
          last = performance.now();
        }
        return check();
      });
    },
    /** Waits until each of these has been read twice more, which takes at least one whole pass. */
    async reread(...patterns) {
      const from = azure.requests.length;
      const reads = (pattern) => azure.requests.slice(from).filter(({ id }) => pattern.test(id)).length;
      await world.poking(() => patterns.every((pattern) => reads(pattern) >= 2));
    },
    /** A network of the user's, in a group of theirs. */
    addHub() {
      azure.put(group('shared'), { location: 'westeurope', tags: { team: 'network' } });
      azure.put(world.hub, {
        location: 'westeurope',
        properties: { addressSpace: { addressPrefixes: ['172.16.0.0/16'] } },
      });
    },
  };
  await world.apply(identity());
  return world;
}

/** A client with every right on these API groups in the world's namespace, and none elsewhere. */
export async function tenantOf(sandbox, world, { name = 'tenant', apiGroups = ['*'] } = {}) {
  const { namespace } = world;
  const [apiGroup, metadata] = ['rbac.authorization.k8s.io', { name }];
  await world.apply(
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: `${apiGroup}/v1`, kind: 'Role', metadata, rules: [{ apiGroups, resources: ['*'], verbs: ['*'] }] },
    {
      apiVersion: `${apiGroup}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup, kind: 'Role', name },
      subjects: [{ kind: 'ServiceAccount', namespace, name }],
    },
  );
  return sandbox.connect({ token: await sandbox.serviceAccountToken({ namespace, name }) });
}

/** A cluster with one resource of every kind. It needs `addHub`. */
export const EVERYTHING = {
  bastionSpec: { azureBastion: {} },
  networkSpec: {
    vnet: { peerings: [{ resourceGroup: 'shared', remoteVnetName: 'hub' }] },
    apiServerLB: {
      type: 'Internal',
      privateLinks: [
        {
          name: 'api-link',
          natIPConfigurations: [{ allocationMethod: 'Dynamic', subnet: 'nodes' }],
          lbFrontendIPConfigNames: ['demo-internal-lb-frontEnd'],
        },
      ],
    },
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
