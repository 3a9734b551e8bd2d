import { Stalled, type FieldError } from '@pentad/shared-runtime';
import type { ClusterSpec } from './cluster-spec.ts';
import type { MachineSpec } from './machine-spec.ts';

/** Each of these is an entry in the ledger, and an object's annotations hold 256 KiB. */
const MAX_CLUSTER_ENTRIES = 1000;
/** What Azure allows the largest size, or far more than any VM has. */
const MAX_MACHINE_ENTRIES = { dataDisks: 64, networkInterfaces: 32, vmExtensions: 64, userAssignedIdentities: 1000 };
/** What Azure allows one interface. */
export const MAX_ADDRESSES = 256;

/** Checked before all else, since other checks compare each entry with each. */
export function clusterSizeProblems({ networkSpec: network = {}, bastionSpec }: ClusterSpec, at: string): FieldError[] {
  const subnets = [
    ...(network.subnets ?? []),
    ...(bastionSpec?.azureBastion?.subnet ? [bastionSpec.azureBastion.subnet] : []),
  ];
  const endpoints = subnets.flatMap((each) => each.privateEndpoints ?? []);
  const weighed: [unknown[] | undefined, number][] = [
    // With its security group, route table, NAT gateway and address.
    [subnets, 5],
    [network.vnet?.peerings, 3],
    [network.additionalAPIServerLBPorts, 2],
    [network.apiServerLB?.frontendIPs, 2],
    [network.apiServerLB?.privateLinks, 1],
    [network.vnet?.cidrBlocks, 1],
    [subnets.flatMap((each) => each.cidrBlocks?.slice(1) ?? []), 1],
    [subnets.flatMap((each) => each.securityGroup?.securityRules ?? []), 1],
    [endpoints, 1],
    [endpoints.flatMap((each) => each.privateIPAddresses?.slice(1) ?? []), 1],
  ];
  const entries = weighed.reduce((sum, [list, weight]) => sum + (list?.length ?? 0) * weight, 0);
  const message = `asks for ${entries} resources, rules and ranges, and the limit is ${MAX_CLUSTER_ENTRIES}`;
  return entries > MAX_CLUSTER_ENTRIES ? [{ field: `${at}.networkSpec`, message }] : [];
}

export function machineSizeProblems(spec: MachineSpec, at: string): FieldError[] {
  const lists = Object.entries(MAX_MACHINE_ENTRIES)
    .filter(([key, limit]) => (spec[key as keyof typeof MAX_MACHINE_ENTRIES]?.length ?? 0) > limit)
    .map(([key, limit]) => ({ field: `${at}.${key}`, message: `may have at most ${limit} entries` }));
  const addresses = (spec.networkInterfaces ?? []).flatMap(({ privateIPConfigs = 1 }, index) => {
    const field = `${at}.networkInterfaces[${index}].privateIPConfigs`;
    return privateIPConfigs > MAX_ADDRESSES ? [{ field, message: `must be from 1 to ${MAX_ADDRESSES}` }] : [];
  });
  return [...lists, ...addresses];
}

/** For a controller whose webhooks are off. */
export function requireNone([problem]: readonly FieldError[]): void {
  if (problem) throw new Stalled('InvalidSpec', `${problem.field} ${problem.message}`);
}
