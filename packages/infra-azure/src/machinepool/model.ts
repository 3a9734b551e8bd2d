import type {
  VirtualMachineScaleSetExtension,
  VirtualMachineScaleSetNetworkConfiguration,
  VirtualMachineScaleSetVMProfile,
} from '@azure/arm-compute';
import { sha256 } from '@pentad/shared-runtime/data';
import { hasIpv6 } from '../api/cidr.ts';
import type { MachineSpec } from '../api/machine-spec.ts';
import { DATA_HASH_TAG } from '../api/names.ts';
import type { PoolSpec } from '../api/pool-spec.ts';
import { PUBLIC_CLOUD } from '../arm/clouds.ts';
import { addressOf, sameText } from '../arm/id.ts';
import type { Size } from '../arm/skus.ts';
import type { Layout } from '../cluster/layout.ts';
import { bootstrapExtension } from '../resources/extension.ts';
import type { SetModel } from '../resources/scale-set.ts';
import { basics, present, type Site } from '../resources/site.ts';
import type { Image } from '../vm/image.ts';
import { commonModel, disksOf, identityOf, loginOf } from '../vm/model.ts';
import { isWindows } from '../vm/names.ts';

/** All that a scale set's model follows from. */
export interface Design {
  id: string;
  pool: PoolSpec;
  /** The pool as one machine, with its defaults. */
  spec: MachineSpec;
  layout: Layout;
  site: Site;
  size: Size;
  image: Image;
  zones: string[];
}

const WINDOWS_NAME_LENGTH = 9;

export function setNameOf(name: string, { template }: PoolSpec): string {
  return isWindows(template) && name.length > WINDOWS_NAME_LENGTH ? `win-${name.slice(-5)}` : name;
}

/** A GET hides the bootstrap data, so a tag stands for it. */
export const dataHash = (data: Buffer): string => sha256(data.toString('base64'));

export function setModel(design: Design, { capacity, data }: { capacity: number; data: Buffer }): SetModel {
  const { id, pool, spec, site, image, zones } = design;
  const flexible = pool.orchestrationMode === 'Flexible';
  const { tags } = basics(site, id, 'node');
  const profile = profileOf(design);
  return {
    location: pool.location,
    extendedLocation: site.extendedLocation,
    tags: { ...tags, [DATA_HASH_TAG]: dataHash(data) },
    sku: { name: spec.vmSize, tier: 'Standard', capacity },
    zones: zones.length > 0 ? zones : undefined,
    zoneBalance: zones.length > 1 ? pool.zoneBalance : undefined,
    plan: image.plan,
    identity: identityOf(spec),
    additionalCapabilities: commonModel(spec).additionalCapabilities,
    singlePlacementGroup: false,
    orchestrationMode: pool.orchestrationMode ?? 'Uniform',
    platformFaultDomainCount: pool.platformFaultDomainCount ?? (flexible ? 1 : undefined),
    ...(!flexible && { overprovision: false, upgradePolicy: { mode: 'Manual' } }),
    virtualMachineProfile: {
      ...profile,
      osProfile: { ...profile.osProfile, customData: data.toString('base64') },
      networkProfile: {
        networkApiVersion: flexible ? '2020-11-01' : undefined,
        networkInterfaceConfigurations: interfacesOf(design),
      },
    },
  };
}

/** The profile without its network and its bootstrap data. */
export function profileOf(design: Design): VirtualMachineScaleSetVMProfile {
  const { id, pool, spec, image } = design;
  const { name } = addressOf(id);
  const { osDisk, dataDisks } = disksOf(spec, name);
  const { additionalCapabilities, ...common } = commonModel(spec);
  // The disks of a Flexible set are ordinary ones, which would outlive their VM.
  const deleteOption = pool.orchestrationMode === 'Flexible' ? 'Delete' : undefined;
  const minutes = pool.template.terminateNotificationTimeout;
  return {
    ...common,
    osProfile: { computerNamePrefix: name, ...loginOf(spec) },
    storageProfile: {
      imageReference: image.imageReference,
      osDisk: osDisk && { ...osDisk, name: undefined, deleteOption },
      dataDisks: dataDisks?.map((disk) => ({ ...disk, deleteOption })),
    },
    extensionProfile: { extensions: extensionsOf(design) },
    scheduledEventsProfile: minutes
      ? { terminateNotificationProfile: { enable: true, notBeforeTimeout: `PT${minutes}M` } }
      : undefined,
  };
}

function extensionsOf({ spec, layout, size }: Design): VirtualMachineScaleSetExtension[] {
  const waits = spec.disableVMBootstrapExtension === false && layout.spec.azureEnvironment === PUBLIC_CLOUD;
  const all = present(
    ...(spec.vmExtensions ?? []),
    waits && bootstrapExtension({ windows: isWindows(spec), arm64: size.arm64 }),
  );
  return all.map(({ name, version, ...rest }) => ({
    ...rest,
    name,
    typePropertiesType: name,
    typeHandlerVersion: version,
  }));
}

function interfacesOf({ id, pool, spec, layout, size }: Design): VirtualMachineScaleSetNetworkConfiguration[] {
  const { subnets, vnet, nodeOutboundLB } = layout.spec.networkSpec;
  const primarySubnet = spec.networkInterfaces?.[0]?.subnetName ?? '';
  return (spec.networkInterfaces ?? []).map((nic, index) => {
    const subnetName = nic.subnetName || primarySubnet;
    const subnet = { id: layout.subnet(subnetName) };
    const ranges = subnets.find(({ name }) => sameText(name, subnetName))?.cidrBlocks ?? vnet.cidrBlocks;
    const addresses = Array.from({ length: nic.privateIPConfigs ?? 1 }, (_, position) => ({
      name: `ipConfig${position}`,
      subnet,
      primary: position === 0,
      privateIPAddressVersion: 'IPv4',
      loadBalancerBackendAddressPools:
        index + position === 0 && nodeOutboundLB ? [{ id: layout.pool(nodeOutboundLB) }] : undefined,
    }));
    const ipv6 = hasIpv6(ranges) && { name: 'ipConfigv6', subnet, primary: false, privateIPAddressVersion: 'IPv6' };
    return {
      name: `${addressOf(id).name}-nic-${index}`,
      primary: index === 0,
      enableIPForwarding: true,
      enableAcceleratedNetworking: nic.acceleratedNetworking ?? size.acceleratedNetworking,
      deleteOption: pool.orchestrationMode === 'Flexible' ? 'Delete' : undefined,
      ipConfigurations: [...addresses, ...present(ipv6)],
    };
  });
}
