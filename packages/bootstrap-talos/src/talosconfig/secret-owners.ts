import {
  annotate,
  beside,
  controllerOf,
  controllerReference,
  edit,
  encodeSecretData,
  ensureOwner,
  holdWhileNeeded,
  isDeleting,
  neededBy,
  Secret,
  type Draft,
  type KubeObject,
  type ObjectRef,
  type OwnerReference,
  type Reconciler,
} from '@pentad/shared-runtime';
import { CLUSTER_NAME_LABEL, referenced, type Cluster } from '@pentad/shared-runtime/cluster-api';
import { ANNOTATIONS, GROUP, KEYS_FINALIZER, SECRET_SUFFIXES, VELERO_LABEL } from '../api/names.ts';
import { TalosConfig } from '../api/resources.ts';
import type { Lookups } from './lookups.ts';
import type { Scope } from './scope.ts';
import { secretOf } from './subject.ts';

/** A config is named in the version that every release serves, or the collector would fail after a way back. */
export function referenceTo(controller: KubeObject): OwnerReference {
  const reference = controllerReference(controller);
  return controller.kind === TalosConfig.kind ? { ...reference, apiVersion: `${GROUP}/v1alpha3` } : reference;
}

interface SecretContents {
  ref: ObjectRef;
  controller: KubeObject;
  data: Record<string, string>;
  annotations?: Record<string, string>;
}

export function draftSecret(cluster: Cluster, { ref, controller, data, annotations }: SecretContents): Draft<Secret> {
  const labels = { [CLUSTER_NAME_LABEL]: cluster.metadata.name };
  const ownerReferences = [referenceTo(controller)];
  return {
    metadata: { ...ref, labels, annotations: { ...annotations, [ANNOTATIONS.generated]: 'true' }, ownerReferences },
    data: encodeSecretData(data),
  };
}

/** Whether a bootstrap provider made it, as opposed to a user who wants it to outlive the Cluster. */
export function isGenerated({ metadata: { name, labels = {}, annotations = {} } }: KubeObject): boolean {
  if (ANNOTATIONS.generated in annotations) return annotations[ANNOTATIONS.generated] !== 'false';
  const mayBeBrought = [SECRET_SUFFIXES.bundle, SECRET_SUFFIXES.authority].some((suffix) => name.endsWith(suffix));
  return CLUSTER_NAME_LABEL in labels && (!mayBeBrought || VELERO_LABEL in labels);
}

/** A restore strips owners. Without one a Secret outlives its cluster, and is then handed to a namesake. */
export async function restoreOwners({ config, cluster, owner, lookups, run }: Scope): Promise<void> {
  const roles = ['bundle', 'authority', 'clientConfig'] as const;
  const owned = [
    ...roles.map((role) => [secretOf(cluster, role), cluster] as const),
    [secretOf(owner, 'data'), config] as const,
  ];
  for (const [ref, controller] of owned) {
    const secret = lookups.secrets.informer.get(ref);
    if (!secret || isDeleting(secret) || isDeleting(controller)) continue;
    const current = controllerOf(secret);
    const isOurs = current ? controller === config && current.uid === config.metadata.uid : isGenerated(secret);
    if (isOurs) await ensureOwner(run.client, { kind: Secret, object: secret }, referenceTo(controller));
    else if (!current && secret.metadata.labels?.[CLUSTER_NAME_LABEL] !== undefined) {
      // After a restore by Velero, nothing else would tell a user's Secret from one that the Go provider made.
      await edit(run.client, { kind: Secret, object: secret }, (copy) =>
        annotate(copy, ANNOTATIONS.generated, 'false'),
      );
    }
  }
}

/** A deleted namespace takes all Secrets at once, while a machine that cannot be deleted yet still needs the keys. */
export function holdKeys({ machines, secrets }: Lookups): Reconciler<KubeObject> {
  const needs = neededBy(machines, (machine) => {
    const { clusterName, bootstrap } = machine.spec;
    const isServed =
      Boolean(bootstrap.dataSecretName) && referenced(machine, bootstrap.configRef, TalosConfig).length > 0;
    return isServed ? [beside(machine, clusterName + SECRET_SUFFIXES.bundle)] : [];
  });
  return holdWhileNeeded({ finalizer: KEYS_FINALIZER, held: secrets.informer, needs: [needs] });
}
