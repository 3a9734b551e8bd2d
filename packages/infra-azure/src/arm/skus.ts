import type { ResourceSku } from '@azure/arm-compute';
import { list } from '@azure/arm-compute/api/resourceSkus';
import type { Arm } from './arm.ts';
import { sameText } from './id.ts';
import { itemsOf } from './pages.ts';

/** What a subscription may do with one VM size in one region. */
export interface Size {
  name: string;
  cpus: number;
  memoryGb: number;
  arm64: boolean;
  /** False when the whole region is closed to it. */
  available: boolean;
  zones: string[];
  /** The zones where it takes Ultra disks, or whether it does in a region without zones. */
  ultraDisks: string[] | boolean;
  acceleratedNetworking: boolean;
  ephemeralDisk: boolean;
  encryptionAtHost: boolean;
  trustedLaunch: boolean;
  confidential: boolean;
}

/** The little that is needed of a region's SKUs, which are megabytes. */
export interface Region {
  /** By lower-case name. */
  sizes: Map<string, Size>;
  /** Those that are open to at least one size. */
  zones: string[];
  faultDomains: number;
}

type Capable = Pick<ResourceSku, 'capabilities'>;

const capability = ({ capabilities }: Capable, name: string): string | undefined =>
  capabilities?.find((each) => each.name === name)?.value;
const can = (sku: Capable, name: string): boolean => sameText(capability(sku, name), 'True');

export async function loadRegion(arm: Arm, location: string): Promise<Region> {
  const region: Region = { sizes: new Map(), zones: [], faultDomains: 2 };
  for await (const sku of itemsOf(list(arm.compute, { filter: `location eq '${location.replaceAll("'", "''")}'` }))) {
    if (sku.resourceType === 'virtualMachines') {
      const size = sizeOf(sku, location);
      region.sizes.set(size.name.toLowerCase(), size);
    } else if (sku.resourceType === 'availabilitySets' && sku.name === 'Aligned') {
      region.faultDomains = Number(capability(sku, 'MaximumPlatformFaultDomainCount') ?? region.faultDomains);
    }
  }
  region.zones = [...new Set(region.sizes.values().flatMap(({ zones }) => zones))].sort();
  return region;
}

function sizeOf(sku: ResourceSku, location: string): Size {
  const { name = '', restrictions = [], locationInfo } = sku;
  const here = locationInfo?.find((info) => sameText(info.location, location));
  const available = !restrictions.some(({ type }) => type === 'Location');
  const closed = restrictions.flatMap(({ restrictionInfo }) => restrictionInfo?.zones ?? []);
  const ultraZones = here?.zoneDetails?.flatMap((each) => (can(each, 'UltraSSDAvailable') ? (each.name ?? []) : []));
  return {
    name,
    cpus: Number(capability(sku, 'vCPUs')),
    memoryGb: Number(capability(sku, 'MemoryGB')),
    arm64: sameText(capability(sku, 'CpuArchitectureType'), 'Arm64'),
    available,
    zones: available ? (here?.zones ?? []).filter((zone) => !closed.includes(zone)).sort() : [],
    ultraDisks: ultraZones?.length ? ultraZones : can(sku, 'UltraSSDAvailable'),
    acceleratedNetworking: can(sku, 'AcceleratedNetworkingEnabled'),
    ephemeralDisk: can(sku, 'EphemeralOSDiskSupported'),
    encryptionAtHost: can(sku, 'EncryptionAtHostSupported'),
    trustedLaunch: !can(sku, 'TrustedLaunchDisabled'),
    confidential: capability(sku, 'ConfidentialComputingType') !== undefined,
  };
}
