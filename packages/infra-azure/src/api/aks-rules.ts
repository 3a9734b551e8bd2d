import type { Cluster } from '@pentad/shared-runtime/cluster-api';
import { valueAt } from '@pentad/shared-runtime/data';
import { isResourceId } from '../arm/id.ts';
import { asCluster } from './aks-defaults.ts';
import type { AksExtensionSpec, ControlPlaneSpec } from './aks-spec.ts';
import { isCidr, within } from './cidr.ts';
import { subnetProblems } from './cluster-validation.ts';
import { immutable, immutableOnceSet, outside, repeats, when, type Problems } from './problems.ts';
import { isEncodedKey } from './ssh-key.ts';
import { isNewer } from './versions.ts';

const MAX_ENTRIES = 100;

export function* controlPlaneProblems(spec: ControlPlaneSpec, at: string): Problems {
  const { version, dnsPrefix, sshPublicKey, identity, fleetsMember, extensions = [], virtualNetwork } = spec;
  if (Math.max(extensions.length, virtualNetwork?.subnet?.privateEndpoints?.length ?? 0) > MAX_ENTRIES) {
    yield { field: at, message: `may have at most ${MAX_ENTRIES} extensions and ${MAX_ENTRIES} private endpoints` };
    return;
  }
  yield* when(version && !/^v\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(version), `${at}.version`, 'must be like v1.34.3');
  const badPrefix = dnsPrefix && !/^[a-z\d][a-z\d-]{0,52}[a-z\d]$/i.test(dnsPrefix);
  yield* when(badPrefix, `${at}.dnsPrefix`, 'must be 2 to 54 letters, digits and inner dashes');
  yield* when(
    sshPublicKey && !isEncodedKey(sshPublicKey),
    `${at}.sshPublicKey`,
    'must be an SSH public key, encoded in base64',
  );
  const badMember = fleetsMember?.name && !/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(fleetsMember.name);
  yield* when(badMember, `${at}.fleetsMember.name`, 'must be a DNS label');
  const mismatch = (identity?.type === 'UserAssigned') !== Boolean(identity?.userAssignedIdentityResourceID);
  yield* when(
    mismatch,
    `${at}.identity.userAssignedIdentityResourceID`,
    'must be set for UserAssigned, and only for that',
  );
  yield* when(spec.disableLocalAccounts && !spec.aadProfile, `${at}.disableLocalAccounts`, 'needs an aadProfile');
  yield* networkProblems(spec, at);
  yield* accessProblems(spec, at);
  yield* securityProblems(spec, `${at}.securityProfile`);
  yield* autoscalerProblems(spec, `${at}.autoscalerProfile`);
  yield* repeats(
    extensions.map(({ name }) => name.toLowerCase()),
    `${at}.extensions`,
  );
  for (const [index, each] of extensions.entries()) yield* extensionProblems(each, `${at}.extensions[${index}]`);
}

function* networkProblems(spec: ControlPlaneSpec, at: string): Problems {
  const { networkPlugin, networkPluginMode, networkPolicy, networkDataplane, loadBalancerProfile: profile = {} } = spec;
  const cluster = asCluster(spec, 'resourceGroupName');
  yield* when(!isCidr(spec.virtualNetwork?.cidrBlock ?? ''), `${at}.virtualNetwork.cidrBlock`, 'must be a CIDR');
  for (const subnet of cluster.networkSpec.subnets) {
    yield* subnetProblems(subnet, {
      at: `${at}.virtualNetwork.subnet`,
      isInVnet: within(cluster.networkSpec.vnet.cidrBlocks),
    });
  }
  const overlay = networkPluginMode === 'overlay';
  yield* when(overlay && networkPlugin === 'kubenet', `${at}.networkPluginMode`, 'cannot be overlay with kubenet');
  const halfCilium = networkDataplane === 'cilium' && !(overlay && networkPolicy === 'cilium');
  yield* when(halfCilium, `${at}.networkDataplane`, 'cilium needs networkPluginMode overlay and networkPolicy cilium');
  yield* when(
    networkPolicy === 'cilium' && networkDataplane === 'azure',
    `${at}.networkPolicy`,
    'cilium needs networkDataplane cilium',
  );
  const field = `${at}.loadBalancerProfile`;
  const kinds = [profile.managedOutboundIPs, profile.outboundIPs?.length, profile.outboundIPPrefixes?.length].filter(
    Boolean,
  );
  yield* when(kinds.length > 1, field, 'may have only one of managedOutboundIPs, outboundIPs and outboundIPPrefixes');
  yield* outside(profile.managedOutboundIPs, [1, 100], `${field}.managedOutboundIPs`);
  yield* outside(profile.allocatedOutboundPorts, [0, 64_000], `${field}.allocatedOutboundPorts`);
  yield* outside(profile.idleTimeoutInMinutes, [4, 120], `${field}.idleTimeoutInMinutes`);
}

