import { hash, randomUUID } from 'node:crypto';
import {
  at,
  isObject,
  listAt,
  merged,
  parentOf,
  Refusal,
  refuseIf,
  same,
  subscriptionOf,
  textAt,
  typeOf,
} from './model.ts';
import type { Inventory, Json, Resource, Rule } from './model.ts';
import { finishInstances } from './scale-sets.ts';

export const AKS = 'microsoft.containerservice/managedclusters';
export const AGENT_POOL = `${AKS}/agentpools`;

export const isAks = (id: string): boolean => [AKS, AGENT_POOL].includes(typeOf(id).toLowerCase());
export const clusterOf = (id: string): string => (same(typeOf(id), AKS) ? id : parentOf(id));

const SPOT = 'kubernetes.azure.com/scalesetpriority';

const digits = (text: string): string => String(parseInt(hash('md5', text), 16) % 1e8).padStart(8, '0');
const numbers = (version: unknown): number[] => String(version).split('.').map(Number);
const minorOf = (version: unknown): number => numbers(version)[1] ?? 0;
const rank = (version: unknown): number => minorOf(version) * 1000 + (numbers(version)[2] ?? 0);
const poolsOf = (cluster: string, inventory: Inventory): Resource[] => inventory.under(`${cluster}/agentPools`);
const nodeGroupOf = (cluster: Resource): string =>
  `${subscriptionOf(cluster.id)}/resourceGroups/${textAt(cluster, 'properties.nodeResourceGroup') ?? ''}`;
const nodeSetOf = (pool: Resource, cluster: Resource): string =>
  `${nodeGroupOf(cluster)}/providers/Microsoft.Compute/virtualMachineScaleSets/aks-${pool.name}-${digits(pool.id)}-vmss`;

/** Recorded in azure-service-operator's Test_AKS_ManagedCluster_20260501_CRUD: what AKS fills in. */
function filledIn(cluster: Resource): Json {
  const host = `${textAt(cluster, 'properties.dnsPrefix') ?? ''}-${digits(cluster.id)}`;
  const region = String(cluster.location);
  return {
    fqdn: `${host}.hcp.${region}.azmk8s.io`,
    privateFQDN: at(cluster, 'properties.apiServerAccessProfile.enablePrivateCluster')
      ? `${host}.privatelink.${region}.azmk8s.io`
      : null,
    oidcIssuerProfile: at(cluster, 'properties.oidcIssuerProfile.enabled')
      ? { issuerURL: `https://${region}.oic.example/${host}/` }
      : {},
    powerState: { code: 'Running' },
    autoUpgradeProfile: { nodeOSUpgradeChannel: 'NodeImage' },
    networkProfile: {
      ...{ networkPolicy: 'none', networkDataplane: 'azure', outboundType: 'loadBalancer', serviceCidr: '10.0.0.0/16' },
      loadBalancerProfile: { managedOutboundIPs: { count: 1 } },
    },
  };
}

/** What a PUT leaves out stays. Versions: Microsoft, "Supported Kubernetes versions in AKS". */
export const managedCluster: Rule = (cluster, old, inventory) => {
  const profiles = listAt<Json>(cluster, 'properties.agentPoolProfiles');
  const version = cluster.properties.kubernetesVersion ?? old?.properties.kubernetesVersion;
  const step = old ? minorOf(version) - minorOf(old.properties.currentKubernetesVersion) : 0;
  refuseIf(
    step > 1 || (old && rank(version) < rank(old.properties.currentKubernetesVersion)),
    'KubernetesVersionNotSupported',
    'A cluster is upgraded one minor version at a time.',
  );
  const isNew = ({ name }: Json): boolean => !inventory.find(`${cluster.id}/agentPools/${String(name)}`);
  refuseIf(old && profiles.some(isNew), 'BadRequest', 'A new agent pool must be added through the agent pool API.');
  const isSystem = ({ mode, scaleSetPriority, count }: Json): boolean =>
    mode === 'System' && scaleSetPriority !== 'Spot' && Number(count) > 0;
  refuseIf(
    !old && !profiles.some(isSystem),
    'MustDefineAtLeastOneSystemPool',
    'It needs a System pool that is neither Spot nor empty.',
  );

  cluster.properties = merged(merged(filledIn(cluster), old?.properties ?? {}), {
    ...cluster.properties,
    agentPoolProfiles: null,
  }) as Json;
  cluster.tags ??= old?.tags;
  if (isObject(cluster.identity)) cluster.identity.principalId = textAt(old, 'identity.principalId') ?? randomUUID();
  if (old) return;
  cluster.properties.currentKubernetesVersion = version;
  inventory.set(cluster);
  try {
    for (const { name, ...properties } of profiles)
      inventory.put(`${cluster.id}/agentPools/${String(name)}`, { properties });
  } catch (error) {
    inventory.delete(cluster.id);
    throw error;
  }
};

