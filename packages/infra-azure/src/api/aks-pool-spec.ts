import * as z from 'zod';
import { count, dictionary, optional, progressFields, quantity, required, text, texts, toggle } from './fields.ts';

const between = (low: number, high: number, description: string): z.ZodOptional<z.ZodInt> =>
  optional(z.int().min(low).max(high), description);

const sysctls = z.object({
  fsAioMaxNr: between(65536, 6553500, 'fs.aio-max-nr.'),
  fsFileMax: between(8192, 12000500, 'fs.file-max.'),
  fsInotifyMaxUserWatches: between(781250, 2097152, 'fs.inotify.max_user_watches.'),
  fsNrOpen: between(8192, 20000500, 'fs.nr_open.'),
  kernelThreadsMax: between(20, 513785, 'kernel.threads-max.'),
  netCoreNetdevMaxBacklog: between(1000, 3240000, 'net.core.netdev_max_backlog.'),
  netCoreOptmemMax: between(20480, 4194304, 'net.core.optmem_max.'),
  netCoreRmemDefault: between(212992, 134217728, 'net.core.rmem_default.'),
  netCoreRmemMax: between(212992, 134217728, 'net.core.rmem_max.'),
  netCoreSomaxconn: between(4096, 3240000, 'net.core.somaxconn.'),
  netCoreWmemDefault: between(212992, 134217728, 'net.core.wmem_default.'),
  netCoreWmemMax: between(212992, 134217728, 'net.core.wmem_max.'),
  netIpv4NeighDefaultGcThresh1: between(128, 80000, 'net.ipv4.neigh.default.gc_thresh1.'),
  netIpv4NeighDefaultGcThresh2: between(512, 90000, 'net.ipv4.neigh.default.gc_thresh2.'),
  netIpv4NeighDefaultGcThresh3: between(1024, 100000, 'net.ipv4.neigh.default.gc_thresh3.'),
  netIpv4TCPFinTimeout: between(5, 120, 'net.ipv4.tcp_fin_timeout.'),
  netIpv4TCPKeepaliveProbes: between(1, 15, 'net.ipv4.tcp_keepalive_probes.'),
  netIpv4TCPKeepaliveTime: between(30, 432000, 'net.ipv4.tcp_keepalive_time.'),
  netIpv4TCPMaxSynBacklog: between(128, 3240000, 'net.ipv4.tcp_max_syn_backlog.'),
  netIpv4TCPMaxTwBuckets: between(8000, 1440000, 'net.ipv4.tcp_max_tw_buckets.'),
  netIpv4TCPkeepaliveIntvl: between(1, 75, 'net.ipv4.tcp_keepalive_intvl.'),
  netNetfilterNfConntrackBuckets: between(65536, 147456, 'net.netfilter.nf_conntrack_buckets.'),
  netNetfilterNfConntrackMax: between(131072, 1048576, 'net.netfilter.nf_conntrack_max.'),
  vmMaxMapCount: between(65530, 262144, 'vm.max_map_count.'),
  vmSwappiness: between(0, 100, 'vm.swappiness.'),
  vmVfsCachePressure: between(1, 500, 'vm.vfs_cache_pressure.'),
  netIpv4IPLocalPortRange: text('net.ipv4.ip_local_port_range, such as "32768 60999".'),
  netIpv4TCPTwReuse: toggle('net.ipv4.tcp_tw_reuse.'),
});

const kubeletConfig = z.object({
  allowedUnsafeSysctls: texts('The unsafe sysctls that Pods may set.'),
  containerLogMaxFiles: optional(z.int().min(2), "How many of a container's log files are kept."),
  containerLogMaxSizeMB: optional(z.int(), 'The size of each.'),
  cpuCfsQuota: toggle('Enforces CPU limits.'),
  cpuCfsQuotaPeriod: text('Their period, such as 100ms.'),
  cpuManagerPolicy: optional(z.enum(['none', 'static']), 'Whether Pods can have CPUs of their own.'),
  failSwapOn: toggle('False lets the kubelet start with swap.'),
  imageGcHighThreshold: between(0, 100, 'Above this use of the disk, images are removed.'),
  imageGcLowThreshold: between(0, 100, 'Below this use, none is.'),
  podMaxPids: optional(z.int().min(-1), 'How many processes a Pod may have.'),
  topologyManagerPolicy: optional(
    z.enum(['none', 'best-effort', 'restricted', 'single-numa-node']),
    'How Pods are aligned to NUMA nodes.',
  ),
});

