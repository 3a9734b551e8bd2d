import { isJsonObject, isList, type JsonObject } from '@pentad/shared-runtime/data';
import { isAtLeast, type Contract } from '../contract.ts';
import type { Path } from '../error.ts';
import { UNKNOWN_KIND } from '../schema/kinds.ts';
import type { ObjectType, Type } from '../schema/types.ts';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** What each version added, matched by how the path ends. Anything older passes at any version, as nodes get upgraded. */
const ADDED: Record<string, string[]> = {
  'v1.13': words(`
    BlackholeRouteConfig EnvironmentConfig ExternalVolumeConfig ImageVerificationConfig KubeSpanConfig
    RoutingRuleConfig TCPProbeConfig VRFConfig
    UserVolumeConfig.mount VolumeConfig.mount mount.disableAccessTime mount.secure flannel.kubeNetworkPoliciesEnabled
    filters.excludeAdvertisedNetworks`),
  'v1.14': words(`
    BGPInstanceConfig CRIBaseRuntimeSpecConfig CRICustomizationConfig ContainerConfig DiscoveryIdentityConfig
    DiscoveryServiceConfig EtcFileConfig FilesystemScrubConfig FilesystemTrimConfig HTTPProbeConfig ImageCacheConfig
    KernelModuleConfig KubeAPIServerCAConfig KubeAPIServerConfig KubeAdmissionControlConfig KubeAggregatorCAConfig
    KubeAuditPolicyConfig KubeAuthenticationConfig KubeAuthorizerConfig KubeClusterConfig KubeControllerManagerConfig
    KubeCoreDNSConfig KubeCredentialProviderConfig KubeEtcdEncryptionConfig KubeExternalManifestConfig
    KubeFlannelCNIConfig KubeInlineManifestConfig KubeNetworkConfig KubeNodeConfig KubePrismConfig KubeProxyConfig
    KubeSchedulerConfig KubeServiceAccountConfig KubeStaticPodConfig KubeTalosAPIAccessConfig KubeletConfig
    LVMLogicalVolumeConfig LVMVolumeGroupConfig RAIDArrayConfig SecurityProfileConfig SysctlConfig SysfsConfig
    UdevRulesConfig UnattendedInstallConfig VethConfig
    DHCPv4Config.ignoreRoutes BondConfig.primary ResolverConfig.hostDNS nameservers.protocol nameservers.tlsServerName
    ntp.useNTS encryption.allowDiscards filesystem.xfs VolumeConfig.filesystem
    ExistingVolumeConfig.scrub UserVolumeConfig.scrub VolumeConfig.scrub
    ExistingVolumeConfig.trim UserVolumeConfig.trim VolumeConfig.trim`),
};
const SINCE = new Map(
  Object.entries(ADDED).flatMap(([version, names]) => names.map((name) => [name, version] as const)),
);

export interface Novelty {
  path: Path;
  /** Absent for a name that no version which we know has. */
  since?: string;
}

/** The kinds and fields of a document that Talos `version` does not know. */
export function* noveltiesIn(body: JsonObject, type: ObjectType, version: Contract): Generator<Novelty> {
  const kind = typeof body.kind === 'string' ? body.kind : '';
  const since = SINCE.get(kind);
  if (type === UNKNOWN_KIND) yield { path: [] };
  else if (since && !isAtLeast(version, since)) yield { path: [], since };
  else yield* walk(body, type, { path: [], parent: kind, version });
}

function* walk(
  value: unknown,
  type: Type,
  place: { path: Path; parent: string; version: Contract },
): Generator<Novelty> {
  const { path, parent, version } = place;
  if (type.form === 'list' && isList(value)) {
    for (const [index, item] of value.entries()) yield* walk(item, type.item, { ...place, path: [...path, index] });
  }
  if (!isJsonObject(value) || (type.form !== 'object' && !(type.form === 'map' && type.value.form === 'object')))
    return;
  for (const [name, child] of Object.entries(value)) {
    const field = type.form === 'map' ? type.value : type.fields.get(name);
    const since = SINCE.get(`${parent}.${name}`);
    if (!field) yield { path: [...path, name] };
    else if (since && !isAtLeast(version, since)) yield { path: [...path, name], since };
    else yield* walk(child, field, { path: [...path, name], parent: name, version });
  }
}
