import { hasAnnotation, Stalled, type KubeObject } from '@pentad/shared-runtime';
import { isControlPlaneMachine } from '@pentad/shared-runtime/cluster-api';
import { hasIpv6 } from '../api/cidr.ts';
import { subnetsFor } from '../api/cluster-defaults.ts';
import { NETWORK_ROLE_ANNOTATION } from '../api/names.ts';
import type { AzureMachine } from '../api/resources.ts';
import type { Arm } from '../arm/arm.ts';
import { PUBLIC_CLOUD } from '../arm/clouds.ts';
import { checkedName, idIn, sameText } from '../arm/id.ts';
import type { Region, Size } from '../arm/skus.ts';
import type { Layout } from '../cluster/layout.ts';
import type { Model, Wanted } from '../engine/resource.ts';
import { AvailabilitySet, availabilitySet } from '../resources/availability-set.ts';
import { Disk, disk } from '../resources/disk.ts';
import { bootstrapExtension, Extension, extension } from '../resources/extension.ts';
import { LoadBalancer } from '../resources/load-balancer.ts';
import { NatRule, sshRule } from '../resources/nat-rule.ts';
import { NetworkInterface, networkInterface, type PoolChange } from '../resources/network-interface.ts';
import { PublicIp, publicIp } from '../resources/public-ip.ts';
import { RoleAssignment, roleAssignments } from '../resources/role-assignment.ts';
import { isUntaggedLegacy, present, type Site } from '../resources/site.ts';
import { VirtualMachine, type VmModel } from '../resources/virtual-machine.ts';
import { extensionEdits } from './extensions.ts';
import type { Image } from '../vm/image.ts';
import { availabilitySetName, diskName, isWindows, nicNames, vmNameOf } from '../vm/names.ts';
import type { Routing } from './pools.ts';
import { vmModel } from '../vm/model.ts';

/** In the order of creation. Extensions come and go with the VM. */
export const MACHINE_TYPES = [
  PublicIp,
  NatRule,
  NetworkInterface,
  AvailabilitySet,
  Disk,
  VirtualMachine,
  RoleAssignment,
];

/** What every plan for a machine follows from. */
export interface MachineScope {
  azureMachine: AzureMachine;
  /** The Machine, or during deletion the AzureMachine if that is all there is. Its labels say what it belongs to. */
  member: KubeObject;
  arm: Arm;
  layout: Layout;
  site: Site;
  /** The VM as it was last seen. */
  vm(): VmModel | undefined;
}

/** What only the making of a machine needs. */
export interface Order {
  region: Region;
  size: Size;
  image: Image;
  zone?: string;
  clusterZones: string[];
  bootstrapData(): Promise<Buffer>;
}

const roleOf = (member: KubeObject): 'control-plane' | 'node' =>
  isControlPlaneMachine(member) ? 'control-plane' : 'node';

export function vmIdOf({ layout, azureMachine }: Pick<MachineScope, 'layout' | 'azureMachine'>): string {
  return layout.id(VirtualMachine, vmNameOf(azureMachine));
}

/** A name that would stop the deletion must stop the machine before anything is made. */
export function checkDiskNames({ azureMachine }: MachineScope): void {
  for (const { nameSuffix } of azureMachine.spec.dataDisks ?? [])
    checkedName(diskName(vmNameOf(azureMachine), nameSuffix));
}

function diskIdsOf({ layout, azureMachine }: MachineScope): string[] {
  const suffixes = [undefined, ...(azureMachine.spec.dataDisks ?? []).map(({ nameSuffix }) => nameSuffix)];
  return suffixes.map((suffix) => layout.id(Disk, diskName(vmNameOf(azureMachine), suffix)));
}

/** The only subnet of the machine's role. */
export function defaultSubnet({ layout, member }: MachineScope): string {
  const [only, ...others] = subnetsFor(layout.spec.networkSpec.subnets, roleOf(member));
  if (only && others.length === 0) return only.name;
  const message = `The cluster has ${only ? 'several' : 'no'} subnets for the role ${roleOf(member)}: name one in networkInterfaces`;
  throw new Stalled('SubnetUnknown', message);
}

