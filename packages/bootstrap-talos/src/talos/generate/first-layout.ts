import type { JsonObject } from '@pentad/shared-runtime/data';
import { encodePair, toBase64, type CertificateAndKey } from '../pem.ts';
import type { Settings } from './settings.ts';

/** The main document as Talos 1.0 has it, which every later contract changes. */
export function firstLayout(settings: Settings): JsonObject {
  const { bundle, images, isControlPlane } = settings;
  const { certs, secrets } = bundle;
  const authority = ({ crt, key }: CertificateAndKey): CertificateAndKey =>
    encodePair({ crt, key: isControlPlane ? key : '' });
  return {
    version: 'v1alpha1',
    debug: false,
    persist: true,
    machine: {
      type: settings.type,
      token: bundle.trustdinfo.token,
      ca: authority(certs.os),
      certSANs: [],
      kubelet: { image: images.kubelet },
      network: {},
      install: { wipe: false },
      features: { rbac: true },
    },
    cluster: {
      ...bundle.cluster,
      controlPlane: { endpoint: settings.url },
      network: settings.network,
      token: secrets.bootstraptoken,
      ca: authority(certs.k8s),
      // Talos refuses discovery without a cluster identity.
      discovery: { enabled: bundle.cluster !== undefined, registries: { kubernetes: {}, service: {} } },
      ...(isControlPlane && {
        clusterName: settings.clusterName,
        aescbcEncryptionSecret: secrets.aescbcencryptionsecret || undefined,
        // Whatever the contract, leaving out the bundle's only key would turn encryption at rest off.
        secretboxEncryptionSecret: secrets.aescbcencryptionsecret ? undefined : secrets.secretboxencryptionsecret,
        aggregatorCA: authority(certs.k8saggregator),
        serviceAccount: { key: toBase64(certs.k8sserviceaccount.key) },
        apiServer: { image: images.apiServer, certSANs: [settings.host], disablePodSecurityPolicy: true },
        controllerManager: { image: images.controllerManager },
        proxy: { image: images.proxy },
        scheduler: { image: images.scheduler },
        etcd: { ca: authority(certs.etcd) },
      }),
    },
  };
}