function* accessProblems({ apiServerAccessProfile: access = {} }: ControlPlaneSpec, at: string): Problems {
  const field = `${at}.apiServerAccessProfile`;
  for (const range of access.authorizedIPRanges ?? [])
    yield* when(!isCidr(range), `${field}.authorizedIPRanges`, `"${range}" is not a CIDR`);
  const zone = access.privateDNSZone;
  if (!zone || ['System', 'None'].includes(zone)) return;
  const isZone = isResourceId(zone) && /\/([a-z\d-]{1,32}\.)?private(link)?\.[a-z\d]+\.azmk8s\.io$/i.test(zone);
  const message = 'must be System, None, or on a private cluster the ID of a zone privatelink.<region>.azmk8s.io';
  yield* when(!isZone || !access.enablePrivateCluster, `${field}.privateDNSZone`, message);
}

function* securityProblems(
  { securityProfile = {}, identity, oidcIssuerProfile }: ControlPlaneSpec,
  at: string,
): Problems {
  const { azureKeyVaultKms: kms, workloadIdentity } = securityProfile;
  yield* when(kms && identity?.type !== 'UserAssigned', `${at}.azureKeyVaultKms`, 'needs a UserAssigned identity');
  const mismatch = kms && (kms.keyVaultNetworkAccess === 'Private') !== Boolean(kms.keyVaultResourceID);
  yield* when(
    mismatch,
    `${at}.azureKeyVaultKms.keyVaultResourceID`,
    'must be set for Private access, and only for that',
  );
  yield* when(
    workloadIdentity?.enabled && !oidcIssuerProfile?.enabled,
    `${at}.workloadIdentity`,
    'needs the OIDC issuer',
  );
}

function* autoscalerProblems({ autoscalerProfile: profile = {} }: ControlPlaneSpec, at: string): Problems {
  const limits = { maxEmptyBulkDelete: Infinity, maxTotalUnreadyPercentage: 100, scaleDownUtilizationThreshold: 1 };
  for (const [name, high] of Object.entries(limits)) {
    const value = Number(valueAt(profile, [name]) ?? 0);
    yield* when(
      !(value >= 0 && value <= high),
      `${at}.${name}`,
      `must be a number from 0${high < Infinity ? ` to ${high}` : ''}`,
    );
  }
  const isDuration = /^(\d+(\.\d+)?(ms|s|m|h))+$/.test(profile.newPodScaleUpDelay ?? '0s');
  yield* when(!isDuration, `${at}.newPodScaleUpDelay`, 'must be a duration, such as 30s');
}

function* extensionProblems({ version, autoUpgradeMinorVersion, scope }: AksExtensionSpec, at: string): Problems {
  yield* when(version && autoUpgradeMinorVersion !== false, `${at}.version`, 'needs autoUpgradeMinorVersion: false');
  if (!scope) return;
  const [own, other] =
    scope.scopeType === 'Cluster'
      ? (['releaseNamespace', 'targetNamespace'] as const)
      : (['targetNamespace', 'releaseNamespace'] as const);
  yield* when(!scope[own] || scope[other], `${at}.scope`, `${scope.scopeType} needs ${own}, and takes no ${other}`);
}

