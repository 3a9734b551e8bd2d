import type { ControlPlaneSpec } from './aks-spec.ts';
import type { FullClusterSpec } from './cluster-defaults.ts';

/** The defaults that a template gets too. Go clients store an unset text as an empty one, hence `||=`. */
export function defaultControlPlaneTemplate(spec: ControlPlaneSpec, name: string): void {
  if (spec.version && !spec.version.startsWith('v')) spec.version = `v${spec.version}`;
  spec.sku = { tier: spec.sku?.tier === 'Paid' ? 'Standard' : (spec.sku?.tier ?? 'Free') };
  const overlay = spec.networkPluginMode === 'overlay';
  const network = (spec.virtualNetwork ??= {});
  const subnet = (network.subnet ??= {});
  network.cidrBlock ||= overlay ? '10.224.0.0/12' : '10.0.0.0/8';
  subnet.cidrBlock ||= overlay ? '10.224.0.0/16' : '10.240.0.0/16';
  subnet.name ||= name;
}

/** Without the Cluster's name, what derives from it stays empty. */
export function defaultControlPlane(
  spec: ControlPlaneSpec,
  name: string,
  clusterName: string | undefined,
): ControlPlaneSpec {
  defaultControlPlaneTemplate(spec, name);
  spec.dnsPrefix ||= name;
  spec.oidcIssuerProfile ??= {};
  for (const { plan } of spec.extensions ?? []) if (plan) plan.name ||= `${name}-${plan.product ?? ''}`;
  if (spec.fleetsMember) spec.fleetsMember.name ||= clusterName;
  const network = (spec.virtualNetwork ??= {});
  network.name ||= name;
  spec.resourceGroupName ||= clusterName;
  if (!spec.resourceGroupName) return spec;
  spec.nodeResourceGroupName ||= `MC_${spec.resourceGroupName}_${name}_${spec.location}`;
  network.resourceGroup ||= spec.resourceGroupName;
  return spec;
}

/** A control plane's network in the terms of an AzureCluster, seen from its own group or from that of its Nodes. */
export function asCluster(
  spec: ControlPlaneSpec,
  group: 'resourceGroupName' | 'nodeResourceGroupName',
): FullClusterSpec {
  const { location, additionalTags, azureEnvironment, virtualNetwork: network = {} } = spec;
  const { name = '', cidrBlock = '', ...endpoints } = network.subnet ?? {};
  return {
    location,
    additionalTags,
    azureEnvironment: azureEnvironment || 'AzurePublicCloud',
    resourceGroup: spec[group] ?? '',
    networkSpec: {
      vnet: {
        name: network.name ?? '',
        resourceGroup: network.resourceGroup ?? '',
        cidrBlocks: [network.cidrBlock ?? ''],
      },
      subnets: [{ ...endpoints, name, role: 'node', cidrBlocks: [cidrBlock] }],
      nodeOutboundLB: { name: 'kubernetes', backendPool: { name: 'aksOutboundBackendPool' }, frontendIPs: [] },
    },
  };
}