export const agentPoolTemplateSchema = z.object({
  name: text("The name in Azure. The object's by default."),
  mode: z.enum(['System', 'User']).describe('A cluster needs at least one System pool.'),
  sku: required('The VM size, such as Standard_D2s_v3.'),
  osType: optional(z.enum(['Linux', 'Windows']).meta({ default: 'Linux' }), 'The operating system.'),
  osDiskSizeGB: optional(z.int(), "AKS's choice by default."),
  osDiskType: optional(z.enum(['Ephemeral', 'Managed']).meta({ default: 'Managed' }), 'Where the OS disk is kept.'),
  kubeletDiskType: optional(z.enum(['OS', 'Temporary']), "The disk for the kubelet's data."),
  availabilityZones: texts('The zones of its Nodes.'),
  subnetName: text("A subnet of the cluster's network. The control plane's by default."),
  maxPods: optional(z.int(), 'The Pods of one Node: 10 to 250.'),
  nodeLabels: dictionary('Labels for its Nodes.'),
  taints: optional(
    z.array(
      z.object({
        key: required('The key.'),
        value: required('The value.'),
        effect: z.enum(['NoSchedule', 'NoExecute', 'PreferNoSchedule']).describe('What it does.'),
      }),
    ),
    'Taints for its Nodes.',
  ),
  additionalTags: dictionary('Tags for its scale set.'),
  scaling: optional(
    z.object({ minSize: optional(z.int(), 'The fewest Nodes.'), maxSize: optional(z.int(), 'The most Nodes.') }),
    "Lets AKS's autoscaler set the replicas.",
  ),
  scaleDownMode: optional(z.enum(['Deallocate', 'Delete']).meta({ default: 'Delete' }), 'What shrinking does to a VM.'),
  scaleSetPriority: optional(z.enum(['Regular', 'Spot']), 'Spot makes its Nodes spot VMs.'),
  spotMaxPrice: quantity('The most to pay, in US dollars an hour. -1 is the regular price.'),
  enableUltraSSD: toggle('Allows Ultra disks.'),
  enableFIPS: toggle('Uses a FIPS image.'),
  enableEncryptionAtHost: toggle('Encrypts temporary disks and caches too.'),
  enableNodePublicIP: toggle('Gives each Node a public address.'),
  nodePublicIPPrefixID: text('The resource ID of the prefix that those come from.'),
  kubeletConfig: optional(kubeletConfig, "The kubelet's settings."),
  linuxOSConfig: optional(
    z.object({
      swapFileSizeMB: optional(z.int().min(1), 'The size of a swap file.'),
      sysctls: optional(sysctls, "The kernel's settings."),
      transparentHugePageDefrag: optional(
        z.enum(['always', 'defer', 'defer+madvise', 'madvise', 'never']),
        'When memory is compacted for huge pages.',
      ),
      transparentHugePageEnabled: optional(z.enum(['always', 'madvise', 'never']), 'When huge pages are used.'),
    }),
    "Linux's settings.",
  ),
  asoManagedClustersAgentPoolPatches: texts(
    "Merge patches in the form of Azure Service Operator's ManagedClustersAgentPool, applied last.",
  ),
});

export const agentPoolSchema = agentPoolTemplateSchema.extend({
  providerIDList: texts('The IDs of its VMs, filled in.'),
});
export type AgentPoolSpec = z.output<typeof agentPoolSchema>;

export const agentPoolStatusSchema = z.object({
  ...progressFields,
  replicas: count('How many VMs it has.'),
  errorReason: text('Not written.'),
  errorMessage: text('Not written.'),
});