/** The Cluster's ranges, which AKS takes one of each. */
export function* rangeProblems({ dnsServiceIP }: ControlPlaneSpec, cluster: Cluster): Problems {
  const { pods, services } = cluster.spec?.clusterNetwork ?? {};
  for (const [name, blocks = []] of Object.entries({ pods: pods?.cidrBlocks, services: services?.cidrBlocks })) {
    yield* when(blocks.length > 1, `Cluster.spec.clusterNetwork.${name}`, 'may have only one range');
  }
  const fits = dnsServiceIP?.endsWith('.10') && within(services?.cidrBlocks)(dnsServiceIP);
  yield* when(dnsServiceIP && !fits, 'spec.dnsServiceIP', "must lie in the Cluster's service range, and end in .10");
}

const FIXED = [
  ...[
    'subscriptionID',
    'location',
    'dnsServiceIP',
    'networkPlugin',
    'networkPolicy',
    'networkDataplane',
    'loadBalancerSKU',
    'outboundType',
  ],
  ...['cidrBlock', 'subnet.name', 'subnet.cidrBlock'].map((name) => `virtualNetwork.${name}`),
  ...['enablePrivateCluster', 'enablePrivateClusterPublicFQDN', 'privateDNSZone'].map(
    (name) => `apiServerAccessProfile.${name}`,
  ),
];
const FIXED_IN_OBJECTS = ['azureEnvironment', 'sshPublicKey', 'dnsPrefix', 'httpProxyConfig', 'virtualNetwork.name'];
/** Without the cluster's label at creation, the controller fills these in. */
const FIXED_ONCE_NAMED = ['resourceGroupName', 'nodeResourceGroupName', 'virtualNetwork.resourceGroup'];
const NEVER_REMOVED = [
  'autoUpgradeProfile.upgradeChannel',
  ...['azureKeyVaultKms', 'defender', 'imageCleaner', 'workloadIdentity'].map((name) => `securityProfile.${name}`),
];
const TURN_OFF = 'cannot be removed, since AKS would keep it: turn it off';

export function* controlPlaneUpdateProblems(old: ControlPlaneSpec, updated: ControlPlaneSpec, at: string): Problems {
  const update = { old, updated, at };
  const isObject = at === 'spec';
  yield* immutable(update, [...FIXED, ...(isObject ? FIXED_IN_OBJECTS : [])]);
  yield* immutableOnceSet(update, [
    'disableLocalAccounts',
    ...(isObject ? FIXED_ONCE_NAMED : []),
    ...(updated.fleetsMember ? ['fleetsMember.name'] : []),
  ]);
  yield* when(isNewer(old.version, updated.version), `${at}.version`, `cannot fall below ${old.version}`);
  yield* when(
    old.oidcIssuerProfile?.enabled && !updated.oidcIssuerProfile?.enabled,
    `${at}.oidcIssuerProfile`,
    'cannot be turned off',
  );
  const keepsEntra = updated.aadProfile?.managed && updated.aadProfile.adminGroupObjectIDs.length > 0;
  yield* when(
    old.aadProfile?.managed && old.aadProfile.adminGroupObjectIDs.length > 0 && !keepsEntra,
    `${at}.aadProfile`,
    'must stay managed, with at least one group',
  );
  const addsOverlay = !old.networkPluginMode && updated.networkPluginMode && old.networkPolicy;
  yield* when(addsOverlay, `${at}.networkPluginMode`, 'cannot become overlay under a networkPolicy');
  for (const path of NEVER_REMOVED) {
    yield* when(valueAt(old, path.split('.')) && !valueAt(updated, path.split('.')), `${at}.${path}`, TURN_OFF);
  }
  const addons = new Set(updated.addonProfiles?.map(({ name }) => name));
  for (const { name } of old.addonProfiles ?? [])
    yield* when(!addons.has(name), `${at}.addonProfiles`, `${name} ${TURN_OFF}`);
  for (const [index, extension] of (updated.extensions ?? []).entries()) {
    const before = {
      old: old.extensions?.find(({ name }) => name === extension.name),
      updated: extension,
      at: `${at}.extensions[${index}]`,
    };
    yield* immutableOnceSet(before, ['extensionType', 'plan', 'scope', 'releaseTrain', 'version', 'identity']);
  }
}
