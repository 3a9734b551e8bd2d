import type { Json } from './model.ts';

const ZONED = ['eastus', 'eastus2', 'westus2', 'centralus', 'westeurope', 'northeurope', 'uksouth', 'southeastasia'];
const REGIONS = [...ZONED, 'chinanorth3', 'usgovvirginia'];
export const REGION_WITHOUT_ZONES = 'northcentralus';

export interface Size {
  name: string;
  cpus: number;
  memoryGb: number;
  closedZones?: string[];
  capabilities?: Record<string, string>;
}

const MODERN = {
  AcceleratedNetworkingEnabled: 'True',
  EphemeralOSDiskSupported: 'True',
  EncryptionAtHostSupported: 'True',
};

export const SIZES: readonly Size[] = [
  { name: 'Standard_B1ls', cpus: 1, memoryGb: 0.5 },
  { name: 'Standard_B2s', cpus: 2, memoryGb: 4 },
  ...[2, 4, 8, 16].flatMap((cpus) =>
    ['s_v3', 'ds_v5'].map((line) => ({
      name: `Standard_D${cpus}${line}`,
      cpus,
      memoryGb: cpus * 4,
      capabilities: MODERN,
    })),
  ),
  { name: 'Standard_D2ps_v5', cpus: 2, memoryGb: 8, capabilities: { CpuArchitectureType: 'Arm64' } },
  { name: 'Standard_DC2as_v5', cpus: 2, memoryGb: 8, capabilities: { ConfidentialComputingType: 'SNP' } },
  { name: 'Standard_NC4as_T4_v3', cpus: 4, memoryGb: 28, closedZones: ['2', '3'] },
];

export function isRegion(location: string): boolean {
  return [...REGIONS, REGION_WITHOUT_ZONES].includes(location.toLowerCase());
}

export function zonesOf(location: string): string[] {
  return REGIONS.includes(location.toLowerCase()) ? ['1', '2', '3'] : [];
}

const pairs = (values: Record<string, string>): Json[] =>
  Object.entries(values).map(([name, value]) => ({ name, value }));

export function skusOf(location: string, extraSizes: readonly Size[]): Json[] {
  if (!isRegion(location)) return [];
  // As in azure-cli's recording of test_list_compute_skus_filter: disks come first, and zones in any order.
  const zones = zonesOf(location).toReversed();
  const ultra = [{ Name: zones, capabilities: pairs({ UltraSSDAvailable: 'True' }) }];
  const sizes = [...SIZES, ...extraSizes].map(({ name, cpus, memoryGb, closedZones, capabilities }) => ({
    resourceType: 'virtualMachines',
    name,
    locations: [location],
    locationInfo: [{ location, zones, zoneDetails: capabilities === MODERN ? ultra : [] }],
    capabilities: pairs({
      vCPUs: String(cpus),
      MemoryGB: String(memoryGb),
      CpuArchitectureType: 'x64',
      ...capabilities,
    }),
    restrictions: closedZones ? [{ type: 'Zone', restrictionInfo: { locations: [location], zones: closedZones } }] : [],
  }));
  const aligned = pairs({ MaximumPlatformFaultDomainCount: '3' });
  return [
    { resourceType: 'disks', name: 'Premium_LRS', locations: [location], locationInfo: [{ location, zones }] },
    ...sizes,
    { resourceType: 'availabilitySets', name: 'Aligned', locations: [location], capabilities: aligned },
  ];
}
