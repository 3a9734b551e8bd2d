import type { JsonObject } from '@pentad/shared-runtime/data';
import { hostsNodes, type FullClusterSpec } from '../api/cluster-defaults.ts';
import { quantityValue } from '../api/fields.ts';
import type { Gates } from '../api/names.ts';
import type { Login } from '../identity/credentials.ts';

export interface ConfigInput {
  spec: FullClusterSpec;
  subscription: string;
  login: Login;
  gates: Gates;
  /** Set if the VM signs in with an identity of its own. A user-assigned one has a client ID. */
  vmIdentity?: { clientId?: string };
}

/** The settings of Kubernetes' cloud provider for Azure. */
export function cloudProviderConfig({ spec, subscription, login, gates, vmIdentity }: ConfigInput): JsonObject {
  const { vnet, subnets, nodeOutboundLB } = spec.networkSpec;
  const subnet = subnets.find(hostsNodes);
  const password = login.by === 'password' ? login.password : undefined;
  return {
    cloud: spec.azureEnvironment,
    tenantId: login.tenantId,
    subscriptionId: subscription,
    ...(vmIdentity ? {} : { aadClientId: login.clientId || undefined, aadClientSecret: password }),
    resourceGroup: spec.resourceGroup,
    securityGroupName: subnet?.securityGroup?.name ?? '',
    securityGroupResourceGroup: vnet.resourceGroup,
    location: spec.location,
    extendedLocationType: spec.extendedLocation?.type,
    extendedLocationName: spec.extendedLocation?.name,
    vmType: 'vmss',
    vnetName: vnet.name,
    vnetResourceGroup: vnet.resourceGroup,
    subnetName: subnet?.name ?? '',
    routeTableName: subnet?.routeTable?.name ?? '',
    loadBalancerSku: 'Standard',
    loadBalancerName: nodeOutboundLB?.name ?? '',
    maximumLoadBalancerRuleCount: 250,
    useManagedIdentityExtension: vmIdentity !== undefined,
    useInstanceMetadata: true,
    enableVmssFlexNodes: gates.MachinePool || undefined,
    userAssignedIdentityID: vmIdentity?.clientId,
    ...overridesOf(spec),
  };
}

function overridesOf({
  cloudProviderConfigOverrides: { rateLimits = [], backOffs } = {},
}: FullClusterSpec): JsonObject {
  const limits = rateLimits.flatMap<readonly [string, unknown]>(({ name, config }) =>
    name === 'defaultRateLimit' ? Object.entries(numbers(config)) : [[name, numbers(config)] as const],
  );
  return { ...Object.fromEntries(limits), ...numbers(backOffs) };
}

function numbers(settings: Record<string, string | number | boolean> = {}): JsonObject {
  return Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [key, typeof value === 'string' ? quantityValue(value) : value]),
  );
}
