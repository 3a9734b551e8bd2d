import {
  AGE_COLUMN,
  CustomResourceDefinition,
  resourceName,
  type CrdManifest,
  type Kind,
} from '@pentad/shared-runtime';
import { Cluster, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';

/** A CRD that stands in for another project's: it has the kind's name and a status, and keeps any field. */
export function standInCrd(kind: Kind, labels?: Record<string, string>): CrdManifest {
  return {
    apiVersion: CustomResourceDefinition.apiVersion,
    kind: CustomResourceDefinition.kind,
    metadata: { name: resourceName(kind), labels },
    spec: {
      group: kind.group,
      scope: kind.namespaced ? 'Namespaced' : 'Cluster',
      names: { kind: kind.kind, plural: kind.plural },
      versions: [
        {
          name: kind.version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [{ name: 'Phase', type: 'string', jsonPath: '.status.phase' }, AGE_COLUMN],
          schema: {
            openAPIV3Schema: {
              description: `The sandbox's stand-in for ${kind.kind}.`,
              type: 'object',
              'x-kubernetes-preserve-unknown-fields': true,
            },
          },
        },
      ],
    },
  };
}

export const CORE_CRDS: readonly CrdManifest[] = [Cluster, Machine, MachinePool].map((kind) => standInCrd(kind));
