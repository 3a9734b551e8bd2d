export const GROUP = 'bootstrap.cluster.x-k8s.io';

/** Never added, but old objects may still carry it. */
export const FINALIZER = 'talosconfig.bootstrap.cluster.x-k8s.io';

/** On a cluster's secrets bundle, while it has Machines. */
export const KEYS_FINALIZER = 'bootstrap-talos.pentad/keys';

export const VELERO_LABEL = 'velero.io/restore-name';

export const DATA_SECRET_AVAILABLE = 'DataSecretAvailable';
export const CLIENT_CONFIG_AVAILABLE = 'ClientConfigAvailable';

export const ANNOTATION_PREFIX = `talos.${GROUP}`;

/** Options are annotations because the Talos control plane provider rolls its Machines when `spec` changes shape. */
export const ANNOTATIONS = {
  patchSecrets: `${ANNOTATION_PREFIX}/patch-secrets`,
  controlPlanePatchSecrets: `${ANNOTATION_PREFIX}/control-plane-patch-secrets`,
  workerPatchSecrets: `${ANNOTATION_PREFIX}/worker-patch-secrets`,
  substitute: `${ANNOTATION_PREFIX}/substitute`,
  defaultTalosVersion: `${ANNOTATION_PREFIX}/default-talos-version`,
  nodeTalosVersion: `${ANNOTATION_PREFIX}/node-talos-version`,
  clientEndpoints: `${ANNOTATION_PREFIX}/client-endpoints`,
  reissueClientConfig: `${ANNOTATION_PREFIX}/reissue-client-config`,
  /** Written on a data Secret: the Talos version of its layout. On a bundle: the cluster's first default. */
  talosVersion: `${ANNOTATION_PREFIX}/talos-version`,
  /** Written on a pool's data Secret: the config and Kubernetes version that it was made for. */
  renderedFor: `${ANNOTATION_PREFIX}/rendered-for`,
  /** Written on a pool's data Secret: a digest of its patches from Secrets. */
  patchDigest: `${ANNOTATION_PREFIX}/patch-digest`,
  /** Written on each Secret that we make, so that it gets its owner back after a restore. */
  generated: `${ANNOTATION_PREFIX}/generated`,
} as const;

/** Each follows the name of a Cluster; `data` that of a Machine or MachinePool. */
export const SECRET_SUFFIXES = {
  bundle: '-talos',
  authority: '-ca',
  clientConfig: '-talosconfig',
  data: '-bootstrap-data',
} as const;
