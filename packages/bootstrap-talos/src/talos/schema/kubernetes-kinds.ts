import { extraArgs, flag, int, pemPair, text, textMap } from './common.ts';
import { resources } from './main-cluster.ts';
import { talosAPIAccess } from './main-machine.ts';
import { always, freeForm, replaced, type Fields } from './types.ts';

const authority: Fields = { issuingCA: pemPair, acceptedCAs: [text] };
const component = { image: text, extraArgs, resources };
const wholeConfiguration = { configuration: replaced(freeForm) };

export const kubernetesKinds: Record<string, Fields> = {
  DiscoveryIdentityConfig: { clusterID: text, clusterSecret: text },
  DiscoveryServiceConfig: { name: text, endpoint: text },
  KubeAPIServerCAConfig: authority,
  KubeAPIServerConfig: { ...component, env: textMap, apiPort: int, certExtraSANs: [text], startupProbes: flag },
  KubeAdmissionControlConfig: { name: text, configuration: freeForm },
  KubeAggregatorCAConfig: authority,
  KubeAuditPolicyConfig: wholeConfiguration,
  KubeAuthenticationConfig: wholeConfiguration,
  KubeAuthorizerConfig: { name: text, type: text, webhook: freeForm },
  KubeClusterConfig: { clusterName: text, endpoint: text },
  KubeControllerManagerConfig: { enabled: flag, ...component, env: textMap },
  KubeCoreDNSConfig: { enabled: flag, image: text },
  KubeCredentialProviderConfig: wholeConfiguration,
  KubeEtcdEncryptionConfig: { config: freeForm },
  KubeExternalManifestConfig: { name: text, headers: textMap, url: text },
  KubeFlannelCNIConfig: {
    backendType: text,
    backendPort: int,
    backendMTU: int,
    backendExtraConfig: freeForm,
    resources,
    extraArgs: [text],
    kubeNetworkPoliciesEnabled: flag,
  },
  KubeInlineManifestConfig: { name: text, manifest: text },
  KubeNetworkConfig: {
    dnsDomain: text,
    podSubnets: replaced([text]),
    serviceSubnets: replaced([text]),
    nodeCIDRMaskSizeIPv4: int,
    nodeCIDRMaskSizeIPv6: int,
  },
  KubeNodeConfig: {
    skipNodeRegistration: flag,
    registerWithFQDN: flag,
    nodeIP: { validSubnets: [text] },
    labels: textMap,
    annotations: textMap,
    taints: textMap,
  },
  KubePrismConfig: { port: int, tlsServerName: text },
  KubeProxyConfig: { enabled: flag, ...component, mode: text, config: always(freeForm) },
  KubeSchedulerConfig: { enabled: flag, ...component, env: textMap, config: always(freeForm) },
  KubeServiceAccountConfig: {
    issuer: { privateKey: text, issuerURL: text },
    accepted: { publicKeys: [text], issuers: [text], audiences: [text] },
  },
  KubeStaticPodConfig: { name: text, pod: replaced(freeForm) },
  KubeTalosAPIAccessConfig: talosAPIAccess,
  KubeletConfig: {
    image: text,
    config: always(freeForm),
    extraArgs,
    clusterDNS: [text],
    defaultRuntimeSeccompProfileEnabled: flag,
  },
};
