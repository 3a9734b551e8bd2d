import * as z from 'zod';
import { cloneJson, type JsonObject } from '../base/json.ts';
import { CustomResourceDefinition } from './builtin.ts';
import { resourceName } from './kind.ts';
import type { Draft } from './object.ts';
import type { Resource, VersionOptions } from './resource.ts';

export type CrdManifest = Draft<CustomResourceDefinition> & { apiVersion: string; kind: string };

/** The CRD for a resource. It has no conversion stanza: whoever installs it knows where the webhook is. */
export function crdOf(resource: Resource): CrdManifest {
  const { definition } = resource;
  const { group, kind, plural, shortNames, categories, labels, annotations, olderVersions = [] } = definition;
  return cloneJson({
    apiVersion: CustomResourceDefinition.apiVersion,
    kind: CustomResourceDefinition.kind,
    metadata: { name: resourceName(resource), labels, annotations },
    spec: {
      group,
      scope: resource.namespaced ? 'Namespaced' : 'Cluster',
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames, categories },
      versions: [...olderVersions, definition].map((version) => ({
        name: version.version,
        served: true,
        storage: version === definition,
        deprecated: version.deprecationWarning === undefined ? undefined : true,
        deprecationWarning: version.deprecationWarning,
        additionalPrinterColumns: version.columns,
        subresources: version.status && { status: {} },
        schema: { openAPIV3Schema: rootSchema(version, definition.description) },
      })),
    },
  });
}

function rootSchema({ spec, status, rules }: VersionOptions, description: string): JsonObject {
  return {
    description,
    type: 'object',
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec: structuralSchema(spec),
      status: status && structuralSchema(status),
    },
    'x-kubernetes-validations': rules,
  };
}

/** The API server accepts a subset of OpenAPI 3.0; this bends zod's output to it. */
function structuralSchema(schema: z.ZodType): JsonObject {
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      if (jsonSchema['x-kubernetes-int-or-string']) jsonSchema.anyOf = [{ type: 'integer' }, { type: 'string' }];
      if (jsonSchema['x-kubernetes-preserve-unknown-fields']) delete jsonSchema.additionalProperties;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      delete jsonSchema.propertyNames;
    },
  });
}