function addressPlan({ layout, site, azureMachine }: MachineScope, zones: string[] = []): Wanted | undefined {
  const id = layout.id(PublicIp, `pip-${vmNameOf(azureMachine)}`);
  return azureMachine.spec.allocatePublicIP ? publicIp(site, { id, needs: [], zones }) : undefined;
}

function sshPlan({ layout, site, arm, member, azureMachine }: MachineScope, hadOurVm = false): Wanted | undefined {
  const [balancer] = layout.apiBalancers;
  const frontend = balancer?.frontendIPs[0]?.name;
  if (!isControlPlaneMachine(member) || !balancer || !frontend) return undefined;
  const id = idIn(layout.id(LoadBalancer, balancer.name), NatRule, vmNameOf(azureMachine));
  return sshRule({ id, frontend, arm, ownsUnrecorded: hadOurVm || site.owner.acceptsLegacyTags });
}

function setPlan({ layout, site, member }: MachineScope, faultDomains?: number): Wanted | undefined {
  const name = availabilitySetName(site.owner.cluster, member);
  return name ? availabilitySet(site, layout.id(AvailabilitySet, name), faultDomains) : undefined;
}

/** Which pools the first interface belongs in, and whether it is to be there now. */
export interface Placement {
  routing: Routing;
  poolChange: PoolChange;
}

interface Wiring extends Placement {
  accelerated: boolean;
  natRule?: string;
  publicIp?: string;
}

function nicPlans(scope: MachineScope, wiring: Wiring): Wanted[] {
  const { layout, site, azureMachine } = scope;
  const { spec } = azureMachine;
  const { pools, preparation } = wiring.routing;
  return nicNames(vmNameOf(azureMachine), spec).map((name, index) => {
    const nic = spec.networkInterfaces?.[index] ?? {};
    const subnetName = nic.subnetName || defaultSubnet(scope);
    const subnet = layout.spec.networkSpec.subnets.find((each) => sameText(each.name, subnetName));
    const primary = {
      ...wiring,
      pools,
      needs: present(preparation?.id),
      dnsServers: spec.dnsServers,
      wantsPublicIp: spec.allocatePublicIP,
    };
    return networkInterface(site, {
      ...(index === 0 ? primary : { pools: [], poolChange: 'leave' }),
      id: layout.id(NetworkInterface, name),
      subnet: layout.subnet(subnetName),
      addresses: nic.privateIPConfigs ?? 1,
      ipv6: hasIpv6(subnet?.cidrBlocks ?? layout.spec.networkSpec.vnet.cidrBlocks),
      accelerated: nic.acceleratedNetworking ?? wiring.accelerated,
      forwarding: spec.enableIPForwarding,
    });
  });
}

function rolePlan(scope: MachineScope): Wanted[] {
  const principal = (): string | undefined => scope.vm()?.identity?.principalId;
  const networkGroup = hasAnnotation(scope.azureMachine, NETWORK_ROLE_ANNOTATION) ? scope.layout.vnetGroup : undefined;
  return roleAssignments(scope.azureMachine.spec, { vm: vmIdOf(scope), principal, networkGroup });
}

/** What goes on a VM once it runs. */
function fittings(scope: MachineScope, arm64: boolean): Wanted[] {
  const { spec } = scope.azureMachine;
  const waits = spec.disableVMBootstrapExtension === false && scope.layout.spec.azureEnvironment === PUBLIC_CLOUD;
  const extensions = present(
    ...(spec.vmExtensions ?? []),
    waits && bootstrapExtension({ windows: isWindows(spec), arm64 }),
  );
  const allowed = spec.disableExtensionOperations ? [] : extensions;
  const { changed } = extensionEdits(scope.azureMachine);
  const vm = vmIdOf(scope);
  return [
    ...rolePlan(scope),
    ...allowed.map((each) => extension(scope.site, { vm, spec: each, edit: changed.get(each.name) })),
  ];
}

