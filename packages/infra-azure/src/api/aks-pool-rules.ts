import { isResourceId } from '../arm/id.ts';
import { agentPoolSchema, type AgentPoolSpec } from './aks-pool-spec.ts';
import { AKS_PREFIX } from './names.ts';
import { immutable, immutableOnceSet, outside, when, type Problems } from './problems.ts';

export function* agentPoolProblems(spec: AgentPoolSpec, at: string): Problems {
  const { name, osType, subnetName, nodePublicIPPrefixID: prefix, scaling } = spec;
  const length = osType === 'Windows' ? 6 : 12;
  const badName = name && (!/^[a-z][a-z\d]*$/.test(name) || name.length > length);
  yield* when(badName, `${at}.name`, `must be up to ${length} lower-case letters and digits, starting with a letter`);
  yield* when(spec.mode === 'System' && osType === 'Windows', `${at}.osType`, 'must be Linux in a System pool');
  yield* outside(spec.maxPods, [10, 250], `${at}.maxPods`);
  const reserved = Object.keys(spec.nodeLabels ?? {}).find((key) => key.startsWith(AKS_PREFIX));
  yield* when(reserved, `${at}.nodeLabels`, `${reserved ?? ''} is reserved for AKS`);
  yield* when(
    subnetName && !/^[a-z\d][\w.-]{0,79}$/i.test(subnetName),
    `${at}.subnetName`,
    'is not the name of a subnet',
  );
  const badPrefix = prefix && !(isResourceId(prefix) && spec.enableNodePublicIP);
  yield* when(badPrefix, `${at}.nodePublicIPPrefixID`, 'must be a resource ID, and needs enableNodePublicIP');
  yield* when(
    (scaling?.minSize ?? 0) > (scaling?.maxSize ?? Infinity),
    `${at}.scaling`,
    'has a minSize above its maxSize',
  );
  yield* nodeProblems(spec, at);
}

function* nodeProblems(
  { kubeletConfig: kubelet = {}, linuxOSConfig: linux = {} }: AgentPoolSpec,
  at: string,
): Problems {
  const { cpuCfsQuotaPeriod: period, imageGcLowThreshold: low = 0, imageGcHighThreshold: high = 100 } = kubelet;
  yield* when(period && !period.endsWith('ms'), `${at}.kubeletConfig.cpuCfsQuotaPeriod`, 'must end in ms');
  yield* when(low > high, `${at}.kubeletConfig.imageGcLowThreshold`, 'cannot be above imageGcHighThreshold');
  for (const name of kubelet.allowedUnsafeSysctls ?? []) {
    const isAllowed = /^(kernel\.(shm|msg).+|kernel\.sem|fs\.mqueue\..+|net\..+)$/.test(name);
    yield* when(!isAllowed, `${at}.kubeletConfig.allowedUnsafeSysctls`, `AKS does not allow ${name}`);
  }
  yield* when(
    linux.swapFileSizeMB && kubelet.failSwapOn !== false,
    `${at}.linuxOSConfig.swapFileSizeMB`,
    'needs kubeletConfig.failSwapOn: false',
  );
  const range = linux.sysctls?.netIpv4IPLocalPortRange;
  const [first = NaN, last = NaN] = /^\d+ \d+$/.test(range ?? '') ? (range ?? '').split(' ').map(Number) : [];
  const fits = first >= 1024 && first <= 60_999 && last >= Math.max(first, 32_768) && last <= 65_000;
  const message = 'must be a first port from 1024 to 60999 and a last one from 32768 to 65000';
  yield* when(range && !fits, `${at}.linuxOSConfig.sysctls.netIpv4IPLocalPortRange`, message);
}

const SET_ONCE = ['name', 'subnetName', 'enableFIPS', 'enableEncryptionAtHost'];
const MUTABLE = [
  ...['mode', 'scaling', 'nodeLabels', 'taints', 'additionalTags', 'scaleDownMode', 'spotMaxPrice'],
  ...['asoManagedClustersAgentPoolPatches', 'providerIDList'],
];

export function* agentPoolUpdateProblems(old: AgentPoolSpec, updated: AgentPoolSpec, at: string): Problems {
  const sorted = (spec: AgentPoolSpec): AgentPoolSpec => ({
    ...spec,
    availabilityZones: spec.availabilityZones?.toSorted(),
  });
  const update = { old: sorted(old), updated: sorted(updated), at };
  yield* immutable(
    update,
    Object.keys(agentPoolSchema.shape).filter((name) => ![...MUTABLE, ...SET_ONCE].includes(name)),
  );
  yield* immutableOnceSet(update, SET_ONCE);
}
