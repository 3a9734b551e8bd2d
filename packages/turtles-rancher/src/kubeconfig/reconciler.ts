import {
  beside,
  Failure,
  findOwner,
  Secret,
  type KubeObject,
  type Manager,
  type OwnerReference,
  type Reconciler,
} from '@pentad/shared-runtime';
import { CLUSTER_NAME_LABEL, kubeconfigSecretName } from '@pentad/shared-runtime/cluster-api';
import { ProvisioningCluster } from '../rancher/kinds.ts';

/** The provisioning Cluster that owns a kubeconfig Secret which Cluster API cannot see yet. */
function ownerToLabelFor(secret: KubeObject): OwnerReference | undefined {
  const { name, labels } = secret.metadata;
  if (!name.endsWith(kubeconfigSecretName('')) || labels?.[CLUSTER_NAME_LABEL] !== undefined) return undefined;
  return findOwner(secret, ProvisioningCluster);
}

/** Cluster API caches only Secrets that carry their cluster's name, which older Ranchers leave off. */
export function kubeconfigReconciler(manager: Manager): Reconciler<KubeObject> {
  return {
    name: 'rancher-kubeconfig',
    for: manager.metadataInformer(Secret),
    when: (_, secret) => ownerToLabelFor(secret) !== undefined,
    ignore: (secret) => !ownerToLabelFor(secret),
    watchFilter: false,
    backoff: { baseMs: 100, maxMs: 60_000 },
    async reconcile({ object: secret, client }) {
      const name = ownerToLabelFor(secret)?.name ?? '';
      const owner = await client.find(ProvisioningCluster, beside(secret, name));
      if (!owner) throw new Failure('OwnerNotFound', `Its owner, the provisioning Cluster ${name}, does not exist`);
      if (owner.spec?.rkeConfig) (secret.metadata.labels ??= {})[CLUSTER_NAME_LABEL] = name;
    },
  };
}