/** The plan for a machine that has no providerID yet. */
export function creationPlan(scope: MachineScope, order: Order, placement: Placement): Wanted[] {
  const { layout, site, member, azureMachine } = scope;
  const { spec } = azureMachine;
  const { size, zone, image, clusterZones } = order;
  const placed =
    zone ?? clusterZones[0] ?? spec.spotVMOptions ?? site.extendedLocation ?? spec.virtualMachineScaleSetID;
  const set = placed ? undefined : setPlan(scope, order.region.faultDomains);
  const ip = placement.routing.publicIp ? addressPlan(scope, clusterZones) : undefined;
  const ssh = layout.spec.networkSpec.disableSSH ? undefined : sshPlan(scope);
  const natRule = layout.isPrivate ? undefined : ssh?.id;
  const nics = nicPlans(scope, { ...placement, accelerated: size.acceleratedNetworking, natRule, publicIp: ip?.id });
  const id = vmIdOf(scope);
  const plan = {
    id,
    spec,
    zone,
    image,
    role: roleOf(member),
    nics: nics.map((nic) => nic.id),
    availabilitySet: set?.id,
  };
  const create = async (): Promise<VmModel> => vmModel(site, { ...plan, bootstrapData: await order.bootstrapData() });
  const needs = present(...plan.nics, set?.id);
  const fitted = fittings(scope, size.arm64);
  const vm: Wanted<VmModel> = { ...vmBasics(scope, fitted), needs, create, repair: create };
  return [...present(ip, ssh, set, placement.routing.preparation), ...nics, vm, ...fitted];
}

/** The plan for a machine that has run: nothing of the VM is ever made again. */
export function upkeepPlan(scope: MachineScope, facts: { arm64: boolean } & Placement): Wanted[] {
  const { site, azureMachine } = scope;
  const nics = nicPlans(scope, { ...facts, accelerated: false }).map((nic) => ({
    ...nic,
    owns: (live: Model) => isUntaggedLegacy(site, live),
  }));
  const fitted = fittings(scope, facts.arm64);
  const vm: Wanted<VmModel> = {
    ...vmBasics(scope, fitted),
    needs: [],
    repair() {
      const failed = failedExtensions(scope.vm());
      const cause = failed.length > 0 ? `, as is its extension ${failed.join(' and ')}` : '';
      throw new Error(`It is in the state Failed${cause}: look at it in Azure, or delete the Machine to replace it`);
    },
    unapplied({ hardwareProfile: { vmSize } = {} }) {
      const wanted = azureMachine.spec.vmSize;
      return (
        !sameText(vmSize, wanted) &&
        `has the size ${vmSize ?? ''}, not ${wanted}: replace the Machine, or resize the VM in Azure`
      );
    },
  };
  const existing = present<Wanted>(addressPlan(scope), ...nics).map((wanted) => ({ ...wanted, create: undefined }));
  return [...existing, vm, ...fitted];
}

function failedExtensions(vm: VmModel | undefined): string[] {
  return (vm?.resources ?? [])
    .filter((each) => sameText(each.provisioningState, 'Failed'))
    .map(({ name = '' }) => name);
}

function vmBasics(scope: MachineScope, fitted: readonly Wanted[]): Omit<Wanted<VmModel>, 'needs'> {
  const id = vmIdOf(scope);
  const isOurs = (name: string): boolean => fitted.some((each) => sameText(each.id, idIn(id, Extension, name)));
  return {
    type: VirtualMachine,
    id,
    restoresTags: true,
    failsThroughChild: (live) => failedExtensions(live).some(isOurs),
  };
}

/** All that the machine may have. `hadOurVm` says that its VM is known to have existed, and to have been ours. */
export function removalPlan(scope: MachineScope, hadOurVm: boolean): Wanted[] {
  const { layout, site, azureMachine } = scope;
  const { spec } = azureMachine;
  const name = vmNameOf(azureMachine);
  const attachments = present(addressPlan(scope), sshPlan(scope, hadOurVm));
  const nics = nicNames(name, spec).map((nic): Wanted => ({
    type: NetworkInterface,
    id: layout.id(NetworkInterface, nic),
    needs: attachments.map(({ id }) => id),
    owns: (live) => hadOurVm && isUntaggedLegacy(site, live),
  }));
  const parts = [
    ...nics,
    ...diskIdsOf(scope).map((id) => disk(id, { vm: vmIdOf(scope), hadOurVm })),
    ...present(setPlan(scope)),
  ];
  const vm: Wanted = { type: VirtualMachine, id: vmIdOf(scope), needs: parts.map(({ id }) => id) };
  return [...attachments, ...parts, vm, ...(hadOurVm ? rolePlan(scope) : [])];
}