export const agentPool: Rule = (pool, old, inventory) => {
  const cluster = inventory.find(parentOf(pool.id));
  const running = cluster?.properties.currentKubernetesVersion;
  const { nodeLabels, tags } = pool.properties;
  const defaults = {
    osDiskSizeGB: 128,
    kubeletDiskType: 'OS',
    maxPods: 30,
    osSKU: 'Ubuntu',
    upgradeSettings: { maxSurge: '10%' },
    orchestratorVersion: running,
  };
  // Azure/AKS#3152: labels that are sent replace all, even AKS's own.
  const properties = {
    ...(merged(old?.properties ?? defaults, pool.properties) as Json),
    ...(isObject(nodeLabels) && { nodeLabels }),
    ...(isObject(tags) && { tags }),
  };
  pool.properties = properties;
  const version = pool.properties.orchestratorVersion;
  refuseIf(
    rank(version) > rank(running) || minorOf(running) - minorOf(version) > 3,
    'NodePoolMcVersionIncompatible',
    'A pool is at most three versions behind, and never ahead.',
  );
  refuseIf(
    old && rank(version) < rank(old.properties.currentOrchestratorVersion),
    'AgentPoolUpgradeVersionNotAllowed',
    'A pool cannot be downgraded.',
  );
  const subnet = textAt(properties, 'vnetSubnetID');
  refuseIf(subnet && !inventory.find(subnet), 'InvalidParameter', `${subnet ?? ''} was not found.`);
  if (old?.properties.mode === 'System' && pool.properties.mode !== 'System') requireOtherSystemPool(old, inventory);
  if (old || pool.properties.scaleSetPriority !== 'Spot') return;
  pool.properties.nodeLabels = { ...properties.nodeLabels, [SPOT]: 'spot' };
  pool.properties.nodeTaints = [...listAt<string>(properties, 'nodeTaints'), `${SPOT}=spot:NoSchedule`];
};

export function requireOtherSystemPool(pool: Resource, inventory: Inventory): void {
  const others = poolsOf(parentOf(pool.id), inventory).filter(({ id }) => !same(id, pool.id));
  refuseIf(
    !others.some(({ properties }) => properties.mode === 'System'),
    'OperationNotAllowed',
    'There has to be at least one system agent pool.',
  );
}

/** Ends a write that has succeeded: the versions take effect, and each pool has its scale set. */
export function finishAks(resource: Resource, inventory: Inventory): void {
  const cluster = inventory.find(clusterOf(resource.id));
  if (!cluster) return;
  const { location } = cluster;
  if (resource === cluster) cluster.properties.currentKubernetesVersion = cluster.properties.kubernetesVersion;
  if (!inventory.find(nodeGroupOf(cluster))) {
    inventory.put(nodeGroupOf(cluster), { location, managedBy: cluster.id });
    const backendAddressPools = [{ name: 'aksOutboundBackendPool' }];
    inventory.put(`${nodeGroupOf(cluster)}/providers/Microsoft.Network/loadBalancers/kubernetes`, {
      location,
      properties: { backendAddressPools },
    });
  }
  for (const pool of poolsOf(cluster.id, inventory)) {
    const id = nodeSetOf(pool, cluster);
    if (pool !== resource && inventory.find(id)) continue;
    const { vmSize: name, count: capacity, vnetSubnetID, orchestratorVersion } = pool.properties;
    pool.properties.currentOrchestratorVersion = orchestratorVersion;
    const virtualMachineProfile = { networkProfile: { subnet: vnetSubnetID && { id: vnetSubnetID } } };
    inventory.put(id, {
      location,
      tags: { 'aks-managed-poolName': pool.name },
      sku: { name, capacity },
      properties: { virtualMachineProfile },
    });
    finishInstances({ id }, inventory, false);
  }
}

/** The group of the Nodes goes with its cluster, and a scale set with its pool. */
export function afterAksDeletion(resource: Resource, inventory: Inventory): void {
  if (!isAks(resource.id)) return;
  const cluster = inventory.find(clusterOf(resource.id));
  if (same(typeOf(resource.id), AKS)) inventory.delete(nodeGroupOf(resource));
  else if (cluster) inventory.delete(nodeSetOf(resource, cluster));
}

export function showPools({ id, properties }: Resource, inventory: Inventory): void {
  properties.agentPoolProfiles = poolsOf(id, inventory).map((pool) => ({ ...pool.properties, name: pool.name }));
}

/** Nothing listens there. */
const NOWHERE = 'https://127.0.0.1:1';

/** The answer to `listClusterAdminCredential` or `listClusterUserCredential`. `given` replaces the kubeconfig. */
export function credentialsOf(cluster: Resource, action: string, given: string | undefined): Json {
  const isAdmin = action === 'listClusterAdminCredential';
  if (!isAdmin && action !== 'listClusterUserCredential')
    throw new Refusal(404, 'NotFound', `${action} is not simulated.`);
  refuseIf(isAdmin && cluster.properties.disableLocalAccounts, 'BadRequest', 'Local accounts are disabled.');
  const { name } = cluster;
  const exec = { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'kubelogin', args: ['get-token'] };
  const config = {
    ...{ apiVersion: 'v1', kind: 'Config', 'current-context': name },
    clusters: [{ name, cluster: { server: NOWHERE, 'certificate-authority-data': btoa(`the authority of ${name}`) } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    users: [
      { name, user: !isAdmin && cluster.properties.aadProfile ? { exec } : { token: `local-${digits(cluster.id)}` } },
    ],
  };
  return {
    kubeconfigs: [{ name: isAdmin ? 'clusterAdmin' : 'clusterUser', value: btoa(given ?? JSON.stringify(config)) }],
  };
}
