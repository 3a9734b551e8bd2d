import type { VirtualMachineScaleSetVMProfile } from '@azure/arm-compute';
import { stringMap } from '@pentad/shared-runtime';
import { isJsonObject, sha256 } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { DATA_HASH_TAG } from '../api/names.ts';
import { sameText } from '../arm/id.ts';
import type { SetModel } from '../resources/scale-set.ts';
import { commonModel, identityOf, userIdentities } from '../vm/model.ts';
import { imageKey, isFlexible } from './instances.ts';
import { dataHash, profileOf, type Design } from './model.ts';

/** What was last sent of the parts that a GET hides or fills in. */
export const appliedSchema = z.object({
  hashes: stringMap(),
  /** The names of our extensions. */
  extensions: z.array(z.string()),
  identities: z.array(z.string()),
  /** We have chosen the size. The Go provider leaves old sizes behind, which a takeover must not roll. */
  rollsSize: z.boolean().optional(),
});
export type Applied = z.output<typeof appliedSchema>;

type Part = Partial<SetModel>;

const inProfile = (virtualMachineProfile: VirtualMachineScaleSetVMProfile): Part => ({ virtualMachineProfile });

/** The parts that reach new instances only, each as a patch. What the spec has dropped is turned off. */
function partsOf(design: Design): Record<string, Part> {
  const { spec } = design;
  const { osProfile, storageProfile = {}, ...profile } = profileOf(design);
  const { caching, diskSizeGB, managedDisk } = storageProfile.osDisk ?? {};
  return {
    identity: { identity: identityOf(spec) ?? { type: 'None' } },
    key: inProfile({ osProfile: { linuxConfiguration: osProfile?.linuxConfiguration } }),
    osDisk: inProfile({
      storageProfile: {
        osDisk: {
          createOption: 'FromImage',
          caching,
          diskSizeGB,
          managedDisk: managedDisk && { ...managedDisk, storageAccountType: undefined },
        },
      },
    }),
    dataDisks: inProfile({ storageProfile: { dataDisks: storageProfile.dataDisks } }),
    ultraDisks: { additionalCapabilities: commonModel(spec).additionalCapabilities ?? { ultraSSDEnabled: false } },
    extensions: inProfile({ extensionProfile: profile.extensionProfile }),
    diagnostics: inProfile({ diagnosticsProfile: profile.diagnosticsProfile }),
    price: inProfile({ billingProfile: profile.billingProfile ?? (spec.spotVMOptions && { maxPrice: -1 }) }),
    notification: inProfile({
      scheduledEventsProfile: profile.scheduledEventsProfile ?? { terminateNotificationProfile: { enable: false } },
    }),
    encryption: inProfile({ securityProfile: { encryptionAtHost: spec.securityProfile?.encryptionAtHost ?? false } }),
  };
}

export function recordOf(design: Design): Applied {
  const digest = (value: unknown): string => sha256(JSON.stringify(value)).slice(0, 16);
  const hashes = Object.entries(partsOf(design)).map(([name, part]) => [name, digest(part)] as const);
  return {
    hashes: { ...Object.fromEntries(hashes), image: imageSourceOf(design.pool.template.image) },
    identities: userIdentities(design.spec),
    extensions: profileOf(design).extensionProfile?.extensions?.map(({ name = '' }) => name) ?? [],
  };
}

export const imageSourceOf = (image: unknown): string => (image ? 'given' : 'default');

export function editedParts(design: Design, applied: Applied): string[] {
  const { hashes } = recordOf(design);
  return Object.keys(partsOf(design)).filter((name) => hashes[name] !== applied.hashes[name]);
}

