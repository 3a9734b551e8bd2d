import type { MachinePool } from '@pentad/shared-runtime/cluster-api';
import { cloneJson, isJsonObject, isList, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import { patcherOf } from '../api/aks-patches.ts';
import type { AzureManagedMachinePool } from '../api/aks-resources.ts';
import { quantityValue } from '../api/fields.ts';
import { AKS_PREFIX } from '../api/names.ts';
import type { Layout } from '../cluster/layout.ts';
import type { WireModel } from '../resources/managed-cluster.ts';

export const agentPoolName = ({ spec, metadata }: AzureManagedMachinePool): string => spec.name || metadata.name;

export interface PoolFacts {
  layout: Layout;
  count?: number;
  version?: string;
  live?: WireModel;
}

/** The Nodes that a pool is to have. Under AKS's autoscaler that is as many as it has. */
export function countOf(
  { spec: { scaling } }: AzureManagedMachinePool,
  { spec }: MachinePool,
  live?: WireModel,
): number {
  const present = valueAt(live?.json, ['properties', 'count']);
  if (!scaling) return spec.replicas ?? 1;
  const start = Math.max(scaling.minSize ?? 0, Math.min(scaling.maxSize ?? Infinity, spec.replicas ?? 1));
  return typeof present === 'number' ? present : start;
}

/** AKS keeps what a PUT leaves out, so labels, taints and tags are always sent, with AKS's own among them. */
export function poolBody({ spec }: AzureManagedMachinePool, { layout, count, version, live }: PoolFacts): JsonObject {
  const { scaling, linuxOSConfig: linux, spotMaxPrice } = spec;
  const [labels, taints] = ['nodeLabels', 'nodeTaints'].map((name) => valueAt(live?.json, ['properties', name]));
  const sysctls = Object.entries(linux?.sysctls ?? {}).map(
    ([name, value]) => [name.replace('Ipv4TCP', 'Ipv4Tcp').replace('Ipv4IP', 'Ipv4Ip'), value] as const,
  );
  const properties = {
    type: 'VirtualMachineScaleSets',
    count,
    orchestratorVersion: version,
    mode: spec.mode,
    vmSize: spec.sku,
    osType: spec.osType,
    osDiskSizeGB: spec.osDiskSizeGB || undefined,
    osDiskType: spec.osDiskType,
    kubeletDiskType: spec.kubeletDiskType,
    availabilityZones: spec.availabilityZones?.length ? spec.availabilityZones.toSorted() : undefined,
    vnetSubnetID: layout.subnet(spec.subnetName || (layout.spec.networkSpec.subnets[0]?.name ?? '')),
    maxPods: spec.maxPods,
    enableAutoScaling: scaling !== undefined,
    minCount: scaling?.minSize,
    maxCount: scaling?.maxSize,
    scaleDownMode: spec.scaleDownMode,
    scaleSetPriority: spec.scaleSetPriority,
    spotMaxPrice: spotMaxPrice === undefined ? undefined : quantityValue(spotMaxPrice),
    enableUltraSSD: spec.enableUltraSSD,
    enableFIPS: spec.enableFIPS,
    enableEncryptionAtHost: spec.enableEncryptionAtHost,
    enableNodePublicIP: spec.enableNodePublicIP,
    nodePublicIPPrefixID: spec.nodePublicIPPrefixID || undefined,
    kubeletConfig: spec.kubeletConfig,
    linuxOSConfig: linux && { ...linux, sysctls: linux.sysctls && Object.fromEntries(sysctls) },
    tags: spec.additionalTags ?? {},
    nodeLabels: {
      ...Object.fromEntries(
        Object.entries(isJsonObject(labels) ? labels : {}).filter(([key]) => key.startsWith(AKS_PREFIX)),
      ),
      ...spec.nodeLabels,
    },
    nodeTaints: [
      ...new Set([
        ...(isList(taints) ? taints : []).filter((taint) => String(taint).startsWith(AKS_PREFIX)),
        ...(spec.taints ?? []).map(({ key, value, effect }) => `${key}=${value}:${effect}`),
      ]),
    ],
  };
  return patcherOf(spec.asoManagedClustersAgentPoolPatches, 'pool')(cloneJson({ properties }));
}
