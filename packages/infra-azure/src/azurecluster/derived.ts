import type { AzureCluster } from '../api/resources.ts';
import type { FullClusterSpec } from '../api/cluster-defaults.ts';
import type { Cloud } from '../arm/clouds.ts';
import { fnv1a } from '../arm/id.ts';
import { API_RECORD } from '../resources/private-dns.ts';
import type { Layout } from '../cluster/layout.ts';

/** Gives the API server's public address a DNS name that no other subscription or group would choose. */
export function nameApiAddress({ spec, subscription }: Layout, clusterName: string, cloud: Cloud): void {
  const ip = spec.networkSpec.apiServerLB?.frontendIPs.find(({ publicIP }) => publicIP?.name)?.publicIP;
  if (!ip?.name) return;
  const hash = fnv1a(`${subscription}/${spec.resourceGroup}/${ip.name}`);
  ip.dnsName ||= `${clusterName}-${hash}.${spec.location}.${cloud.dnsSuffix}`.toLowerCase();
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
