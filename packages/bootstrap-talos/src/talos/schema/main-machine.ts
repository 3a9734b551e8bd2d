import { base64, duration, encodedPair, extraArgs, flag, int, size, text, textMap, uint32 } from './common.ts';
import { machineNetwork } from './main-network.ts';
import { always, embedded, freeForm, map, type Fields } from './types.ts';

const idMapping = { containerID: always(uint32), hostID: always(uint32), size: always(uint32) };

const kubelet: Fields = {
  image: text,
  clusterDNS: [text],
  extraArgs,
  extraMounts: [
    {
      destination: always(text),
      type: text,
      source: text,
      options: [text],
      uidMappings: [idMapping],
      gidMappings: [idMapping],
    },
  ],
  extraConfig: freeForm,
  credentialProviderConfig: freeForm,
  defaultRuntimeSeccompProfileEnabled: flag,
  registerWithFQDN: flag,
  nodeIP: { validSubnets: [text] },
  skipNodeRegistration: flag,
  disableManifestsDirectory: flag,
};

const install: Fields = {
  disk: text,
  diskSelector: {
    size: text,
    name: text,
    model: text,
    serial: text,
    modalias: text,
    uuid: text,
    wwid: text,
    type: text,
    busPath: text,
  },
  extraKernelArgs: [text],
  image: text,
  extensions: [{ image: always(text) }],
  bootloader: flag,
  wipe: flag,
  legacyBIOSSupport: flag,
  grubUseUKICmdline: flag,
};

export const registryAuth = { username: text, password: text, auth: text, identityToken: text };

const registries = embedded({
  mirrors: map({ endpoints: always([text]), overridePath: flag, skipFallback: flag }),
  config: map({ tls: { clientIdentity: encodedPair, ca: base64, insecureSkipVerify: flag }, auth: registryAuth }),
});

export const encryptionKey: Fields = {
  slot: always(int),
  static: { passphrase: text },
  nodeID: {},
  kms: { endpoint: always(text) },
  tpm: { checkSecurebootStatusOnEnroll: flag },
};

export const encryption: Fields = {
  provider: always(text),
  keys: always([encryptionKey]),
  cipher: text,
  keySize: uint32,
  blockSize: uint32,
  options: [text],
};

export const hostDNS = { enabled: flag, forwardKubeDNSToHost: flag, resolveMemberNames: flag };
export const talosAPIAccess: Fields = { allowedRoles: [text], allowedKubernetesNamespaces: [text] };

const features: Fields = {
  rbac: flag,
  stableHostname: flag,
  kubernetesTalosAPIAccess: { enabled: flag, ...talosAPIAccess },
  apidCheckExtKeyUsage: flag,
  diskQuotaSupport: flag,
  kubePrism: { enabled: flag, port: int },
  hostDNS,
  imageCache: { localEnabled: flag },
  nodeAddressSortAlgorithm: text,
};

/** `machine` in the main document, with the fields that newer versions deprecate but still accept. */
export const machine: Fields = {
  type: always(text),
  token: always(text),
  ca: encodedPair,
  acceptedCAs: [{ crt: always(base64) }],
  certSANs: always([text]),
  controlPlane: { controllerManager: { disabled: flag }, scheduler: { disabled: flag } },
  kubelet,
  pods: [freeForm],
  network: machineNetwork,
  disks: [{ device: text, partitions: [{ size, mountpoint: text }] }],
  install,
  files: [{ content: always(text), permissions: always(uint32), path: always(text), op: always(text) }],
  env: textMap,
  time: { disabled: flag, servers: [text], bootTimeout: duration },
  sysctls: textMap,
  sysfs: textMap,
  registries,
  systemDiskEncryption: { state: encryption, ephemeral: encryption },
  features,
  udev: { rules: [text] },
  logging: { destinations: always([{ endpoint: text, format: always(text), extraTags: textMap }]) },
  kernel: { modules: [{ name: always(text), parameters: [text] }] },
  seccompProfiles: [{ name: always(text), value: always(freeForm) }],
  baseRuntimeSpecOverrides: freeForm,
  nodeLabels: textMap,
  nodeAnnotations: textMap,
  nodeTaints: textMap,
};