/** The patch for what differs in the model. It never has the network, which holds the cloud provider's pools. */
export function modelPatch(design: Design, live: SetModel, applied: Applied): Part[] {
  const { spec, image, zones } = design;
  const profile = live.virtualMachineProfile;
  const parts = partsOf(design);
  const others = (profile?.extensionProfile?.extensions ?? []).filter(
    ({ name }) => ![...applied.extensions, ...recordOf(design).extensions].some((ours) => sameText(ours, name)),
  );
  parts.extensions?.virtualMachineProfile?.extensionProfile?.extensions?.unshift(...others);
  const identities = parts.identity?.identity?.userAssignedIdentities;
  const dropped = applied.identities.filter((id) => !userIdentities(spec).some((kept) => sameText(kept, id)));
  if (identities) Object.assign(identities, Object.fromEntries(dropped.map((id) => [id, null])));
  if (profile?.priority !== 'Spot') delete parts.price;

  const patches = editedParts(design, applied).flatMap((name) => parts[name] ?? []);
  if (imageKey(profile?.storageProfile?.imageReference) !== imageKey(image.imageReference)) {
    patches.push({ plan: image.plan, ...inProfile({ storageProfile: { imageReference: image.imageReference } }) });
  }
  if (!sameText(live.sku?.name, spec.vmSize)) patches.push({ sku: { name: spec.vmSize } });
  const added = zones.filter((zone) => !live.zones?.includes(zone));
  if (added.length > 0) patches.push({ zones: [...(live.zones ?? []), ...added].sort() });
  return patches;
}

/** A PATCH replaces the tags, so the others go with it. */
export function dataPatch(live: SetModel, data: Buffer): Part {
  const tags = { ...live.tags, [DATA_HASH_TAG]: dataHash(data) };
  return { tags, ...inProfile({ osProfile: { customData: data.toString('base64') } }) };
}

export function merged(patches: readonly Part[]): Part | undefined {
  return patches.length > 0 ? (patches.reduce<unknown>(mergeTwo, {}) as Part) : undefined;
}

/** Unlike a merge patch, it keeps a null, which tells Azure to remove something. */
function mergeTwo(a: unknown, b: unknown): unknown {
  if (!isJsonObject(a) || !isJsonObject(b)) return b === undefined ? a : b;
  return { ...a, ...Object.fromEntries(Object.entries(b).map(([key, value]) => [key, mergeTwo(a[key], value)])) };
}

/** The fields of the spec that the scale set differs from, and that Azure cannot change. */
export function fixedDifferences({ pool, spec, zones, layout }: Design, live: SetModel): string[] {
  const { storageProfile, networkProfile, priority } = live.virtualMachineProfile ?? {};
  const subnets = networkProfile?.networkInterfaceConfigurations?.map(
    ({ ipConfigurations }) => ipConfigurations?.[0]?.subnet?.id,
  );
  const differs = (wanted: string | number | undefined, found: string | number | undefined): boolean =>
    wanted !== undefined && found !== undefined && !sameText(String(wanted), String(found));
  const nics = spec.networkInterfaces ?? [];
  const facts = {
    'the removed zones': live.zones?.some((zone) => !zones.includes(zone)),
    orchestrationMode: isFlexible(live) !== (pool.orchestrationMode === 'Flexible'),
    location: differs(pool.location.replaceAll(' ', ''), live.location.replaceAll(' ', '')),
    platformFaultDomainCount: differs(pool.platformFaultDomainCount, live.platformFaultDomainCount),
    osType: differs(spec.osDisk.osType, storageProfile?.osDisk?.osType),
    storageAccountType: differs(
      spec.osDisk.managedDisk?.storageAccountType,
      storageProfile?.osDisk?.managedDisk?.storageAccountType,
    ),
    diffDiskSettings: !spec.osDisk.diffDiskSettings !== !storageProfile?.osDisk?.diffDiskSettings,
    spotVMOptions: Boolean(spec.spotVMOptions) !== (priority === 'Spot'),
    networkInterfaces:
      differs(nics.length, subnets?.length) ||
      nics.some(({ subnetName }, index) => subnetName && differs(layout.subnet(subnetName), subnets?.[index])),
  };
  return Object.entries(facts).flatMap(([name, isDifferent]) => (isDifferent ? [name] : []));
}
