import type { ResourceSku } from '@azure/arm-compute';
import type { Job, JobRunner } from '@pentad/shared-runtime';
import { isList, MIB, parseBoundedJson, textAt, valueAt } from '@pentad/shared-runtime/data';
import type { Arm } from './arm.ts';
import { pathOf, sameText } from './id.ts';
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

/** As it travels, which is as the SDK has it but for the capital of `Name`. */
interface Sku extends Omit<ResourceSku, 'locationInfo'> {
  locationInfo?: { location?: string; zones?: string[]; zoneDetails?: (Capable & { Name?: string[] })[] }[];
}

const capability = ({ capabilities }: Capable, name: string): string | undefined =>
  capabilities?.find((each) => each.name === name)?.value;
const can = (sku: Capable, name: string): boolean => sameText(capability(sku, name), 'True');

const MAX_VALUES = 2 ** 20;

/** One page of a region's SKUs, reduced. */
interface SkuPage {
  sizes: Size[];
  faultDomains?: number;
  nextLink?: string;
}

export const readSkus: Job<{ text: string; location: string }, SkuPage> = {
  name: "reading a region's sizes",
  isSmall: ({ text }) => text.length <= MIB,
  run({ text, location }) {
    const page = parseBoundedJson(text, { subject: "the list of a region's sizes", maxValues: MAX_VALUES });
    const value = valueAt(page, ['value']);
    if (!isList(value)) throw new Error('The reply is not one of Azure Resource Manager');
    const skus = value as Sku[];
    const set = skus.find(({ resourceType, name }) => resourceType === 'availabilitySets' && name === 'Aligned');
    const faultDomains = set && capability(set, 'MaximumPlatformFaultDomainCount');
    return {
      sizes: skus.filter(({ resourceType }) => resourceType === 'virtualMachines').map((sku) => sizeOf(sku, location)),
      faultDomains: faultDomains === undefined ? undefined : Number(faultDomains),
      nextLink: textAt(page, 'nextLink'),
    };
  },
};

export async function loadRegion(arm: Arm, location: string, jobs: JobRunner): Promise<Region> {
  const filter = encodeURIComponent(`location eq '${location.replaceAll("'", "''")}'`);
  const path = pathOf(`/subscriptions/${arm.subscription}/providers/Microsoft.Compute/skus`);
  async function* byPage(): AsyncGenerator<SkuPage[]> {
    for (let url: string | undefined = `${arm.origin}/${path}?api-version=&$filter=${filter}`; url;) {
      // Not ended with one run, since others wait for the same region.
      const page: SkuPage = await jobs.run(
        readSkus,
        { text: await arm.readText(url), location },
        new AbortController().signal,
      );
      yield [page];
      url = page.nextLink;
    }
  }
  const pages = await Array.fromAsync(itemsOf({ byPage }));
  const sizes = pages.flatMap((page) => page.sizes);
  return {
    sizes: new Map(sizes.map((size) => [size.name.toLowerCase(), size])),
    zones: [...new Set(sizes.flatMap(({ zones }) => zones))].sort(),
    faultDomains: pages.findLast((page) => page.faultDomains !== undefined)?.faultDomains ?? 2,
  };
}

function sizeOf(sku: Sku, location: string): Size {
  const { name = '', restrictions = [], locationInfo } = sku;
  const here = locationInfo?.find((info) => sameText(info.location, location));
  const available = !restrictions.some(({ type }) => type === 'Location');
  const closed = restrictions.flatMap(({ restrictionInfo }) => restrictionInfo?.zones ?? []);
  const ultraZones = here?.zoneDetails?.flatMap((each) => (can(each, 'UltraSSDAvailable') ? (each.Name ?? []) : []));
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
