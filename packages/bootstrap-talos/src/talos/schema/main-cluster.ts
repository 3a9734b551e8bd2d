import { base64, by, duration, encodedPair, extraArgs, flag, int, text, textMap } from './common.ts';
import { always, embedded, freeForm, keyed, replaced, type Fields } from './types.ts';

export const resources = { requests: freeForm, limits: freeForm };

const staticPod: Fields = {
  image: text,
  extraArgs,
  extraVolumes: [{ hostPath: always(text), mountPath: always(text), readonly: { ...flag, zero: false } }],
  env: textMap,
  resources,
};

/** `cluster` in the main document, with the fields that newer versions deprecate but still accept. */
export const cluster: Fields = {
  id: text,
  secret: text,
  controlPlane: { endpoint: text, localAPIServerPort: int },
  clusterName: text,
  network: {
    cni: { name: text, urls: [text], flannel: { extraArgs: [text], kubeNetworkPoliciesEnabled: flag } },
    dnsDomain: always(text),
    podSubnets: always(replaced([text])),
    serviceSubnets: always(replaced([text])),
  },
  token: text,
  aescbcEncryptionSecret: text,
  secretboxEncryptionSecret: text,
  ca: encodedPair,
  acceptedCAs: [{ crt: always(base64) }],
  aggregatorCA: encodedPair,
  serviceAccount: replaced({ key: always(base64) }),
  apiServer: {
    ...staticPod,
    certSANs: [text],
    disablePodSecurityPolicy: flag,
    admissionControl: keyed(by('name'), { name: always(text), configuration: always(freeForm) }),
    auditPolicy: replaced(freeForm),
    authorizationConfig: [{ type: always(text), name: always(text), webhook: freeForm }],
  },
  controllerManager: staticPod,
  proxy: { disabled: flag, image: text, mode: text, extraArgs },
  scheduler: { ...staticPod, config: freeForm },
  discovery: {
    enabled: flag,
    registries: always(
      embedded({
        kubernetes: always(embedded({ disabled: flag })),
        service: always(embedded({ disabled: flag, endpoint: text })),
      }),
    ),
  },
  etcd: { image: text, ca: encodedPair, extraArgs, subnet: text, advertisedSubnets: [text], listenSubnets: [text] },
  coreDNS: { disabled: flag, image: text },
  externalCloudProvider: { enabled: flag, manifests: [text] },
  extraManifests: [text],
  extraManifestHeaders: textMap,
  inlineManifests: [{ name: always(text), contents: always(text) }],
  adminKubeconfig: { certLifetime: duration },
  allowSchedulingOnMasters: flag,
  allowSchedulingOnControlPlanes: flag,
};
