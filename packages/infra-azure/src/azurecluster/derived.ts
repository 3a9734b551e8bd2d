import type { AzureCluster } from '../api/resources.ts';
import { subnetsFor, type FullClusterSpec } from '../api/cluster-defaults.ts';
import type { SecurityRuleSpec } from '../api/network-spec.ts';
import type { Cloud } from '../arm/clouds.ts';
import { API_RECORD } from '../resources/private-dns.ts';
import type { Layout } from './layout.ts';

function fnv1a(text: string): string {
  const hash = Buffer.from(text).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(16);
}

/** Gives the API server's public address a DNS name that no other subscription or group would choose. */
export function nameApiAddress({ spec, subscription }: Layout, clusterName: string, cloud: Cloud): void {
  const ip = spec.networkSpec.apiServerLB?.frontendIPs.find(({ publicIP }) => publicIP?.name)?.publicIP;
  if (!ip?.name) return;
  const hash = fnv1a(`${subscription}/${spec.resourceGroup}/${ip.name}`);
  ip.dnsName ||= `${clusterName}-${hash}.${spec.location}.${cloud.dnsSuffix}`.toLowerCase();
}

/** Opens SSH and the API server's port on the control plane, unless a rule already speaks of that port. */
export function openControlPlane(
  { networkSpec: network, controlPlaneEnabled }: FullClusterSpec,
  apiPort: number,
): void {
  const group = subnetsFor(network.subnets, 'control-plane')[0]?.securityGroup;
  if (!group || !controlPlaneEnabled) return;
  const open = (name: string, description: string, { port, from }: { port: number; from: number }): void => {
    const rules: SecurityRuleSpec[] = (group.securityRules ??= []);
    if (rules.some((rule) => rule.destinationPorts === String(port) || rule.name === name)) return;
    let priority = from;
    while (rules.some((rule) => rule.priority === priority)) priority++;
    const anywhere = { source: '*', sourcePorts: '*', destination: '*', destinationPorts: String(port) };
    rules.push({ name, description, priority, protocol: 'Tcp', direction: 'Inbound', action: 'Allow', ...anywhere });
  };
  if (!network.disableSSH) open('allow_ssh', 'Allow SSH', { port: 22, from: 2200 });
  open('allow_apiserver', 'Allow K8s API Server', { port: apiPort, from: 2201 });
}

export function apiHost(layout: Layout, clusterName: string): string | undefined {
  if (layout.isPrivate) return `${API_RECORD}.${layout.zoneName(clusterName)}`;
  return layout.apiBalancers[0]?.frontendIPs[0]?.publicIP?.dnsName;
}

export function failureDomainsOf(
  spec: FullClusterSpec,
  zones: readonly string[],
): NonNullable<AzureCluster['status']>['failureDomains'] {
  const domains = zones.map((zone) => {
    const given = spec.failureDomains?.[zone];
    // A Go client leaves out `controlPlane: false`, so an entry without it says false too.
    return [zone, { ...given, controlPlane: given ? given.controlPlane === true : true }] as const;
  });
  return domains.length > 0 ? Object.fromEntries(domains) : undefined;
}
