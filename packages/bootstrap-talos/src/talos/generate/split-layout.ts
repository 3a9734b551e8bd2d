import type { JsonObject } from '@pentad/shared-runtime/data';
import type { SecretsBundle } from '../bundle.ts';
import { AUDIT_POLICY, NO_LOAD_BALANCER_LABEL, POD_SECURITY } from './policies.ts';
import type { Settings } from './settings.ts';

const CONTROL_PLANE_ROLE = 'node-role.kubernetes.io/control-plane';

/** The documents into which Talos 1.14 splits most of the main one. */
export function splitLayout(settings: Settings): JsonObject[] {
  const { bundle, isControlPlane } = settings;
  const { crt: cert, key } = bundle.certs.k8s;
  return [
    ...discoveryDocuments(bundle),
    { kind: 'ResolverConfig', hostDNS: { enabled: true, forwardKubeDNSToHost: true } },
    { kind: 'VolumeConfig', name: 'EPHEMERAL', mount: { secure: true } },
    { kind: 'FilesystemTrimConfig', interval: '168h0m0s' },
    { kind: 'SecurityProfileConfig', workloadIsolation: true },
    { kind: 'HostnameConfig', auto: 'stable' },
    { kind: 'KubeClusterConfig', clusterName: settings.clusterName, endpoint: settings.url },
    {
      kind: 'KubeNodeConfig',
      nodeIP: {},
      ...(isControlPlane && {
        labels: { [CONTROL_PLANE_ROLE]: '', ...NO_LOAD_BALANCER_LABEL },
        taints: { [CONTROL_PLANE_ROLE]: 'NoSchedule' },
      }),
    },
    { kind: 'KubeletConfig', image: settings.images.kubelet, config: {}, defaultRuntimeSeccompProfileEnabled: true },
    { kind: 'KubeNetworkConfig', ...settings.network },
    { kind: 'KubeAPIServerCAConfig', ...(isControlPlane ? { issuingCA: { cert, key } } : { acceptedCAs: [cert] }) },
    { kind: 'KubePrismConfig', port: 7445 },
    ...(isControlPlane ? controlPlaneDocuments(settings) : []),
  ];
}

function discoveryDocuments({ cluster }: SecretsBundle): JsonObject[] {
  if (!cluster) return [];
  return [
    { kind: 'DiscoveryServiceConfig', name: 'default', endpoint: 'https://discovery.talos.dev/' },
    { kind: 'DiscoveryIdentityConfig', clusterID: cluster.id, clusterSecret: cluster.secret },
  ];
}

function controlPlaneDocuments({ bundle, images, url }: Settings): JsonObject[] {
  const { k8saggregator, k8sserviceaccount } = bundle.certs;
  const conditions = ['/livez', '/readyz', '/healthz'].map((path) => ({ path }));
  return [
    { kind: 'KubeAggregatorCAConfig', issuingCA: { cert: k8saggregator.crt, key: k8saggregator.key } },
    { kind: 'KubeAdmissionControlConfig', ...POD_SECURITY },
    { kind: 'KubeAuditPolicyConfig', configuration: AUDIT_POLICY },
    { kind: 'KubeAuthenticationConfig', configuration: { anonymous: { conditions, enabled: true }, jwt: [] } },
    { kind: 'KubeAuthorizerConfig', name: 'node', type: 'Node' },
    { kind: 'KubeAuthorizerConfig', name: 'rbac', type: 'RBAC' },
    ...encryptionDocuments(bundle),
    { kind: 'KubeServiceAccountConfig', issuer: { privateKey: k8sserviceaccount.key, issuerURL: url } },
    { kind: 'KubeAPIServerConfig', image: images.apiServer },
    { kind: 'KubeControllerManagerConfig', image: images.controllerManager },
    { kind: 'KubeSchedulerConfig', image: images.scheduler, config: {} },
    { kind: 'KubeProxyConfig', image: images.proxy, config: {} },
    { kind: 'KubeFlannelCNIConfig', backendType: 'vxlan', backendPort: 4789 },
    { kind: 'KubeCoreDNSConfig', enabled: true },
  ];
}

/** etcd stores a key's name beside each value, so the names are those that Talos has always used. */
function encryptionDocuments({ secrets }: SecretsBundle): JsonObject[] {
  const providers = [
    { cipher: 'secretbox', name: 'key2', secret: secrets.secretboxencryptionsecret },
    { cipher: 'aescbc', name: 'key1', secret: secrets.aescbcencryptionsecret },
  ].flatMap(({ cipher, ...key }) => (key.secret ? [{ [cipher]: { keys: [key] } }] : []));
  if (providers.length === 0) return [];
  return [{ kind: 'KubeEtcdEncryptionConfig', config: { resources: [{ providers, resources: ['secrets'] }] } }];
}
