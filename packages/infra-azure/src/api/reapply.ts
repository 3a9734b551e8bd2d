// A manifest that is applied again replaces whole lists, and so drops what was filled into them. It also brings back the
// older fields that were moved. These functions run before the defaults, and keep either from reading as a change.
import { impliedSubnets } from './cluster-defaults.ts';
import type { ClusterSpec } from './cluster-spec.ts';
import type { MachineSpec } from './machine-spec.ts';
import type { SubnetSpec } from './network-spec.ts';

export function keepStoredSubnets(spec: ClusterSpec, old: ClusterSpec, clusterName: string): void {
  const stored = new Map(old.networkSpec?.subnets?.map((subnet) => [subnet.name, subnet]));
  const subnets = ((spec.networkSpec ??= {}).subnets ??= []);
  for (const { name, role } of impliedSubnets(spec, clusterName)) if (stored.has(name)) subnets.push({ name, role });
  for (const subnet of subnets) {
    const known = stored.get(subnet.name);
    if (known) keepSubnet(subnet, known);
  }
}

function keepSubnet(subnet: SubnetSpec, stored: SubnetSpec): void {
  subnet.id ||= stored.id;
  if (stored.id && !subnet.cidrBlocks?.length) subnet.cidrBlocks = stored.cidrBlocks;
  for (const key of ['securityGroup', 'routeTable', 'natGateway'] as const) {
    if (stored[key]?.name) (subnet[key] ??= {}).name ||= stored[key].name;
  }
  const gateway = subnet.natGateway;
  if (!gateway) return;
  gateway.id ||= stored.natGateway?.id;
  if (stored.natGateway?.ip?.name) (gateway.ip ??= {}).name ||= stored.natGateway.ip.name;
}

export function keepStoredMachine(spec: MachineSpec, old: MachineSpec): void {
  const drawn = old.systemAssignedIdentityRole?.name;
  if (drawn && (!spec.roleAssignmentName || spec.roleAssignmentName === drawn)) {
    (spec.systemAssignedIdentityRole ??= {}).name ||= drawn;
    delete spec.roleAssignmentName;
  }
  for (const key of ['scope', 'definitionID'] as const) {
    const stored = old.systemAssignedIdentityRole?.[key];
    if (stored) (spec.systemAssignedIdentityRole ??= {})[key] ||= stored;
  }
  const [primary] = spec.networkInterfaces ?? [];
  if (primary) primary.subnetName ||= old.networkInterfaces?.[0]?.subnetName;
  keepStoredTemplate(spec, old);
}

/** Nothing fills in a template's subnet, so to leave that out is a change. */
export function keepStoredTemplate(spec: MachineSpec, old: MachineSpec): void {
  spec.sshPublicKey ||= old.sshPublicKey;
  const [primary] = spec.networkInterfaces ?? [];
  if (spec.subnetName === primary?.subnetName) delete spec.subnetName;
  if (spec.acceleratedNetworking === primary?.acceleratedNetworking) delete spec.acceleratedNetworking;
}
