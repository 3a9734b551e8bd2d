import { CustomResourceDefinition, Namespace, type OwnerReference } from '@pentad/shared-runtime';
import { isList } from '@pentad/shared-runtime/data';
import { CLUSTER_INDEXED_LABEL, CLUSTERCTL_LABEL, INJECT_CA_ANNOTATION, PROVIDER_LABEL } from '../api/names.ts';
import { Certificate, ClusterRoleBinding, RoleBinding, WEBHOOK_CONFIGURATIONS } from './kinds.ts';
import { clientConfigsOf, describeManifest, isKind, objectsAt, type Manifest } from './manifest.ts';
import { holdsUsersData } from './users-data.ts';

export interface Target {
  namespace: string;
  isNamespaced: (object: Manifest) => boolean;
}

/** Moves a bundle, and its references to itself, into another namespace. Its own Namespace is dropped. */
export function retarget(objects: readonly Manifest[], { namespace, isNamespaced }: Target): Manifest[] {
  const namespaces = objects.filter((object) => isKind(object, Namespace));
  if (namespaces.length > 1) {
    throw new Error(`it may hold one Namespace, but has ${namespaces.map(({ metadata }) => metadata.name).join(', ')}`);
  }
  return objects
    .filter((object) => !namespaces.includes(object))
    .map((original) => {
      const object = structuredClone(original);
      if (isKind(object, Certificate)) retargetHosts(object, namespace);
      if (isKind(object, RoleBinding, ClusterRoleBinding)) {
        for (const subject of objectsAt(object, 'subjects')) if (subject.namespace) subject.namespace = namespace;
      }
      if (isKind(object, CustomResourceDefinition, ...WEBHOOK_CONFIGURATIONS)) retargetWebhooks(object, namespace);
      object.metadata.namespace = isNamespaced(object) ? namespace : undefined;
      return object;
    });
}

function retargetHosts(certificate: Manifest, namespace: string): void {
  const old = `.${certificate.metadata.namespace ?? ''}.`;
  for (const spec of objectsAt(certificate, 'spec')) {
    if (isList(spec.dnsNames)) spec.dnsNames = spec.dnsNames.map((host) => String(host).replace(old, `.${namespace}.`));
  }
}

function retargetWebhooks(object: Manifest, namespace: string): void {
  for (const config of clientConfigsOf(object)) {
    for (const service of objectsAt(config, 'service')) service.namespace = namespace;
  }
  const { annotations = {} } = object.metadata;
  const parts = annotations[INJECT_CA_ANNOTATION]?.split('/');
  if (!parts) return;
  if (parts.length !== 2) {
    throw new Error(`${INJECT_CA_ANNOTATION} of ${describeManifest(object)} is not <namespace>/<Certificate>`);
  }
  annotations[INJECT_CA_ANNOTATION] = parts.with(0, namespace).join('/');
}

export function providerLabels(label: string): Record<string, string> {
  return { [PROVIDER_LABEL]: label, [CLUSTERCTL_LABEL]: '' };
}

/** Marks objects as the provider's. Pod templates are left alone, so that no Pod restarts for a label. */
export function mark(objects: readonly Manifest[], label: string, owner: OwnerReference): Manifest[] {
  return objects.map((object) => ({
    ...object,
    metadata: {
      ...object.metadata,
      labels: {
        ...object.metadata.labels,
        ...providerLabels(label),
        ...(isKind(object, CustomResourceDefinition) ? { [CLUSTER_INDEXED_LABEL]: 'true' } : {}),
      },
      ownerReferences: object.metadata.namespace && !holdsUsersData(object) ? [owner] : undefined,
    },
  }));
}
