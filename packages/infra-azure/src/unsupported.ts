import { defineKind, keyOf, type Kind, type KubeObject, type Manager, type Reconciler } from '@pentad/shared-runtime';
import { GROUP } from './api/names.ts';

const MANAGED = ['Cluster', 'ControlPlane', 'MachinePool'];

/** The Go provider's kinds that this one does not serve: scale sets and AKS. */
export const UNSUPPORTED_KINDS = [
  'AzureMachinePool',
  ...MANAGED.map((kind) => `AzureManaged${kind}`),
  ...MANAGED.map((kind) => `AzureASOManaged${kind}`),
].map((kind) => defineKind({ apiVersion: `${GROUP}/v1beta1`, kind, plural: `${kind.toLowerCase()}s` }));

/** Tells of each such object once, and never writes to it. */
export function unsupportedReconciler(manager: Manager, kind: Kind): Reconciler<KubeObject> {
  const warned = new Set<string>();
  return {
    for: manager.metadataInformer(kind, { optional: true }),
    reconcile({ object }) {
      const key = keyOf(object.metadata);
      if (warned.has(key)) return;
      warned.add(key);
      const message = `Nothing reconciles this ${kind.kind}: infra-azure supports neither scale sets nor AKS. What it has in Azure is left as it is`;
      const subject = { ...object, apiVersion: kind.apiVersion, kind: kind.kind };
      manager.events.record(subject, { type: 'Warning', reason: 'NotReconciled', message });
    },
    forget: (key) => void warned.delete(key),
  };
}
