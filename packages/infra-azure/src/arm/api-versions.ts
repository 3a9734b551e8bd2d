/**
 * The version of each API that we call, by the start of a resource type; the first match counts. China and US Government
 * get new versions late, and a version can change defaults, so an update of an SDK must not choose it.
 */
const API_VERSIONS: [type: string, version: string][] = [
  ['Microsoft.Network/privateDnsZones', '2020-06-01'],
  ['Microsoft.Network/', '2023-11-01'],
  ['Microsoft.Compute/disks', '2023-10-02'],
  ['Microsoft.Compute/skus', '2021-07-01'],
  ['Microsoft.Compute/', '2024-03-01'],
  ['Microsoft.ContainerService/fleets', '2025-03-01'],
  ['Microsoft.ContainerService/', '2025-08-01'],
  ['Microsoft.KubernetesConfiguration/', '2023-05-01'],
  ['Microsoft.ResourceHealth/', '2022-10-01'],
  ['Microsoft.Authorization/', '2022-04-01'],
  ['Microsoft.ManagedIdentity/', '2023-01-31'],
];
const RESOURCE_MANAGER = '2021-04-01';

/** The version for a resource ID, or for another path of Resource Manager. */
export function apiVersionOf(path: string): string {
  const type = /.*\/providers\/(.*)/.exec(path.toLowerCase())?.[1] ?? '';
  if (/^[^/]+\/register$/.test(type)) return RESOURCE_MANAGER;
  return API_VERSIONS.find(([start]) => type.startsWith(start.toLowerCase()))?.[1] ?? RESOURCE_MANAGER;
}

export function withApiVersion(url: string): string {
  return url.replace(/(?<=[?&]api(?:-|%2D)version=)[^&]*/i, apiVersionOf(new URL(url).pathname));
}
